"""From rows of text to typed batches: what CSV and JSON Lines have in common."""

import datetime as dt
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.connectors.row_files.cells import BadCell, Spelling
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.values.fields import FieldHolder, RowMeta, new_field, position_of
from kettle_bridge.values.types import BIGNUMBER, DATE, INTEGER, NUMBER, STRING, TIMESTAMP, KettleType, storage_type

BATCH_ROWS = 32_768
# Spellings that Arrow's own cast reads, and that are never ambiguous.
_PLAIN = {
    INTEGER: r"^(0|-?[1-9]\d{0,17})$",
    NUMBER: r"^-?(0|[1-9]\d{0,17})(\.(\d\d?|\d{4,17}))?$",
    DATE: r"^\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d{1,3})?)?$",
    TIMESTAMP: r"^\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d{1,6})?)?$",
}
_WIDER: dict[frozenset[KettleType | None], KettleType] = {
    frozenset((INTEGER, NUMBER)): NUMBER,
    frozenset((DATE, TIMESTAMP)): TIMESTAMP,
}

# Each call reads the file from the start, and gives a line number and the cells of each row.
Rows = Callable[[], Iterator[tuple[int, Sequence[str | None]]]]


@dataclass(frozen=True)
class ReadOptions:
    declared: RowMeta = field(default_factory=RowMeta)
    optional: RowMeta = field(default_factory=RowMeta)
    types: Mapping[str, KettleType] = field(default_factory=dict)  # the user's, by column
    timezone: str = "UTC"
    encoding: str = "utf-8-sig"
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None

    def holder(self, column: str) -> FieldHolder | None:
        known = RowMeta((*self.declared, *self.optional))
        at = known.position(column)
        return None if at is None else known[at]

    def kind(self, column: str) -> KettleType | None:
        """The type to read a column as, if that is settled. Text with a declared format is left to Kettle's rules."""
        at = position_of(column, self.types)
        if at is not None:
            return list(self.types.values())[at]
        holder = self.holder(column)
        if holder is None:
            return None
        assert isinstance(holder.type, KettleType)
        overruled = self.date_order if holder.type in (DATE, TIMESTAMP) else self.decimal
        return STRING if _declares_format(holder) and not overruled else holder.type


def _declares_format(holder: FieldHolder) -> bool:
    fresh = new_field(holder.name, holder.type, holder.environment)
    symbols = (holder.decimal_symbol, holder.grouping_symbol)
    own_symbols = any(symbols) and symbols != (fresh.decimal_symbol, fresh.grouping_symbol)
    return holder.mask not in (None, fresh.mask) or (own_symbols and holder.type in (INTEGER, NUMBER, BIGNUMBER))


@dataclass(frozen=True)
class TextTable:
    file: str
    names: Sequence[str]
    rows: Rows
    spelling: Spelling
    timezone: str

    def read(self, kinds: Sequence[KettleType]) -> pa.RecordBatchReader:
        types = [self._bignumber_type(at) if kind is BIGNUMBER else storage_type(kind) for at, kind in enumerate(kinds)]
        schema = pa.schema(zip(self.names, types, strict=True))

        def batches() -> Iterator[pa.RecordBatch]:
            for lines, columns in self._chunks():
                typed = [self._typed(texts, kinds[at], at, lines).cast(types[at]) for at, texts in enumerate(columns)]
                yield pa.RecordBatch.from_arrays(typed, schema=schema)

        return pa.RecordBatchReader.from_batches(schema, batches())

    def infer(self, settled: Sequence[KettleType | None]) -> list[KettleType]:
        """A type for each column that has none: the one that all its values suggest, else String."""
        found: dict[int, KettleType | None] = {at: None for at, kind in enumerate(settled) if kind is None}
        for _, columns in self._chunks() if found else ():
            for at in found:
                if found[at] is not STRING:
                    found[at] = self._widened(found[at], _stripped(columns[at]))
        return [kind or found[at] or STRING for at, kind in enumerate(settled)]

    def _widened(self, kind: KettleType | None, texts: pa.Array) -> KettleType | None:
        if kind in _PLAIN:
            texts = texts.filter(pc.invert(pc.match_substring_regex(texts, _PLAIN[kind])))
        for text in texts.drop_null().unique().to_pylist():
            suggested = self.spelling.kind_of(text) or kind
            kind = suggested if kind in (None, suggested) else _WIDER.get(frozenset((kind, suggested)), STRING)
            if kind is STRING:
                break
        return kind

    def _bignumber_type(self, at: int) -> pa.DataType:
        """The narrowest decimal that holds every value of the column."""
        whole, scale = 1, 0
        for lines, columns in self._chunks():
            for text in self._typed(columns[at], BIGNUMBER, at, lines).drop_null().unique().to_pylist():
                _, digits, exponent = Decimal(text).as_tuple()
                whole, scale = max(whole, len(digits) + int(exponent)), max(scale, -int(exponent))
        if whole + scale > 76:
            raise KettleBridgeError(f"{self.file}: column '{self.names[at]}' needs more than the limit of 76 digits.")
        return pa.decimal128(38, scale) if whole + scale <= 38 else pa.decimal256(76, scale)

    def _chunks(self) -> Iterator[tuple[Sequence[int], list[pa.Array]]]:
        rows = self.rows()
        while chunk := list(islice(rows, BATCH_ROWS)):
            lines, cells = zip(*chunk, strict=True)
            yield lines, [pa.array(column, pa.string()) for column in zip(*cells, strict=True)]

    def _typed(self, texts: pa.Array, kind: KettleType, at: int, lines: Sequence[int]) -> pa.Array:
        if kind is STRING:
            return texts
        texts = _stripped(texts)
        if kind in _PLAIN and pc.all(pc.match_substring_regex(texts, _PLAIN[kind]), min_count=0).as_py():
            try:
                return texts.cast(storage_type(kind))
            except pa.ArrowInvalid:
                pass  # such as 30 February: the slow way names its line
        distinct, read, values = texts.dictionary_encode(), self.spelling.reader(kind), []
        for text in distinct.dictionary.to_pylist():
            try:
                values.append(self._on_the_clock(read(text)))
            except BadCell as problem:
                line = lines[pc.index(texts, text).as_py()]
                raise KettleBridgeError(
                    f"{self.file}: line {line}, column '{self.names[at]}': "
                    f"cannot read {text[:80]!r} as {kind}: {problem}. To keep the column as text, use --type."
                ) from None
        return pa.array(values, storage_type(kind)).take(distinct.indices)

    def _on_the_clock(self, value: Any) -> Any:
        if isinstance(value, dt.datetime) and value.tzinfo:
            return value.astimezone(ZoneInfo(self.timezone)).replace(tzinfo=None)
        return value


def _stripped(texts: pa.Array) -> pa.Array:
    texts = pc.utf8_trim_whitespace(texts)
    return pc.if_else(pc.equal(texts, ""), pa.scalar(None, pa.string()), texts)
