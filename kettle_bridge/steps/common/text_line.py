"""A row as a line of a text file, for Text File Output and Concat Fields."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kettle_bridge.documents.element import Element
from kettle_bridge.errors import UnsupportedError
from kettle_bridge.jdk.charsets import east_asian_codec, encode
from kettle_bridge.jdk.strings import LONGEST_TEXT
from kettle_bridge.languages.java_text import java_text_of
from kettle_bridge.plan.conversion import as_string, is_missing
from kettle_bridge.plan.expressions import Expression, Literal, when
from kettle_bridge.plan.functions import text
from kettle_bridge.plan.functions.conversion import empty_to_null
from kettle_bridge.plan.functions.logic import any_of, coalesce, greater_integer, is_not_null
from kettle_bridge.plan.functions.messages import refuse
from kettle_bridge.plan.lazy import (
    converted,
    has_stored_format,
    holds_object,
    is_traceable,
    parses_doubles,
    stored_text,
)
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.text_fields import constant, formats_in, joined, trim_side, trimmed, unless_empty
from kettle_bridge.steps.context import Step
from kettle_bridge.values.conversion import codec_for, is_padded
from kettle_bridge.values.types import BIGNUMBER, BINARY, INTEGER, NUMBER, STRING

# Text with one character for each byte.
BYTES = "iso8859-1"
# Java starts every piece in this encoding with a byte order mark.
_MARKED = "utf-16"


@dataclass(frozen=True)
class Cell:
    heading: str
    field: Field
    null_text: str | None = None
    stored: Expression | None = None  # the text of a lazy field, where Kettle writes that as it is
    # Where a lazy number has text. If that is blank, Kettle writes as many spaces as the field is long.
    has_text: Expression | None = None


def listed_cells(step: Step, rows: Stream, encoding: str | None, dumps: bool = False) -> list[Cell]:
    """The fields that the step lists, with its formats; all of them, as they are, if it lists none."""

    def listed(line: Element) -> Cell:
        field = rows[line.text("name")]
        formats = {**formats_in(line), "mask": line.text("format") or field.holder.mask, "output_padding": True}
        formats |= {"trim": trim_side(line.text("trim_type")), "encoding": encoding or field.holder.encoding}
        return cell(line.text("name") or "", field, field.changed(**formats), line.text("nullif"))

    def cell(heading: str, field: Field, formatted: Field, null_text: str | None = None) -> Cell:
        holder, storage = formatted.holder, field.holder.storage
        if storage is None:
            return Cell(heading, formatted, null_text)
        # Kettle decides this as each format is set, and notices trimming and currency only with an encoding.
        trim = holder.trim if encoding and (holder.encoding == storage.encoding or holder.trim != "none") else None
        currency = (holder if encoding and holder.encoding == storage.encoding else field.holder).currency_symbol
        compared = holder.changed(trim=trim or field.holder.trim, currency_symbol=currency)
        is_same = has_stored_format(compared)
        is_bare = holder.trim == "none" and holder.length < 0 and not holder.encoding
        if dumps or (is_bare and is_traceable(rows, field) if field.type is STRING else is_same):
            return Cell(heading, formatted, null_text, stored_text(rows, field))
        written_as, read_as = _codec(storage.encoding), _codec(holder.encoding)
        if is_same and written_as != read_as and (stored := stored_text(rows, field)):
            # It then reads the file's bytes in the encoding that it is to write.
            misread = empty_to_null(text.recode(stored, written_as=written_as, read_as=read_as))
            formatted = Field(holder, trimmed(misread, storage.trim))
        midway = holder.changed(trim=field.holder.trim, grouping_symbol=field.holder.grouping_symbol)
        for state in (midway, compared) if field.type is BIGNUMBER else ():
            if parses_doubles(state, storage) and (stored := stored_text(rows, field)):
                formatted = Field(holder, converted(stored, storage, state))
        fills = field.type in (INTEGER, NUMBER) and is_padded(holder)
        return Cell(heading, formatted, null_text, has_text=holds_object(rows, field) if fills else None)

    return [*map(listed, step.options.all("fields/field"))] or [
        cell(name, rows[name], rows[name]) for name in rows.names
    ]


@dataclass(frozen=True)
class LineFormat:
    """Kettle encodes each value by itself, some in their field's encoding, and then encloses the bytes.

    Where that cannot matter the line is plain text. Elsewhere it is `in_bytes`: text with a character for each byte.
    """

    separator: str
    enclosure: str
    codec: str
    forced: bool
    padded: bool
    encloses_if_needed: bool
    dumps: bool = False
    in_bytes: bool = False

    @classmethod
    def of(cls, step: Step, cells: Sequence[Cell], dumps: bool = False) -> "LineFormat":
        options = step.options
        separator, enclosure = (step.resolve(options.text(tag) or "") for tag in ("separator", "enclosure"))
        if any(enclosure.startswith(enclosure[at:]) for at in range(1, len(enclosure))):
            raise step.unsupported(f"the enclosure {enclosure}, which can overlap itself, is not supported")
        codec, marks = _codec(options.text("encoding")), separator + enclosure
        flags = (
            options.flag("enclosure_forced"),
            options.flag("file/pad"),
            not options.flag("enclosure_fix_disabled", True),
        )
        plain = cls(separator, enclosure, codec, *flags, dumps)
        is_plain = codec == "utf-8" or ("?" not in marks and plain.encoded(marks) == marks.encode())
        is_plain &= all(cell.field.type is not BINARY and plain._own_codec(cell.field) == codec for cell in cells)
        is_plain &= all(_stored_codec(cell) == codec for cell in cells if cell.stored)
        is_wide = codec.startswith(_MARKED) or east_asian_codec(options.text("encoding"))
        return plain if is_plain and not is_wide else replace(plain, in_bytes=True)

    @property
    def line_codec(self) -> str:
        """What turns a line into the file's bytes."""
        return BYTES if self.in_bytes else self.codec

    def encoded(self, value: str) -> bytes:
        if self.codec == _MARKED:
            return f"\ufeff{value}".encode("utf-16-be") if value else b""
        return encode(value, self.codec)

    def line(self, cells: Sequence[Cell], line_end: str = "") -> Expression:
        values = [self._cell(cell) for cell in cells] or [constant("")]
        values[-1] = joined(values[-1], self._fixed(line_end))
        return joined(*[part for value in values for part in (self._fixed(self.separator), value)][1:])

    def headings(self, cells: Sequence[Cell]) -> bytes:
        separator, mark = self.encoded(self.separator), self.encoded(self.enclosure)

        def heading(cell: Cell) -> bytes:
            is_needed = self.encloses_if_needed and any(part in cell.heading.encode() for part in self._special())
            around = mark if is_needed or (self.forced and cell.field.type is STRING) else b""
            return around + self.encoded(cell.heading) + around

        return separator.join(map(heading, cells))

    def _cell(self, cell: Cell) -> Expression:
        field = cell.field
        if cell.stored:
            value = self._piece(cell.stored, _stored_codec(cell))
        elif field.type is BINARY:
            value = as_string(field.changed(encoding=BYTES, output_padding=False))
        elif self.dumps:
            value = self._piece(java_text_of(field), self.codec)
        elif field.type is STRING:
            value = self._string(field)
        else:
            value = as_string(field.changed(output_padding=False))
            if cell.has_text:
                value = when(cell.has_text, coalesce(value, constant(" " * field.holder.length)), value)
            value = self._piece(value, self._own_codec(field))
        if cell.null_text:
            value = when(is_missing(field), constant(self._fixed(cell.null_text)), value)
        value = coalesce(value, constant(""))
        return self._enclosed(value) if field.type is STRING else value

    def _string(self, field: Field) -> Expression:
        value, size = field.value, field.holder.length
        if is_padded(field.holder):
            value = coalesce(value, constant(""))
        value = trimmed(value, field.holder.trim)
        if size < 0:
            return self._piece(value, self.codec)
        if size > LONGEST_TEXT:  # as a database's unlimited text has
            reason = (
                f"field '{field.name}' would be padded to its length of {size:,} characters, for which PDI has no "
                "memory either. List the step's fields, without a length"
            )
            return when(is_not_null(value), refuse(reason=reason, returns=STRING), value)
        if self.codec == _MARKED:
            raise UnsupportedError("a String with a length is not supported in UTF-16; use UTF-16BE", "encoding")
        cut = self._piece(text.substring(value, start=0, end=size), self._own_codec(field))
        padded = self._piece(text.pad(value, side="right", filler=" ", size=size), self.codec)
        return when(greater_integer(text.length(value), Literal(size, INTEGER)), cut, padded)

    def _enclosed(self, value: Expression) -> Expression:
        mark, always = self._fixed(self.enclosure), self.forced and not self.padded
        if not mark or not (always or self.encloses_if_needed):
            return value
        enclosed = joined(mark, text.replace(value, old=mark, new=mark * 2), mark)
        if always:
            return unless_empty(value, enclosed)
        found = (text.contains(value, part=part.decode(self.line_codec)) for part in self._special())
        return when(any_of(*found), enclosed, value)

    def _special(self) -> list[bytes]:
        """What makes an enclosure necessary. Kettle overlooks a separator that starts like the enclosure."""
        separator, mark = self.encoded(self.separator), self.encoded(self.enclosure)
        return [part for part in (mark, b"" if separator[:1] == mark[:1] else separator) if part]

    def _own_codec(self, field: Field) -> str:
        uses_own = not self.dumps and (field.type is not STRING or field.holder.length >= 0)
        return _codec(field.holder.encoding) if uses_own else self.codec

    def _fixed(self, value: str) -> str:
        return self.encoded(value).decode(BYTES) if self.in_bytes else value

    def _piece(self, value: Expression, codec: str) -> Expression:
        if codec == _MARKED:
            value, codec = unless_empty(value, joined("\ufeff", value)), "utf-16-be"
        return text.recode(value, written_as=codec, read_as=BYTES) if self.in_bytes else value


def _stored_codec(cell: Cell) -> str:
    assert cell.field.holder.storage
    return codec_for(cell.field.holder.storage.encoding)


def _codec(encoding: str | None) -> str:
    return _MARKED if (encoding or "").upper() == "UTF-16" else east_asian_codec(encoding) or codec_for(encoding)
