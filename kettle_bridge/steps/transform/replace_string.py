from kettle_bridge.documents.element import Element
from kettle_bridge.errors import RowError
from kettle_bridge.jdk.regex.pattern import REFUSED_CONSTRUCTS, compile_java
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.expressions import Expression, when
from kettle_bridge.plan.functions import regex, text
from kettle_bridge.plan.functions.logic import is_null
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.text_fields import NULL_TEXT, constant, text_field, uncaught
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import STRING


@step_type(
    "ReplaceString",
    "Replace in String",
    error_code="ReplaceString001",
    limits=f"{REFUSED_CONSTRUCTS} A replacement from a field that the step has changed, if it also adds fields.",
    traits=Trait.ROW_BY_ROW,
)
def replace_in_string(step: Step) -> Stream:
    """A line sees what earlier lines made of the incoming fields."""
    stream = uncaught(step.input)
    for line in step.options.all("fields/field"):
        source = stream[text_field(step, step.input, line.text("in_stream_name")).name]
        pattern, flags = _pattern(step, line)
        replacing_field = _replacing_field(step, stream, line)
        if line.flag("set_empty_string") or replacing_field is None:
            replacement = "" if line.flag("set_empty_string") else step.resolve(line.text("replace_by_string") or "")
            value = _replaced(as_string(source), pattern, flags, replacement)
        else:
            value = _replaced_by_field(as_string(source), pattern, flags, as_string(replacing_field))
        if name := line.text("out_stream_name"):
            stream = stream.append(step.new_field(step.resolve(name), STRING, encoding=source.holder.encoding), value)
        else:
            stream = stream.put(stream.position(source.name), source.holder, value)
    return stream


def _pattern(step: Step, line: Element) -> tuple[str, str]:
    def is_on(tag: str) -> bool:
        return (line.text(tag) or "").lower() in ("y", "yes", "true")

    pattern = step.resolve(line.text("replace_string") or "")
    flags = "i" * (not is_on("case_sensitive")) + "U" * is_on("is_unicode")
    if is_on("whole_word"):
        pattern = rf"\b{pattern}\b" if is_on("use_regex") else rf"\b\Q{pattern}\E\b"
    elif not is_on("use_regex"):
        flags += "L"
    compile_java(pattern, flags)
    return pattern, flags


def _replacing_field(step: Step, stream: Stream, line: Element) -> Field | None:
    name = line.text("replace_field_by_string")
    if name is None:
        return None
    adds_fields = any(other.text("out_stream_name") for other in step.options.all("fields/field"))
    if step.input[name].value is not stream[name].value and adds_fields:
        # Kettle reads the old value or the new, depending on how much room the step before left in the row.
        raise step.unsupported(f"replacing by field '{name}' after changing it is not supported", "changed replacement")
    return stream[name]


def _replaced(value: Expression, pattern: str, flags: str, replacement: str) -> Expression:
    compiled = compile_java(pattern, flags)
    try:
        template = compiled.template(replacement)
    except RowError:
        return regex.replace_matches_with(value, constant(replacement), pattern=pattern, flags=flags)
    if compiled.plain_text and all(isinstance(part, str) for part in template):
        return text.replace(value, old=compiled.plain_text, new="".join(map(str, template)))
    return regex.replace_matches(value, pattern=pattern, replacement=replacement, flags=flags)


def _replaced_by_field(value: Expression, pattern: str, flags: str, replacement: Expression) -> Expression:
    by_null = when(regex.matches(value, pattern=pattern, flags=flags), NULL_TEXT, value)
    return when(
        is_null(replacement), by_null, regex.replace_matches_with(value, replacement, pattern=pattern, flags=flags)
    )
