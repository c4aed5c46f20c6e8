"""How each host writes null, text and binary in a line, by default and without loss."""

import base64
import binascii
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO, ClassVar

import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.ascii_text import bytes_of
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.udfs.filters import lines
from kettle_bridge.udfs.filters.cells import CellError, for_each, refuse
from kettle_bridge.values.types import null_where

Replacements = Sequence[tuple[bytes, bytes]]

_SEPARATORS = {b"\t": "a tab", b"\n": "a line break", b"\r": "a carriage return"}
_PERCENT: Replacements = ((b"%", b"%25"), (b"\t", b"%09"), (b"\n", b"%0A"), (b"\r", b"%0D"))
_USE_LOSSLESS = "Pass --lossless, and take the script that it prints."


class Format:
    """Text goes as it is, so a value that holds a separator, or looks like null, is refused."""

    null: ClassVar[bytes]
    host: ClassVar[str]

    def check_surroundings(self) -> None:
        """Stops if the host is known to be sending another format."""

    def chunks(self, stream: IO[bytes], schema: pa.Schema) -> Iterator[bytes]:
        """Whole lines, in which every tab is a separator."""
        return lines.read_chunks(stream)

    def decode(self, cells: pa.Array, host: pa.DataType) -> pa.Array:
        missing = self._spells_null(cells)
        cells = null_where(missing, cells)
        if host == pa.binary():
            return self.decode_binary(cells)
        return self.decode_text(cells) if host == pa.string() else self.decode_other(cells)

    def encode(self, cells: pa.Array, host: pa.DataType) -> pa.Array:
        if host == pa.binary():
            return self.encode_binary(cells)
        return self.encode_text(cells) if host == pa.string() else cells

    def decode_text(self, cells: pa.Array) -> pa.Array:
        return cells

    def decode_other(self, cells: pa.Array) -> pa.Array:
        return cells

    def decode_binary(self, cells: pa.Array) -> pa.Array:
        decoded: list[bytes | None] = []
        try:
            for cell in cells.to_pylist():
                # Hive 4 leaves the padding out.
                decoded.append(cell and base64.b64decode(cell + b"=" * (-len(cell) % 4), validate=True))
        except binascii.Error:
            raise CellError(len(decoded), "is not Base64. Take the script that --script prints.") from None
        return pa.array(decoded, pa.binary())

    def encode_text(self, cells: pa.Array) -> pa.Array:
        data = _all_bytes(cells)
        for separator, name in _SEPARATORS.items():
            if separator in data:
                problem = f"holds {name}, which {self.host}'s default format cannot carry. {_USE_LOSSLESS}"
                refuse(pc.match_substring(cells, separator), problem)
        self.check_not_null(cells)
        return cells

    def encode_binary(self, cells: pa.Array) -> pa.Array:
        return for_each(base64.b64encode, cells)

    def check_not_null(self, cells: pa.Array) -> None:
        refuse(self._spells_null(cells), f"would be null in {self.host}'s default format. {_USE_LOSSLESS}")

    def _spells_null(self, cells: pa.Array) -> pa.Array:
        """Lengths are far quicker to compare."""
        as_long = pc.equal(pc.binary_length(cells), len(self.null))
        return pc.equal(cells, self.null) if self.null and as_long.true_count else as_long


@dataclass
class PigFormat(Format):
    null, host = b"", "Pig"
    empty_as_null: bool = False

    def decode_binary(self, cells: pa.Array) -> pa.Array:
        return cells

    def encode_binary(self, cells: pa.Array) -> pa.Array:
        return self.encode_text(cells)

    def check_not_null(self, cells: pa.Array) -> None:
        if not self.empty_as_null:
            problem = "is empty, which Pig's default format reads as null. Pass --empty-as-null to accept that"
            refuse(pc.equal(pc.binary_length(cells), 0), f"{problem}, or --lossless.")


class LosslessPigFormat(Format):
    """Text is percent-encoded. A bytearray arrives as its size and its bytes, and returns as Base64."""

    null, host = b"", "Pig"
    _EMPTY = b"%e"

    def chunks(self, stream: IO[bytes], schema: pa.Schema) -> Iterator[bytes]:
        sized = [column.type == pa.binary() for column in schema]
        if not any(sized):
            yield from lines.read_chunks(stream)
            return
        chunk = bytearray()
        while line := lines.read_line(stream):
            chunk += self._without_raw_bytes(line, stream, sized)
            if len(chunk) >= lines.CHUNK_BYTES:
                yield bytes(chunk)
                chunk.clear()
        if chunk:
            yield bytes(chunk)

    def decode_text(self, cells: pa.Array) -> pa.Array:
        return _replaced(cells, [(self._EMPTY, b""), *_reversed(_PERCENT)])

    def decode_binary(self, cells: pa.Array) -> pa.Array:
        return super().decode_binary(self.decode_text(cells))

    def encode_text(self, cells: pa.Array) -> pa.Array:
        empty, cells = pc.equal(pc.binary_length(cells), 0), _replaced(cells, _PERCENT)
        return pc.if_else(empty, self._EMPTY, cells) if empty.true_count else cells

    def encode_binary(self, cells: pa.Array) -> pa.Array:
        return self.encode_text(super().encode_binary(cells))

    def _without_raw_bytes(self, rest: bytes, stream: IO[bytes], sized: Sequence[bool]) -> bytes:
        """The row that starts with this line, with Base64 in place of each size and the bytes after it."""
        cells = []
        for is_sized in sized[: len(sized) - sized[::-1].index(True)]:
            cell, tab, rest = rest.partition(b"\t")
            if is_sized:
                if not tab or len(cell) > 18 or not (cell or b"0").isdigit():
                    raise _unsized()
                size = int(cell or 0)
                if size > lines.MAX_LINE_BYTES:
                    raise lines.too_long()
                if size >= len(rest):
                    rest += stream.read(size - len(rest)) + lines.read_line(stream)
                if rest[size : size + 1] not in (b"\t", b"\n"):
                    raise _unsized()
                cell, rest = cell and (base64.b64encode(rest[:size]) or self._EMPTY), rest[size + 1 :]
            cells.append(cell)
        return b"\t".join([*cells, rest.removesuffix(b"\n")] if rest else cells) + b"\n"


class HiveFormat(Format):
    """Binary arrives raw, and returns as Base64, which Hive decodes."""

    null, host = b"\\N", "Hive"

    def check_surroundings(self) -> None:
        if os.environ.get("hive_transform_escape_input", "").lower() == "true":  # noqa: SIM112  (Hive's spelling)
            raise KettleBridgeError(
                "hive.transform.escape.input is on, under which Hive loses rows and confuses null with text. "
                "Set it to false, and pass --lossless."
            )

    def decode_binary(self, cells: pa.Array) -> pa.Array:
        problem = f"has bytes that are not UTF-8, which Hive's default format has replaced. {_USE_LOSSLESS}"
        refuse(pc.match_substring(cells, "\N{REPLACEMENT CHARACTER}"), problem)
        return cells


class LosslessHiveFormat(HiveFormat):
    """LazySimpleSerDe with a backslash as its escape character."""

    _ESCAPES: Replacements = ((b"\\", b"\\\\"), (b"\t", b"\\\t"), (b"\n", b"\\n"), (b"\r", b"\\r"))
    # With these two set aside, every tab is a separator and every backslash starts an escape.
    _SET_ASIDE: Replacements = ((b"\\\\", b"\\B"), (b"\\\t", b"\\T"))

    def chunks(self, stream: IO[bytes], schema: pa.Schema) -> Iterator[bytes]:
        for chunk in lines.read_chunks(stream):
            for escape, stand_in in self._SET_ASIDE if b"\\" in chunk else ():
                chunk = chunk.replace(escape, stand_in)
            yield chunk

    def decode_text(self, cells: pa.Array) -> pa.Array:
        if b"\\" not in _all_bytes(cells):
            return cells
        cells = _replaced(cells, [(b"\\T", b"\t"), (b"\\n", b"\n"), (b"\\r", b"\r")])
        return pc.replace_substring(pc.replace_substring_regex(cells, r"\\([^B])", r"\1"), "\\B", "\\")

    def decode_other(self, cells: pa.Array) -> pa.Array:
        """An array, map or struct goes back exactly as it came."""
        return _replaced(cells, _reversed(self._SET_ASIDE))

    def decode_binary(self, cells: pa.Array) -> pa.Array:
        return Format.decode_binary(self, cells)

    def encode_text(self, cells: pa.Array) -> pa.Array:
        return _replaced(cells, self._ESCAPES)


class SparkFormat(Format):
    """Spark SQL's delimited rows. The query turns binary into Base64 and back."""

    null, host = b"\\N", "Spark"


class LosslessSparkFormat(SparkFormat):
    """Text is percent-encoded by the query, since Spark has SerDes only with Hive support."""

    ESCAPES: Replacements = (*_PERCENT, (b"\\", b"%5C"))

    def decode_text(self, cells: pa.Array) -> pa.Array:
        return _replaced(cells, _reversed(self.ESCAPES))

    def encode_text(self, cells: pa.Array) -> pa.Array:
        return _replaced(cells, self.ESCAPES)


def _all_bytes(cells: pa.Array) -> bytes:
    return bytes_of(cells)[1].tobytes()


def _replaced(cells: pa.Array, replacements: Replacements) -> pa.Array:
    data = _all_bytes(cells)
    for old, new in replacements:
        if old[:1] in data and old in data:  # A search for one byte is far quicker.
            cells = pc.replace_substring(cells, old, new)
    return cells


def _reversed(replacements: Replacements) -> Replacements:
    return [(new, old) for old, new in reversed(replacements)]


def _unsized() -> KettleBridgeError:
    return KettleBridgeError("a bytearray does not follow its size. Take the script that --script --lossless prints.")
