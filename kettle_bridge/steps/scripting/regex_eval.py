from kettle_bridge.documents.element import Element
from kettle_bridge.jdk.regex.pattern import REFUSED_CONSTRUCTS, compile_java
from kettle_bridge.languages.java_text import java_text_of
from kettle_bridge.plan.conversion import as_string, convert_text, is_missing
from kettle_bridge.plan.expressions import Expression, Literal, when
from kettle_bridge.plan.functions.choice import refuse
from kettle_bridge.plan.functions.logic import all_of, element, fail, is_not_null, is_null, negate
from kettle_bridge.plan.functions.regex import contains_match, match_groups, matches
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.text_fields import failing_unless_null, formats_in, trim_side
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import FieldHolder, retyped
from kettle_bridge.values.types import BOOLEAN, STRING

_FLAGS = {"caseinsensitive": "i", "comment": "x", "dotall": "s", "multiline": "m", "unicode": "u", "unix": "d"}


@step_type(
    "RegexEval",
    "Regex Evaluation",
    error_code="REGEX001",
    limits=f"{REFUSED_CONSTRUCTS} Canonical equivalence, unless pattern and text are plain. A capture without a name. "
    "An error hop when a capture that is not the last replaces a field.",
    traits=Trait.ROW_BY_ROW,
)
def regex_evaluation(step: Step) -> Stream:
    options, source = step.options, step.input[step.options.text("matcher")]
    script = options.text("script") or "null"
    pattern = step.resolve(script) if options.flag("usevar") else script
    flags = "".join(letter for tag, letter in _FLAGS.items() if options.flag(tag))
    compiled = compile_java(pattern, flags)
    value, missing = _text_to_match(step, source, pattern), is_missing(source)
    stream = step.input
    captures = options.all("fields/field") if options.flag("allowcapturegroups") else None
    if captures is None:
        is_match = matches(value, pattern=pattern, flags=flags)
    else:
        compiled.check_groups()
        if len(captures) != compiled.group_count:
            message = (
                f"the pattern has {compiled.group_count} groups for {len(captures)} fields; give each group a field"
            )
            stream, _ = stream.compute(when(missing, Literal(None, STRING), fail(message=message, returns=STRING)))
        stream, groups = stream.compute(match_groups(value, pattern=pattern, flags=flags), source.name)
        is_match = is_not_null(groups)

    name = options.text("resultfieldname")
    if name or captures is None:
        result = all_of(negate(missing), is_match)
        if old := _replaced_field(step, name):
            stream = stream.put(stream.position(name), retyped(old.holder, BOOLEAN), result)
        else:
            stream = stream.append(step.new_field(step.resolve(name), BOOLEAN), result)
    for index, line in enumerate(captures or ()):
        if step.has_error_hop and _replaced_field(step, line.text("name")) and index < len(captures or ()) - 1:
            raise step.unsupported("an error hop is not supported when several captures replace fields")
        stream = _capture(step, stream, line, element(groups, index=index), missing)
    return stream


def _text_to_match(step: Step, source: Field, pattern: str) -> Expression:
    value = as_string(source)
    if not step.options.flag("canoneq"):
        return value
    if not pattern.isascii():
        raise step.unsupported("canonical equivalence is not supported for a pattern that is not ASCII")
    refusal = refuse(reason="canonical equivalence is not supported for text beyond Latin letters", returns=STRING)
    return when(contains_match(value, pattern=r"[^\x00-\u02ff]|\r\n"), refusal, value)


def _replaced_field(step: Step, name: str | None) -> Field | None:
    return step.input[name] if step.options.flag("replacefields") and step.input.has(name) else None


def _capture(step: Step, stream: Stream, line: Element, group: Expression, missing: Expression) -> Stream:
    name, kind = line.text("name"), step.type_named(line.text("type")) or STRING
    if name is None:
        raise step.unsupported("a capture group's field without a name is not supported")
    formats = {**formats_in(line), "trim": trim_side(line.text("trimtype"))}
    old = stream[name] if step.options.flag("replacefields") and stream.has(name) else None
    holder = retyped(old.holder, kind).changed(**formats) if old else step.new_field(name, kind, **formats)
    untouched: Expression = Literal(None, kind)
    if old:
        group = when(is_null(group), _old_text(old, holder), group)
        reason = f"Kettle leaves the old {old.type} in the {kind} field '{name}' when there is nothing to match"
        untouched = (
            old.value if old.type is kind else when(is_null(old.value), untouched, refuse(reason=reason, returns=kind))
        )
    converted = convert_text(
        Field(retyped(holder, STRING), group), holder, line.text("nullif"), line.text("ifnull"), holder.trim
    )
    value = when(missing, untouched, converted)
    return stream.put(stream.position(name), holder, value) if old else stream.append(holder, value)


def _old_text(old: Field, holder: FieldHolder) -> Expression:
    """Without a capture, Kettle reads the replaced value as if it already had the new type."""
    if holder.type is STRING or old.type is holder.type:
        return as_string(Field(holder, old.value if old.type is holder.type else java_text_of(old)))
    return failing_unless_null(old.value, f"nothing was captured, and the {old.type} is no {holder.type}", STRING)
