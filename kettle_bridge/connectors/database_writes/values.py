"""One field's values in a batch, in the forms that statements and comparisons take."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.connectors.databases.binding import Bound
from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.connectors.databases.driver import DatabaseError
from kettle_bridge.values.conversion import convert_value, is_missing, is_padded, to_string
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.sort_keys import rank, without_case
from kettle_bridge.values.types import (
    BIGNUMBER,
    DATE,
    INTEGER,
    NUMBER,
    STRING,
    TIMESTAMP,
    null_where,
    storage_type,
    to_column,
    to_values,
)


class Values:
    """Each form is made when it is first asked for."""

    def __init__(self, database: Database, holder: FieldHolder, array: pa.Array) -> None:
        self.database, self.holder, self.array = database, holder, array

    def __len__(self) -> int:
        return len(self.array)

    @cached_property
    def bound(self) -> Bound:
        return self.database.bind(self.holder, self.array)

    @cached_property
    def listed(self) -> list[Any]:
        return to_values(self.array, self.holder.type)

    @cached_property
    def _parameters(self) -> list[Any] | None:
        """None if some value cannot be bound, which must fail its own row alone."""
        with self.database.driver(read_only=True) as driver:
            try:
                return driver.parameters(self.bound)
            except DatabaseError:
                return None

    def parameter(self, row: int) -> Any:
        known = self._parameters
        return known[row] if known else self.database.row([self.holder], [self.listed[row]])[0]

    def take(self, rows: np.ndarray) -> "Values":
        if len(rows) == len(self) and (rows == np.arange(len(rows))).all():
            return self
        return Values(self.database, self.holder, self.array.take(rows))

    def is_null(self) -> np.ndarray:
        """As it is bound, so empty text is null."""
        return self.bound.values.is_null().to_numpy(zero_copy_only=False)


class LateIntegers(Values):
    """Keys or version numbers, which are filled in as the rows are decided."""

    def __init__(self, database: Database, length: int) -> None:
        self.numbers = np.zeros(length, np.int64)
        super().__init__(database, FieldHolder("key", INTEGER), pa.array(self.numbers))

    def parameter(self, row: int) -> Any:
        return self.database.row([self.holder], [int(self.numbers[row])])[0]

    def take(self, rows: np.ndarray) -> Values:
        return Values(self.database, self.holder, pa.array(self.numbers[rows]))


def repeated(database: Database, holder: FieldHolder, value: Any, length: int) -> Values:
    return Values(database, holder, pa.repeat(to_column([value], holder.type)[0], length))


def compared_as(left: FieldHolder, right: FieldHolder) -> FieldHolder:
    """The field by whose type and formats Kettle compares the two."""
    return right if left.type is INTEGER and right.type is NUMBER else left


def comparison_key(holder: FieldHolder, source: FieldHolder) -> Callable[[Any], Any]:
    """A function on values of `source`, whose results are equal where `holder` compares the values as equal."""
    converts = source.type is not holder.type

    def key(value: Any) -> Any:
        if converts:
            value = convert_value(value, source, holder)
        if is_missing(value, holder):
            return None
        if holder.type is STRING:
            text = to_string(value, holder) or ""
            return without_case(text) if holder.case_insensitive else text
        return _number_key(value) if holder.type is NUMBER else value

    return key


def comparison_keys(holder: FieldHolder, values: Values) -> list[Any]:
    """`comparison_key` of each value."""
    plain = _plain_keys(holder, values)
    if plain is None:
        return list(map(comparison_key(holder, values.holder), values.listed))
    return to_values(plain, holder.type)


def differing(left: Values, right: Values) -> np.ndarray:
    """Where `left.compare(right)` is not 0."""
    holder = compared_as(left.holder, right.holder)
    one, other = _plain_keys(holder, left), _plain_keys(holder, right)
    if one is None or other is None:
        pairs = zip(comparison_keys(holder, left), comparison_keys(holder, right), strict=True)
        return np.fromiter((mine != theirs for mine, theirs in pairs), bool, len(left))
    by_nulls = pc.not_equal(one.is_null(), other.is_null())
    return pc.coalesce(pc.not_equal(one, other), by_nulls).to_numpy(zero_copy_only=False)


def _number_key(number: float) -> Any:
    """For Java, NaN equals itself and -0.0 differs from 0.0."""
    return rank(number) if number != number or (not number and str(number) == "-0.0") else number


def _plain_keys(holder: FieldHolder, values: Values) -> pa.Array | None:
    """The comparison keys as a column, where they are little more than the values."""
    array, kind, source = values.array, holder.type, values.holder.type
    if (source, kind) == (TIMESTAMP, DATE):
        return pc.floor_temporal(array, unit="millisecond").cast(storage_type(DATE))
    if (source, kind) in ((DATE, TIMESTAMP), (INTEGER, NUMBER)):
        return array.cast(storage_type(kind), safe=False)
    if source is not kind or kind is BIGNUMBER:
        return None
    if kind is NUMBER:
        numbers = array.fill_null(1.0).to_numpy()
        return None if (np.isnan(numbers) | ((numbers == 0) & np.signbit(numbers))).any() else array
    if kind is not STRING:
        return array
    if holder.trim != "none" or holder.case_insensitive or is_padded(holder):
        return None
    has_empty = holder.environment.empty_is_null and pc.min(pc.binary_length(array)).as_py() == 0
    return null_where(pc.equal(array, ""), array) if has_empty else array
