"""JSON Lines: one object for each row. A file of ordinary rows is parsed by pyarrow, any other by Python."""

import codecs
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.connectors.files.text import BLOCK, count_of
from kettle_bridge.connectors.row_files.cells import Spelling, fits_a_double
from kettle_bridge.connectors.row_files.text_tables import Chunk, ReadOptions, TextTable, chunks_of
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.values.types import BIGNUMBER, BOOLEAN, INTEGER, NUMBER, STRING, KettleType, storage_type

_KINDS = {
    pa.int64(): INTEGER,
    pa.float64(): NUMBER,
    pa.bool_(): BOOLEAN,
    pa.string(): STRING,
    pa.timestamp("s"): STRING,
}
_SURROGATE = re.compile("[\ud800-\udfff]")
_NUMBER = re.compile(rb"[0-9.]{4,}(?:[eE][+-]?[0-9]+)?")


class _Digits(str):
    """A JSON number as it was written, so that no digit is lost."""


class _NotOrdinary(Exception):
    pass


def read_jsonl(path: Path, file: str, options: ReadOptions) -> pa.RecordBatchReader:
    try:
        found, is_ordinary = _kinds_by_arrow(path, options.encoding), True
    except _NotOrdinary:
        found, is_ordinary = _kinds(path, file, options.encoding), False
    # An absent key is a null, so a file without rows has every declared column.
    names = list(found) or options.declared.names
    natural = {name: _widest(found.get(name, set())) for name in names}

    def kind(name: str) -> KettleType:
        holder, settled = options.holder(name), options.kind(name)
        if holder and settled is STRING and STRING not in found.get(name, ()) and not options.given_kind(name):
            return holder.type  # type: ignore[return-value]  # a format is for text, not for JSON's own numbers
        return settled or natural[name]

    def rows() -> Iterator[tuple[int, Sequence[str | None]]]:
        for line, row in _objects(path, file, options.encoding):
            yield line, [_as_text(row.get(name)) for name in names]

    def by_arrow() -> Iterator[Chunk]:
        line = 1
        for _, table in _blocks(path, pa.schema((name, storage_type(natural[name])) for name in names)):
            lines = range(line, line := line + table.num_rows)
            yield lines.__getitem__, [column.combine_chunks() for column in table.columns]

    kinds = [kind(name) for name in names]
    is_ordinary &= all(
        found.get(name, set()) <= {STRING} or (wanted is natural[name] and wanted is not STRING)
        for name, wanted in zip(names, kinds, strict=True)
    )
    chunks = by_arrow if is_ordinary else lambda: chunks_of(rows())
    spelling = Spelling(options.decimal, options.date_order)
    return TextTable(file, names, chunks, spelling, options.timezone, options.rules).read(kinds)


def _widest(kinds: set[KettleType]) -> KettleType:
    if len(kinds) == 1:
        return next(iter(kinds))
    if kinds and kinds <= {INTEGER, NUMBER, BIGNUMBER}:
        return BIGNUMBER if BIGNUMBER in kinds else NUMBER
    return STRING


def _kinds_by_arrow(path: Path, encoding: str) -> Mapping[str, set[KettleType]]:
    if encoding != "utf-8-sig":
        raise _NotOrdinary
    found: dict[str, set[KettleType]] = defaultdict(set)
    has_large_integers = False
    for block, table in _blocks(path, None):
        is_lines = table.num_rows == count_of(block, b"\n")
        if not is_lines or (b"\\" in block and re.search(rb"\\u[dD][89a-fA-F]", block)) or not block.startswith(b"{"):
            raise _NotOrdinary
        for name, column in zip(table.column_names, table.columns, strict=True):
            if column.type not in _KINDS and column.type != pa.null():
                raise _NotOrdinary
            found[name].update([_KINDS[column.type]] if column.type in _KINDS else [])
            if column.type == pa.int64():
                has_large_integers |= any(abs(each.as_py()) > 2**53 for each in pc.min_max(column).values())
            elif column.type == pa.string() and not block.isascii():
                _checked_text(column)
        if pa.float64() in table.schema.types and not all(map(_fits, _long_numbers(block))):
            raise _NotOrdinary
    if has_large_integers and {INTEGER, NUMBER} in found.values():
        raise _NotOrdinary
    return found


def _checked_text(column: pa.ChunkedArray) -> None:
    try:
        column.validate(full=True)
    except pa.ArrowInvalid:
        raise _NotOrdinary from None


def _long_numbers(block: bytes) -> list[bytes]:
    """Those of 16 digits and points or more. Each fills three aligned words, which numpy finds quickly."""
    words = ((np.frombuffer(block, np.uint8, len(block) // 4 * 4) - np.uint8(ord("."))) < 12).view(
        np.uint32
    ) == 0x01010101
    threes = words[:-2] & words[1:-1] & words[2:]
    starts = np.flatnonzero(threes & ~np.concatenate(([False], threes[:-1]))) * 4
    numbers = (_NUMBER.search(block, max(at - 3, 0)) for at in starts.tolist())
    return [found[0] for found in numbers if found and len(found[0]) > 15]


def _fits(number: bytes) -> bool:
    return number.count(b".") > 1 or fits_a_double(number.decode())


def _blocks(path: Path, schema: pa.Schema | None) -> Iterator[tuple[bytes, pa.Table]]:
    from pyarrow import json as arrow_json

    with path.open("rb") as stream:
        while block := (stream.read(BLOCK) + stream.readline()).removeprefix(codecs.BOM_UTF8):
            block += b"" if block.endswith(b"\n") else b"\n"
            reading = arrow_json.ReadOptions(use_threads=False, block_size=len(block) + 1)
            try:
                table = arrow_json.read_json(pa.BufferReader(block), reading, arrow_json.ParseOptions(schema))
                _ = table.column_names
            except (pa.ArrowException, UnicodeError):
                raise _NotOrdinary from None
            yield block, table


def _kinds(path: Path, file: str, encoding: str) -> Mapping[str, set[KettleType]]:
    found: dict[str, set[KettleType]] = defaultdict(set)
    inexact = set()
    for line, row in _objects(path, file, encoding):
        for name, value in row.items():
            if isinstance(value, (list, dict)):
                raise KettleBridgeError(
                    f"{file}: line {line}, column '{name}': Kettle has no type for arrays or objects. "
                    "Flatten the column, or use Parquet."
                )
            if _SURROGATE.search(name + value if isinstance(value, str) else name):
                raise KettleBridgeError(
                    f"{file}: line {line}, column {name!a}: it holds half of a surrogate pair, which is no "
                    "character. Remove that \\u escape."
                )
            found[name].update(() if value is None else [_kind_of(value)])
            if isinstance(value, _Digits) and not fits_a_double(value):
                inexact.add(name)
    return {
        name: kinds | {BIGNUMBER} if name in inexact and NUMBER in kinds else kinds for name, kinds in found.items()
    }


def _objects(path: Path, file: str, encoding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    decoder = json.JSONDecoder(parse_float=_Digits, parse_int=_Digits, parse_constant=_Digits)
    line = 0
    try:
        with path.open(encoding=encoding) as lines:
            for line, text in enumerate(lines, 1):
                if text.strip():
                    row = decoder.decode(text)
                    if not isinstance(row, dict):
                        raise ValueError("it is no object")
                    yield line, row
    except UnicodeError:
        raise KettleBridgeError(f"{file}: is not {encoding.removesuffix('-sig')} text. Pass --encoding.") from None
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "it is nested too deeply" if isinstance(error, RecursionError) else error)
        raise KettleBridgeError(
            f"{file}: line {line} is not a row: {cause}. Write one JSON object on each line."
        ) from None


def _kind_of(value: Any) -> KettleType:
    if not isinstance(value, _Digits):
        return BOOLEAN if isinstance(value, bool) else STRING
    if not value.lstrip("-").isdigit():
        return NUMBER
    return INTEGER if len(value) < 21 and -(2**63) <= int(value) < 2**63 else BIGNUMBER


def _as_text(value: Any) -> str | None:
    return json.dumps(value) if isinstance(value, bool) else value
