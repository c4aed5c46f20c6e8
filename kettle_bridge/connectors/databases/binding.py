"""Kettle's values as PDI binds them to a statement's parameters."""

import decimal
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.connectors.databases.moments import moment_texts
from kettle_bridge.documents.database import Connection
from kettle_bridge.jdk.numbers import round_double
from kettle_bridge.values.conversion import to_string
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import BIGNUMBER, BINARY, BOOLEAN, DATE, INTEGER, NUMBER, STRING, null_where


@dataclass(frozen=True)
class Bound:
    """A column of values, and the JDBC setter that PDI calls for them."""

    setter: str  # string, long, double, decimal, boolean, bytes, date or timestamp
    values: pa.Array  # a decimal is text; a date or timestamp is an instant, to be written in `zone`
    zone: str = "UTC"

    def texts(self, offsets: bool = False, fractions: bool = True) -> pa.Array:
        """As SQL reads them, without quotes: a boolean is 1 or 0, and bytes are hexadecimal."""
        if self.setter in ("date", "timestamp"):
            return moment_texts(self.values, self.zone, self.setter == "timestamp", offsets, fractions)
        if self.setter == "bytes":
            return pa.array([None if data is None else data.hex() for data in self.values.to_pylist()], pa.string())
        if self.setter == "decimal" and pc.any(pc.match_substring(self.values, "E", ignore_case=True)).as_py():
            return pa.array([text and f"{decimal.Decimal(text):f}" for text in self.values.to_pylist()], pa.string())
        return (self.values.cast(pa.int8()) if self.setter == "boolean" else self.values).cast(pa.string())


def bind(values: pa.Array, holder: FieldHolder, connection: Connection) -> Bound:
    """PDI's `setPreparedStatementValue`, for a column in its storage type."""
    kind, dialect, zone = holder.type, connection.dialect, holder.environment.timezone
    if kind is STRING:
        return Bound("string", _strings(values, holder))
    if kind is INTEGER:
        return Bound("long", values) if dialect.binds_integers else Bound("double", values.cast(pa.float64(), False))
    if kind is NUMBER:
        rounds = dialect.rounds_numbers and holder.precision >= 0
        return Bound("double", _rounded(values, holder.precision) if rounds else values)
    if kind is BOOLEAN:
        return Bound("boolean", values) if connection.has_booleans else Bound("string", pc.if_else(values, "Y", "N"))
    if kind is DATE:
        day_only = holder.precision == 1 or not dialect.dates_have_time
        own_zone = None if holder.environment.flag("KETTLE_COMPATIBILITY_DB_IGNORE_TIMEZONE") else holder.date_timezone
        return Bound("date" if day_only else "timestamp", values, own_zone or zone)
    return Bound("decimal" if kind is BIGNUMBER else "bytes" if kind is BINARY else "timestamp", values, zone)


def _strings(values: pa.Array, holder: FieldHolder) -> pa.Array:
    if holder.environment.empty_is_null and pc.min(pc.binary_length(values)).as_py() == 0:
        values = null_where(pc.equal(values, ""), values)
    if holder.trim != "none" or holder.output_padding:
        return pa.array([None if text is None else to_string(text, holder) for text in values.to_pylist()], pa.string())
    return values


def _rounded(values: pa.Array, places: int) -> pa.Array:
    """Most values have no more places already, or are far from a tie. Java's digits decide the others."""
    numbers = values.fill_null(0.0).to_numpy()
    with np.errstate(all="ignore"):
        factor = 10.0 ** min(places, 22)
        scaled = numbers * factor
        whole = np.rint(scaled)
        result = whole / factor + 0.0
        doubtful = ~((np.abs(scaled) < 1e12) & (np.abs(scaled - whole) < 0.499)) | (places > 22)
    for at in np.flatnonzero(doubtful):
        result[at] = round_double(float(numbers[at]), places, decimal.ROUND_HALF_EVEN)
    return pa.array(result, mask=values.is_null().to_numpy(zero_copy_only=False))
