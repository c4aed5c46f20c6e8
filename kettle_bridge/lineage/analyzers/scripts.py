"""Steps with code that the Arrow engine may refuse. Their lineage is then that of the fields which the code reads."""

import re
from collections.abc import Callable, Iterable

from kettle_bridge.errors import UnsupportedError
from kettle_bridge.languages.javascript import names
from kettle_bridge.languages.javascript.syntax import parse_script
from kettle_bridge.languages.javascript.usage import Usage, reaching
from kettle_bridge.lineage.analysis.output_fields import links_from
from kettle_bridge.lineage.analysis.rows import StreamField
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.analyzers.planned import from_plan
from kettle_bridge.lineage.analyzers.registry import analyzes_steps, analyzes_unplanned_steps

# Strings and comments of Java and JavaScript, which hold no names; or else a name that is not a member.
_NAME = re.compile(r"""//[^\n]*|/\*.*?(?:\*/|$)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|(?<![.\w$])([\w$]+)""", re.S)
_FORMULA_FIELD = re.compile(r'"[^"]*"|\[([^\[\]]+)\]')
_WHOLE_ROW = {"row", "eval"}


def _found(pattern: re.Pattern[str], code: str) -> set[str]:
    return set(filter(None, pattern.findall(code)))


@analyzes_steps("ScriptValueMod", "ScriptValue")
def javascript(step: StepAnalysis) -> None:
    tabs = [tab.text("jsScript_script") or "" for tab in step.options.all("jsScripts/jsScript")]
    texts = tabs or [step.options.text("script") or ""]
    try:
        usage = Usage([parse_script(step.name, text) for text in texts])
    except (UnsupportedError, RecursionError):
        mentioned = _found(_NAME, "\n".join(texts))
        _add_results(step, mentioned, lambda _: mentioned)
        return
    own = names.STANDARD.union(names.KETTLE, names.REFUSED, usage.writes, *(each.declared for each in usage.scripts))
    for name in sorted(usage.mentioned - own):  # it can only be a field
        step.input.find(name)
    if from_plan(step):
        flows = usage.influences()
        _add_results(step, usage.mentioned, lambda variable: reaching(flows, variable))


def _add_results(step: StepAnalysis, mentioned: set[str], read_for: Callable[[str], set[str]]) -> None:
    def fields(read: set[str]) -> list[StreamField]:
        takes_all = any(not step.input.known(name) for name in read & _WHOLE_ROW)
        return [field for field in step.input.fields if takes_all or field.name in read]

    step.record_use((node for field in fields(mentioned) for node in field.nodes), "value")
    if "trans_Status" in mentioned:
        step.record_use((node for field in fields(read_for("trans_Status")) for node in field.nodes), "filter")
    for result in step.options.all("fields/field"):
        variable, replaces = result.text("name") or "", result.flag("replace")
        name = variable if replaces and step.input.find(variable) else result.text("rename") or variable
        links = [link for field in fields(read_for(variable)) for link in links_from(field, "script", "transformation")]
        step.add(name, links, result.text("type"), "script", replaces)


@analyzes_steps("Janino", "JavaFilter")
def java_expressions(step: StepAnalysis) -> None:
    if not from_plan(step):
        return
    step.record_use((node for field in _named(step, step.option("condition")) for node in field.nodes), "filter")
    _add_formulas(step, "java expression", lambda code: _named(step, code))


def _named(step: StepAnalysis, code: str) -> list[StreamField]:
    mentioned = _found(_NAME, code)
    return [field for field in step.input.fields if field.name in mentioned]


@analyzes_unplanned_steps("Formula")
def formula(step: StepAnalysis) -> None:
    def read(code: str) -> list[StreamField]:
        own = {(each.text("field_name") or "").lower() for each in step.options.all("formula")}
        referred = sorted(_found(_FORMULA_FIELD, code))
        return step.fields(name for name in referred if name.lower() not in own or step.input.known(name))

    _add_formulas(step, "formula", read)


def _add_formulas(step: StepAnalysis, operation: str, read: Callable[[str], Iterable[StreamField]]) -> None:
    """A formula may read the results of those above it."""
    earlier: dict[str, list[StreamField]] = {}
    for each in step.options.all("formula"):
        code, replaced = each.text("formula_string") or "", each.text("replace_field")
        mentioned = _found(_FORMULA_FIELD if operation == "formula" else _NAME, code)
        sources = dict.fromkeys(
            (*read(code), *(field for name in sorted(mentioned) for field in earlier.get(name, ())))
        )
        name = replaced or each.text("field_name") or ""
        earlier[name] = list(sources)
        links = [link for field in sources for link in links_from(field, operation, "transformation")]
        step.add(name, links, each.text("value_type"), operation, bool(replaced))
