from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from typing import Any

from kettle_bridge.documents.element import to_int
from kettle_bridge.documents.secrets import redact
from kettle_bridge.errors import quoted
from kettle_bridge.jdk.environment import RHINO_VERSIONS
from kettle_bridge.languages.javascript import names
from kettle_bridge.languages.javascript.compiler.script import CompiledScript, compile_script
from kettle_bridge.languages.javascript.context import Surroundings
from kettle_bridge.languages.javascript.program import JavaScript
from kettle_bridge.languages.javascript.rewriting import rewritten
from kettle_bridge.languages.javascript.state import is_row_by_row
from kettle_bridge.languages.javascript.syntax import parse_script, parts
from kettle_bridge.languages.javascript.usage import Usage, reaching
from kettle_bridge.plan.conversion import as_string, is_missing
from kettle_bridge.plan.expressions import Case, Column, Literal, when
from kettle_bridge.plan.functions.logic import fail
from kettle_bridge.plan.operators import External, Lookup, Write
from kettle_bridge.plan.stream import Field, Problem, Stream, union
from kettle_bridge.steps.common.script_queries import script_connections, script_resources
from kettle_bridge.steps.context import PDI_ONLY_VARIABLE, Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import FieldHolder, precision_of, retyped, unused_name
from kettle_bridge.values.types import BOOLEAN, STRING, TIMESTAMP, Foreign, KettleType

_START, _MAIN, _END = 1, 0, 2


@step_type(
    "ScriptValueMod",
    "Modified JavaScript Value",
    error_code="SCR-001",
    limits="Less common Java classes, XML, and functions that use files, mail or processes; `fireToDB` that writes",
    traits=Trait.HAS_EFFECTS,
    resources=script_resources,
)
def modified_javascript(step: Step) -> Stream:
    level = (step.resolve(step.options.text("optimizationLevel")) or "").strip()
    if level and not -1 <= to_int(level, 10) <= 9:
        raise step.error(f"the optimization level '{level}' is not a number from -1 to 9. Correct it.")
    if step.environment.rhino not in RHINO_VERSIONS:
        raise step.unsupported(
            f"your PDI has Rhino {step.environment.rhino}, and scripts are exact only for {quoted(RHINO_VERSIONS)}. "
            "Run it on PDI, or choose one of those with the rhino option (--rhino).",
            "JavaScript: Rhino version",
        )
    if not find_spec("quickjs"):
        raise step.unsupported(
            "JavaScript needs the package quickjs-ng, which has no wheel for Intel macOS or Windows on ARM. "
            "With a C compiler, run: pip install quickjs-ng",
            "quickjs-ng is not installed",
        )
    return _Planner(step, is_interpreted=to_int(level, 9) < 0).plan()


@dataclass(frozen=True)
class _Output:
    variable: str
    position: int
    type: KettleType


class _Planner:
    def __init__(self, step: Step, is_interpreted: bool) -> None:
        self.step, self.rows, self.is_interpreted = step, step.input, is_interpreted
        self.is_compatible = step.options.flag("compatible", default=True)
        self.tabs = _tabs(step)
        self.usage = usage = self.parse()
        self.holders, self.outputs = _output_fields(step)
        self.variables = [output.variable for output in self.outputs]
        self.offered = _offered_fields(self.rows.names, usage.scripts[1].source.decode())
        self.bound = [
            position
            for position in self.offered
            if usage.reaches_any_variable or self.rows.names[position] in {*usage.mentioned, *self.variables}
        ]
        self.bound_names = [self.rows.names[position] for position in self.bound]
        self.puts_rows = "putRow" in usage.mentioned
        uses_row = "row" in usage.mentioned and "row" not in self.bound_names
        self.reads_row = not self.is_compatible and (
            uses_row or self.puts_rows or "createRowCopy" in usage.mentioned or usage.reaches_any_variable
        )
        self.reads_texts = self.reads_row and uses_row and "getString" in usage.members and "row" not in usage.writes
        # Kettle sends on the very array that the script sees, unless it may need a longer one.
        self.changes_row = (
            self.reads_row
            and uses_row
            and usage.sets_elements_of("row")
            and not (self.outputs or self.puts_rows or self.reads_texts or step.has_error_hop)
        )
        self.arguments = list(range(len(self.rows.fields))) if self.reads_row or self.puts_rows else self.bound

    def parse(self) -> Usage:
        last = {kind: (name, text) for kind, name, text in self.tabs}
        scripts = [parse_script(*last.get(kind, ("", ""))) for kind in (_START, _MAIN, _END)]
        if any("LoadScriptFromTab" in script.globals.values() for script in scripts):
            scripts += [
                parse_script(name, text)
                for _, name, text in self.tabs
                if any(name in other for _, other_name, other in self.tabs if other_name != name)
            ]
        return Usage(scripts)

    def plan(self) -> Stream:
        self.check()
        self.normalise()
        compiled = self.compile()
        if compiled is None:
            return self.on_engine()
        if compiled.inexact is None:
            return self.on_expressions(compiled, compiled.rows)
        self.rows, exact = compiled.rows.split(compiled.inexact)
        return union([self.on_expressions(compiled, exact), self.on_engine()], self.step.origin)

    def compile(self) -> CompiledScript | None:
        """Analysis keeps the script whole, and an error hop needs all rows to fail in one place."""
        start, main, end, *_ = self.usage.scripts
        if self.step.offline or parts(start.root) or parts(end.root) or (self.is_compatible and self.bound):
            return None
        if any(source.get("variable") is None for source in self.result_sources().values()):
            return None
        fields = [self.rows.fields[position] for position in self.bound]
        outputs = [(output.variable, output.type) for output in self.outputs]
        compiled = compile_script(main, self.rows, fields, outputs, self.surroundings())
        return None if compiled and compiled.inexact and self.step.has_error_hop else compiled

    def on_expressions(self, compiled: CompiledScript, rows: Stream) -> Stream:
        if compiled.failures:
            failures = tuple((fails, fail(message=why, returns=BOOLEAN)) for fails, why in compiled.failures)
            rows, _ = rows.compute(Case(failures, Literal(True, BOOLEAN)))
        if compiled.skips:
            # A row that failed has to reach the error hop.
            skips = compiled.skips
            for fails, _ in compiled.failures if self.step.has_error_hop else ():
                skips = when(fails, Literal(False, BOOLEAN), skips)
            _, rows = rows.split(skips)
        values = {position: field.value for position, field in enumerate(rows.fields)}
        made = {output.position: value for output, value in zip(self.outputs, compiled.results, strict=True)}
        for position in self.result_sources():
            rows, values[position] = rows.compute(made[position], self.holders[position].name)
        return rows.select(Field(holder, values[position]) for position, holder in enumerate(self.holders))

    def on_engine(self) -> Stream:
        fields = [self.rows[self.rows.names[position]] for position in self.arguments]
        texts = []
        for field in fields if self.reads_texts else ():
            self.rows, text = self.rows.compute(as_string(field), field.name)
            texts.append(text)
        sources = self.result_sources()
        results = {position: Column(self.holders[position].type, self.holders[position].name) for position in sources}
        problems = () if self.rows.problems is None else (Problem(Column(STRING, "problem"), None),)
        keeps_rows = not self.puts_rows and not (
            "trans_Status" in {*self.usage.mentioned, *self.bound_names} or self.usage.reaches_any_variable
        )
        # Only in one process, and in order, does the job get the last value that is set.
        tells_job = "setVariable" in self.usage.mentioned and self.step.settings.previous is not None
        queries = "fireToDB" in self.usage.mentioned
        program = JavaScript(
            tuple(
                (rewritten(script, self.step.environment.has_old_rhino, self.is_interpreted), script.declared)
                for script in self.usage.scripts
            ),
            self.layout(fields, sources) | {"keepsRows": keeps_rows, "catches": bool(problems)},
            (*map(_kettle_type, fields), *(STRING for _ in texts)),
            (*(source["type"] for source in sources.values()), *(STRING for _ in problems)),
            self.surroundings(),
            not tells_job and not queries and is_row_by_row(self.usage, self.bound_names, self.variables),
            bool(self.usage.mentioned & names.LOGGING),
        )
        read_by = partial(self.columns_reaching, self.usage.influences(), fields)
        arguments = (*(field.column for field in fields), *texts)
        origins = {
            column: read_by(self.origins_of(position, sources[position])) for position, column in results.items()
        }
        origins |= {problem.message: arguments for problem in problems}
        deciding = () if keeps_rows else read_by(["trans_Status", "putRow"])
        kind = Write if tells_job else Lookup if queries else External
        operator = kind(self.step.origin, self.rows.operator, program, arguments, origins, keeps_rows, deciding)
        operator = replace(operator, resources=tuple(script_resources(self.step))) if queries else operator
        made = [
            Field(holder, results[position] if position in results else self.rows.fields[position].value)
            for position, holder in enumerate(self.holders)
        ]
        caught = None if self.rows.problems is None else (*self.rows.problems, *problems)
        return replace(self.rows, operator=operator, fields=tuple(made), problems=caught)

    def check(self) -> None:
        self.usage.refuse_what_cannot_run(self.bound_names, self.is_compatible)
        undefined = self.usage.undefined() - {name for _, name, _ in self.tabs}
        if not self.step.may_have_more_fields:
            undefined &= self.usage.certainly_read() if self.rows.problems is None else set()
        for name in sorted(undefined):
            self.rows.position(name)
        if self.is_compatible and any(field.type is TIMESTAMP for field in self.rows.fields):
            raise self.step.unsupported("compatibility mode cannot take Timestamp fields", "JavaScript: Timestamp")
        surroundings = self.surroundings()
        for script, node in self.usage.references("getVariable"):
            arguments = script.parents[node].child_by_field_name("arguments")
            for first in parts(arguments)[:1] if arguments else ():
                if first.type == "string":
                    surroundings.variable(script.text(first)[1:-1])

    def normalise(self) -> None:
        """Compatibility mode reads each text field that it offers as a Value, and writes that back."""
        for position in self.offered if self.is_compatible else ():
            field = self.rows.fields[position]
            if field.type is STRING:
                value = when(is_missing(field), Literal(None, STRING), as_string(field))
                self.rows = self.rows.put(position, field.holder, value)

    def result_sources(self) -> dict[int, dict[str, Any]]:
        """By position in the output: where the script leaves each field that may change."""
        sources: dict[int, dict[str, Any]] = {}
        if self.puts_rows:
            sources |= {position: {"argument": position} for position in self.arguments}
        if self.changes_row:
            sources |= {position: {"element": position} for position in self.arguments}
        sources |= {output.position: {"variable": output.variable} for output in self.outputs}
        changes_values = self.usage.members & names.VALUE_CHANGERS or self.usage.calls_computed_members
        for position in self.offered if self.is_compatible else ():
            if self.holders[position].type != self.rows.fields[position].type:
                raise self.step.unsupported(
                    "compatibility mode cannot change the type of a field that the script names"
                )
            if position in self.bound and (changes_values or self.puts_rows):
                sources[position] = {"value": self.arguments.index(position)}
            elif self.puts_rows:
                sources[position] = {"argument": position}
            else:
                sources.pop(position, None)
        return {position: sources[position] | {"type": self.holders[position].type} for position in sorted(sources)}

    def layout(self, fields: list[Field], sources: dict[int, dict[str, Any]]) -> dict[str, Any]:
        usage, width = self.usage, len(self.rows.fields)
        wrapped = usage.needing_wrappers().union(self.variables, self.bound_names if usage.reaches_any_variable else ())
        replaced = [at for at, output in enumerate(self.outputs) if output.position < width]
        return {
            "isCompatible": self.is_compatible,
            "inputFields": list(map(_described, self.rows.meta)),
            "outputFields": list(map(_described, self.holders)),
            "argumentFields": [
                _described(field.holder) | {"bound": position in self.bound, "plain": field.name not in wrapped}
                for position, field in zip(self.arguments, fields, strict=True)
            ],
            "resultSources": list(sources.values()),
            "discardedVariables": [
                {"variable": output.variable, "type": output.type}
                for output in self.outputs
                if sources.get(output.position, {}).get("variable") != output.variable
            ],
            "failsAfterReplacing": self.variables[replaced[0] + 1 :] if replaced else [],
            "readsRow": self.reads_row,
            "changesRow": self.changes_row,
            "readsTexts": self.reads_texts,
            "readsMeta": "rowMeta" in usage.mentioned or usage.reaches_any_variable,
            "putsRows": self.puts_rows,
            "remembersMatches": usage.remembers_matches,
            "tabNames": [name for _, name, _ in self.tabs if name not in self.bound_names],
            "loadedTabs": [script.name for script in usage.scripts[3:]],
            "transformationName": self.step.document.name,
        }

    def surroundings(self) -> Surroundings:
        settings = self.step.settings
        reads_variables = self.usage.mentioned & {"getVariable", "getEnvironmentVar"} or self.usage.reaches_any_variable
        return Surroundings(
            self.step.environment,
            self.step.name,
            {**settings.variables, "Internal.Step.Name": self.step.name} if reads_variables else {},
            rf"{PDI_ONLY_VARIABLE.pattern}|Internal\.Step\.|(line|path)\.separator",
            partial(redact, secrets=settings.secrets),
            script_connections(self.step) if "fireToDB" in self.usage.mentioned else {},
        )

    def origins_of(self, position: int, source: dict[str, Any]) -> list[str]:
        name = source.get("variable") or self.rows.names[position]
        if "element" in source:
            return [name, "row"]
        return [name, "putRow"] if self.puts_rows and "variable" in source else [name]

    def columns_reaching(self, flows: dict[str, set[str]], fields: list[Field], ends: list[str]) -> tuple[Column, ...]:
        found = set().union(*(reaching(flows, name) for name in ends))
        takes_any = self.usage.reaches_any_variable or (self.reads_row and "row" in found and not self.puts_rows)
        return tuple(field.column for field in fields if takes_any or field.name in found)


def _tabs(step: Step) -> list[tuple[int, str, str]]:
    """Each script's kind, name and text."""
    if only := step.options.text("script"):
        return [(_MAIN, "ScriptValue", only)]
    tabs = [
        (tab.integer("jsScript_type", -1), tab.text("jsScript_name") or "", tab.text("jsScript_script") or "")
        for tab in step.options.all("jsScripts/jsScript")
    ]
    for _, name, text in tabs:
        if not text:
            raise step.unsupported(f"script '{name}' is empty, on which Kettle fails; remove it", "JavaScript: empty")
    return tabs


def _offered_fields(fields: list[str], script: str) -> list[int]:
    """Kettle offers the fields whose names occur in the main script, and the first if one does in another case."""
    exact = [position for position, name in enumerate(fields) if name in script]
    capitals = script.upper()
    in_any_case = sum(name.upper() in capitals for name in fields)
    return sorted({*exact, 0}) if in_any_case > len(exact) else exact


def _output_fields(step: Step) -> tuple[list[FieldHolder], list[_Output]]:
    holders, outputs = list(step.input.meta), []
    for options in step.options.all("fields/field"):
        variable, rename = options.text("name"), options.text("rename")
        kind = step.type_named(options.text("type"))
        if not variable or kind is None:
            raise step.unsupported("a field without a name or a type is not supported; give it both")
        size = {"length": options.integer("length", -1), "precision": options.integer("precision", -1)}
        if options.flag("replace"):
            position = step.input.position(variable if step.input.has(variable) or not rename else rename)
            holders[position] = retyped(holders[position], kind).changed(**size)
        else:
            position = len(holders)
            holders.append(step.new_field(unused_name(rename or variable, (old.name for old in holders)), kind, **size))
        outputs.append(_Output(variable, position, kind))
    return holders, outputs


def _described(holder: FieldHolder) -> dict[str, Any]:
    sizes = {"length": holder.length, "precision": precision_of(holder)}
    return {"name": holder.name, "type": str(holder.type), "fromDatabase": holder.from_database, **sizes}


def _kettle_type(field: Field) -> KettleType:
    assert not isinstance(field.type, Foreign)
    return field.type
