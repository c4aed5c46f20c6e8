from kettle_bridge.documents.element import Element, to_int
from kettle_bridge.jdk.strings import case_language
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.expressions import Expression
from kettle_bridge.plan.functions import markup, text
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.text_fields import joined, text_field, trimmed, unless_empty
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import STRING

# Each option's choices. Files hold either these codes or the words of the dialog.
_CHOICES: dict[str, dict[str, tuple[str, ...]]] = {
    "trim_type": {"left": (), "right": (), "both": ()},
    "lower_upper": {"lower": (), "upper": ()},
    "padding_type": {"left": (), "right": ()},
    "init_cap": {"yes": ("y",)},
    "mask_xml": {
        "escapexml": ("escape xml",),
        "cdata": ("use cdata",),
        "unescapexml": ("unescape xml",),
        "escapesql": ("escape sql",),
        "escapehtml": ("escape html",),
        "unescapehtml": ("unescape html",),
    },
    "digits": {"digits_only": ("only",), "remove_digits": ("remove",)},
    "remove_special_characters": {
        "cr": ("carriage return (cr)",),
        "lf": ("line feed (lf)",),
        "crlf": ("carriage return  & line feed",),
        "tab": ("horizontal tab",),
        "espace": ("space",),
    },
}
_SPECIAL_CHARACTERS = {"cr": "\r", "lf": "\n", "crlf": "\r\n", "tab": "\t", "espace": " "}


@step_type(
    "StringOperations",
    "String Operations",
    error_code="StringOperations001",
    limits="Choices saved as the words of a dialog in another language than English, when run in such a locale. "
    "Padding with a character past U+FFFF.",
    traits=Trait.ROW_BY_ROW,
)
def string_operations(step: Step) -> Stream:
    """Each line reads the incoming value, so of two that change the same field the last wins."""
    stream = step.input
    for line in step.options.all("fields/field"):
        source = text_field(step, step.input, line.text("in_stream_name"))
        chosen = {tag: _choice(step, line, tag) for tag in _CHOICES}
        size = to_int(step.resolve(line.text("pad_len")), 0) if chosen["padding_type"] != "none" else None
        value = _operate(step, as_string(source), chosen, step.resolve(line.text("pad_char")), size)
        if name := line.text("out_stream_name"):
            stream = stream.append(step.new_field(step.resolve(name), STRING, length=100), value)
        else:
            position = stream.position(source.name)
            holder = stream.fields[position].holder
            stream = stream.put(
                position, holder if size is None else holder.changed(length=max(size, holder.length)), value
            )
    return stream


def _choice(step: Step, line: Element, tag: str) -> str:
    written = (line.text(tag) or "none").lower()
    chosen = next((code for code, words in _CHOICES[tag].items() if written in (code, *words)), "none")
    if chosen == "none" and written not in ("none", "no", "n") and not step.environment.locale.startswith("en"):
        raise step.unsupported(f"the translated choice '{written}' for {tag} is not supported", "translated choice")
    return chosen


def _operate(step: Step, value: Expression, chosen: dict[str, str], filler: str | None, size: int | None) -> Expression:
    locale = step.environment.locale
    value = trimmed(value, chosen["trim_type"])
    if chosen["lower_upper"] != "none":
        value = (text.upper if chosen["lower_upper"] == "upper" else text.lower)(value, language=case_language(locale))
    if filler and size and size > 0:
        if max(filler) > "\uffff":
            raise step.unsupported("padding with a character past U+FFFF is not supported")
        value = unless_empty(value, text.pad(value, side=chosen["padding_type"], filler=filler, size=size))
    if chosen["init_cap"] == "yes":
        value = text.init_cap(value, language=case_language(locale))
    value = _masked(value, chosen["mask_xml"])
    if chosen["digits"] != "none":
        value = (text.digits_only if chosen["digits"] == "digits_only" else text.remove_digits)(value)
    for character in _SPECIAL_CHARACTERS.get(chosen["remove_special_characters"], ""):
        value = text.replace(value, old=character, new="")
    return value


def _masked(value: Expression, mask: str) -> Expression:
    if mask == "cdata":
        return unless_empty(value, joined("<![CDATA[", value, "]]>"))
    if mask == "escapesql":
        return text.replace(value, old="'", new="''")
    undo, _, language = mask.partition("escape")
    return (markup.unescape if undo else markup.escape)(value, language=language) if language else value
