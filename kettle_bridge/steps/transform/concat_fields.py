from dataclasses import dataclass

from kettle_bridge.documents.element import Element, to_int
from kettle_bridge.jdk.strings import java_trim
from kettle_bridge.languages.java_text import java_text_of
from kettle_bridge.plan.conversion import as_string, is_missing
from kettle_bridge.plan.expressions import Expression, Literal, when
from kettle_bridge.plan.functions import text
from kettle_bridge.plan.functions.logic import any_of, coalesce, greater_integer, same_integer
from kettle_bridge.plan.functions.windows import row_number
from kettle_bridge.plan.stream import Field, Stream, union
from kettle_bridge.steps.common.text_fields import (
    NULL_TEXT,
    constant,
    formats_in,
    joined,
    trim_side,
    trimmed,
    unless_empty,
)
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.conversion import codec_for, is_padded
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import BINARY, INTEGER, STRING


@dataclass(frozen=True)
class _Writer:
    """Kettle makes the value by writing the fields as it would a line of a text file, and reading that back."""

    separator: str
    enclosure: str
    always_encloses: bool
    encloses_if_needed: bool
    encoding: str | None

    def line(self, cells: list[Expression]) -> Expression:
        parts = [part for cell in cells for part in (self.separator, cell)][1:]
        return self.recoded(joined(*parts), self.encoding)

    def cell(self, field: Field, null_text: str | None = None) -> Expression:
        value = self._string(field) if field.type is STRING else self._other(field)
        if null_text:
            value = when(is_missing(field), constant(null_text), value)
        value = coalesce(value, constant(""))
        return self.enclosed(value) if field.type is STRING else value

    def enclosed(self, value: Expression) -> Expression:
        mark = self.enclosure
        if not mark or not (self.always_encloses or self.encloses_if_needed):
            return value
        enclosed = joined(mark, text.replace(value, old=mark, new=mark * 2), mark)
        if self.always_encloses:
            return unless_empty(value, enclosed)
        # Kettle overlooks a separator that starts like the enclosure.
        parts = [mark, self.separator] if self.separator[:1] not in ("", mark[0]) else [mark]
        return when(any_of(*(text.contains(value, part=part) for part in parts)), enclosed, value)

    def recoded(self, value: Expression, written_as: str | None) -> Expression:
        codecs = codec_for(written_as), codec_for(self.encoding)
        return (
            value if codecs == (codec_for(None),) * 2 else text.recode(value, written_as=codecs[0], read_as=codecs[1])
        )

    def _string(self, field: Field) -> Expression:
        value, size = field.value, field.holder.length
        if is_padded(field.holder):
            value = coalesce(value, constant(""))
        value = trimmed(value, field.holder.trim)
        if size < 0:
            return value
        cut = self._own(text.substring(value, start=0, end=size), field.holder)
        padded = text.pad(value, side="right", filler=" ", size=size)
        return when(greater_integer(text.length(value), Literal(size, INTEGER)), cut, padded)

    def _other(self, field: Field) -> Expression:
        if field.type is BINARY:
            return as_string(field.changed(encoding=self.encoding, output_padding=False))
        return self._own(as_string(field.changed(output_padding=False)), field.holder)

    def _own(self, value: Expression, holder: FieldHolder) -> Expression:
        """For text that is written in the field's encoding instead of the step's."""
        return value if codec_for(holder.encoding) == codec_for(self.encoding) else self.recoded(value, holder.encoding)


@step_type(
    "ConcatFields",
    "Concat Fields",
    limits="UTF-16 and UTF-32. A footer after every so many rows. A header or footer when fields are removed. "
    "An enclosure that can overlap itself. A new field named like one that is not a String.",
    traits=Trait.ROW_BY_ROW,
)
def concat_fields(step: Step) -> Stream:
    options, stream = step.options, step.input
    writer = _writer(step)
    lines = options.all("fields/field")
    fields = [stream[line.text("name")] for line in lines] or [stream[name] for name in stream.names]
    target = step.new_field(
        options.text("ConcatFields/targetFieldName"),
        STRING,
        length=options.integer("ConcatFields/targetFieldLength", 0),
        precision=0,
        encoding=writer.encoding,
    )
    if options.flag("ConcatFields/removeSelectedFields"):
        stream = stream.select(field for field in stream.fields if field not in fields)
    if options.flag("file/fast_dump"):
        value = _dumped(step, writer, fields, [line.text("nullif") for line in lines] or [None] * len(fields))
    elif lines:
        value = writer.line([_listed_cell(writer, field, line) for field, line in zip(fields, lines, strict=True)])
    else:
        value = writer.line([writer.cell(field) for field in fields])
    if stream.has(target.name):
        # Kettle finds the place for the value by its name, and leaves the new field null.
        taken = stream[target.name]
        if taken.type is not STRING:
            raise step.unsupported(f"the new field has the name of '{target.name}', which is not a String")
        stream = stream.put(stream.position(target.name), taken.holder, value).append(target, NULL_TEXT)
    else:
        stream = stream.append(target, value)
    names = [line.text("name") or "" for line in lines] or step.input.names
    return _with_header_and_footer(step, stream, target.name, writer, list(zip(names, fields, strict=True)))


def _writer(step: Step) -> _Writer:
    options = step.options
    separator, enclosure = (step.resolve(options.text(tag) or "") for tag in ("separator", "enclosure"))
    encoding = options.text("encoding")
    if "a".encode(codec_for(encoding)) != b"a":
        raise step.unsupported(f"the encoding {encoding} is not supported")
    if any(enclosure.startswith(enclosure[at:]) for at in range(1, len(enclosure))):
        raise step.unsupported(f"the enclosure {enclosure}, which can overlap itself, is not supported")
    forced = options.flag("enclosure_forced") and not options.flag("file/pad")
    return _Writer(separator, enclosure, forced, not options.flag("enclosure_fix_disabled", True), encoding)


def _listed_cell(writer: _Writer, field: Field, line: Element) -> Expression:
    formats = {**formats_in(line), "mask": line.text("format") or field.holder.mask}
    encoding = writer.encoding or field.holder.encoding
    formatted = field.changed(**formats, trim=trim_side(line.text("trim_type")), encoding=encoding, output_padding=True)
    return writer.cell(formatted, line.text("nullif"))


def _dumped(step: Step, writer: _Writer, fields: list[Field], null_texts: list[str | None]) -> Expression:
    mark = writer.enclosure if step.options.flag("enclosure_forced") else ""
    parts: list[Expression | str] = []
    for field, null_text in zip(fields, null_texts, strict=True):
        parts += [writer.separator, mark, coalesce(java_text_of(field), constant(null_text or "")), mark]
    return joined(*parts[1:])


def _with_header_and_footer(
    step: Step, stream: Stream, target: str, writer: _Writer, fields: list[tuple[str, Field]]
) -> Stream:
    """Each is a row of its own, null but for the new field, and comes only if there are other rows."""
    options = step.options
    has_header, has_footer = options.flag("header") and not options.flag("file/append"), options.flag("footer")
    ending = step.resolve(options.text("endedLine") or "")
    if not (has_header or has_footer or java_trim(ending)):
        return stream
    if (has_header or has_footer) and options.flag("ConcatFields/removeSelectedFields"):
        raise step.unsupported("a header or footer is not supported when the selected fields are removed")
    if has_footer and to_int(options.text("file/splitevery"), 0) > 0:
        raise step.unsupported("a footer after every so many rows is not supported")
    numbered, number = stream.window(row_number())
    once = numbered.where(same_integer(number, Literal(1, INTEGER)))

    def extra_row(value: Expression) -> Stream:
        row = once.select(())
        for field in stream.fields:
            row = row.append(field.holder, value if field is stream[target] else Literal(None, field.type))
        return row

    names = writer.line([constant(_heading(step, writer, name, field)) for name, field in fields])
    after = [names] * has_footer + [writer.line([constant(ending)])] * bool(java_trim(ending))
    return union([*map(extra_row, [names] * has_header), numbered, *map(extra_row, after)], step.origin, in_turn=True)


def _heading(step: Step, writer: _Writer, name: str, field: Field) -> str:
    is_needed = writer.encloses_if_needed and any(
        part and part in name for part in (writer.separator, writer.enclosure)
    )
    is_forced = step.options.flag("enclosure_forced") and field.type is STRING
    return f"{writer.enclosure}{name}{writer.enclosure}" if is_needed or is_forced else name
