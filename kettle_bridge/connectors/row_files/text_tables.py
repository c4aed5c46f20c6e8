"""From rows of text to typed batches: what CSV and JSON Lines have in common."""

import datetime as dt
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.connectors.row_files.cells import BadCell, Spelling
from kettle_bridge.connectors.row_files.guessing import Guess
from kettle_bridge.connectors.row_files.plain_cells import all_plain, stripped
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.errors.masking import shown
from kettle_bridge.values.fields import FieldHolder, RowMeta, new_field, position_of
from kettle_bridge.values.types import BIGNUMBER, DATE, INTEGER, NUMBER, STRING, TIMESTAMP, KettleType, storage_type
from kettle_bridge.values.value_rule import ValueRule

BATCH_ROWS = 32_768

# Some rows: the line of each by its index, and their columns. A column is text unless it already has its type.
Chunk = tuple[Callable[[int], int], list[pa.Array]]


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
    rules: Mapping[str, ValueRule] = field(default_factory=dict)  # the input step's, by field in lower case
    step_texts: str | None = None  # all that the steps' options say, in lower case

    def is_used(self, column: str) -> bool:
        """Whether a step may name the column."""
        word = rf"(?<!\w){re.escape(column.lower())}(?!\w)"
        return self.step_texts is None or bool(re.search(word, self.step_texts))

    def given_kind(self, column: str) -> KettleType | None:
        at = position_of(column, self.types)
        return None if at is None else list(self.types.values())[at]

    def holder(self, column: str) -> FieldHolder | None:
        known = RowMeta((*self.declared, *self.optional))
        at = known.position(column)
        return None if at is None else known[at]

    def kind(self, column: str) -> KettleType | None:
        """The type to read a column as, if that is settled. Text with a declared format is left to Kettle's rules."""
        given, holder = self.given_kind(column), self.holder(column)
        if given or holder is None:
            return given
        assert isinstance(holder.type, KettleType)
        overruled = self.date_order if holder.type in (DATE, TIMESTAMP) else self.decimal
        return STRING if _declares_format(holder) and not overruled else holder.type


def _declares_format(holder: FieldHolder) -> bool:
    fresh = new_field(holder.name, holder.type, holder.environment)
    symbols = (holder.decimal_symbol, holder.grouping_symbol)
    own_symbols = any(symbols) and symbols != (fresh.decimal_symbol, fresh.grouping_symbol)
    return holder.mask not in (None, fresh.mask) or (own_symbols and holder.type in (INTEGER, NUMBER, BIGNUMBER))


def chunks_of(rows: Iterable[tuple[int, Sequence[str | None]]]) -> Iterator[Chunk]:
    """From the line and the cells of each row."""
    remaining = iter(rows)
    while some := list(islice(remaining, BATCH_ROWS)):
        lines, cells = zip(*some, strict=True)
        yield lines.__getitem__, [pa.array(column, pa.string()) for column in zip(*cells, strict=True)]


@dataclass(frozen=True)
class TextTable:
    file: str
    names: Sequence[str]
    chunks: Callable[[], Iterator[Chunk]]  # each call reads the file from the start
    spelling: Spelling
    timezone: str
    rules: Mapping[str, ValueRule] = field(default_factory=dict)
    unit: str = "line"
    plain: set[int] = field(default_factory=set)  # the columns that guessing found Arrow's own cast to read

    def read(self, kinds: Sequence[KettleType]) -> pa.RecordBatchReader:
        types = [self._bignumber_type(at) if kind is BIGNUMBER else storage_type(kind) for at, kind in enumerate(kinds)]
        schema = pa.schema(zip(self.names, types, strict=True))

        def batches() -> Iterator[pa.RecordBatch]:
            for lines, columns in self._chunks():
                typed = [self._typed(texts, kinds[at], at, lines).cast(types[at]) for at, texts in enumerate(columns)]
                yield pa.RecordBatch.from_arrays(typed, schema=schema)

        return pa.RecordBatchReader.from_batches(schema, batches())

    def infer(self, settled: Sequence[KettleType | None], is_used: Callable[[str], bool]) -> list[KettleType]:
        """A type for each column that has none: the one that all its values suggest, else String."""
        guesses = {at: Guess(self.spelling, is_used(self.names[at])) for at, kind in enumerate(settled) if not kind}
        for _, columns in self._chunks() if guesses else ():
            for at, guess in guesses.items():
                guess.see(columns[at])
        self.plain.update(at for at, guess in guesses.items() if guess.is_plain and guess.result is guess.kind)
        return [kind or guesses[at].result for at, kind in enumerate(settled)]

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

    def _chunks(self) -> Iterator[Chunk]:
        """With the input step's trimming, Null if, Default and Repeat."""
        rules = {at: self.rules[name.lower()] for at, name in enumerate(self.names) if name.lower() in self.rules}
        latest: dict[int, pa.Scalar] = {}
        for lines, columns in self.chunks():
            for at, rule in rules.items():
                if rule.changes_text:
                    distinct = columns[at].cast(pa.string()).dictionary_encode(null_encoding="encode")
                    texts = [rule.apply(text) for text in distinct.dictionary.to_pylist()]
                    columns[at] = pa.array(texts, pa.string()).take(distinct.indices)
                if rule.repeats and len(columns[at]):
                    filled = pc.fill_null_forward(columns[at])
                    columns[at] = filled.fill_null(latest[at]) if at in latest else filled
                    latest[at] = columns[at][-1]
            yield lines, columns

    def _typed(self, texts: pa.Array, kind: KettleType, at: int, lines: Callable[[int], int]) -> pa.Array:
        if kind is STRING or texts.type != pa.string():
            return texts
        is_plain = at in self.plain or all_plain(texts, kind, self.spelling)
        texts = texts if is_plain else stripped(texts)
        if is_plain or all_plain(texts, kind, self.spelling):
            try:
                return texts.cast(storage_type(kind))
            except pa.ArrowInvalid:
                pass  # such as 30 February: the slow way names its line
        distinct, read, values = texts.dictionary_encode(), self.spelling.reader(kind), []
        for text in distinct.dictionary.to_pylist():
            try:
                values.append(self._on_the_clock(read(text)))
            except BadCell as problem:
                line = lines(pc.index(texts, text).as_py())
                raise KettleBridgeError(
                    f"{self.file}: {self.unit} {line}, column '{self.names[at]}': "
                    f"cannot read {shown(text)} as {kind}: {problem}. To keep the column as text, use --type."
                ) from None
        return pa.array(values, storage_type(kind)).take(distinct.indices)

    def _on_the_clock(self, value: Any) -> Any:
        if isinstance(value, dt.datetime) and value.tzinfo:
            return value.astimezone(ZoneInfo(self.timezone)).replace(tzinfo=None)
        return value
