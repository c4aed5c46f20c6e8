"""Single Python values to an engine's, and back."""

from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from numbers import Integral
from typing import Any

import numpy as np

from kettle_bridge.errors import RowError
from kettle_bridge.errors.masking import shortened
from kettle_bridge.jdk.zones import zone_named
from kettle_bridge.values.types import BIGNUMBER, BINARY, BOOLEAN, DATE, INTEGER, NUMBER, STRING, TIMESTAMP, KettleType

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND, _MILLISECOND = timedelta(microseconds=1), timedelta(milliseconds=1)
_TAKES = {
    STRING: "a str",
    INTEGER: "an int of 64 bits",
    NUMBER: "a float",
    BIGNUMBER: "a finite Decimal or an int",
    BOOLEAN: "a bool",
    DATE: "a date, or a datetime in whole milliseconds",
    TIMESTAMP: "a datetime in whole microseconds",
    BINARY: "bytes",
}


class HostValues:
    """A naive datetime is the wall clock in the time zone. Dates leave naive, until an aware one has arrived."""

    def __init__(self, zone: str, zoned: bool) -> None:
        self._zone_id, self._zoned = zone, zoned

    def from_host(self, value: Any, kind: KettleType) -> Any:
        whole = isinstance(value, Integral) and not isinstance(value, bool)
        if value is None or (kind is STRING and isinstance(value, str)):
            return value
        if kind is INTEGER and whole and -(2**63) <= value < 2**63:
            return int(value)
        if kind is NUMBER and (isinstance(value, (float, np.float32)) or (whole and abs(value) <= 2**53)):
            return float(value)
        if kind is BIGNUMBER and (whole or (isinstance(value, Decimal) and value.is_finite())):
            return Decimal(int(value)) if whole else value
        if kind is BOOLEAN and isinstance(value, (bool, np.bool_)):
            return bool(value)
        if kind is BINARY and isinstance(value, (bytes, bytearray, memoryview)):
            return bytes(value)
        # A pandas Timestamp has nanoseconds, which are NaN in NaT.
        if kind in (DATE, TIMESTAMP) and isinstance(value, date) and not getattr(value, "nanosecond", 0):
            instant = self._instant(value if isinstance(value, datetime) else datetime.combine(value, time()))
            if kind is TIMESTAMP or instant % 1000 == 0:
                return instant if kind is TIMESTAMP else instant // 1000
        shown = "given" if isinstance(value, int) and value.bit_length() > 256 else shortened(repr(value), 80)
        raise RowError(f"the value {shown} is no {kind}. Pass {_TAKES[kind]}, or None.")

    def to_host(self, value: Any, kind: KettleType) -> Any:
        if value is None or kind not in (DATE, TIMESTAMP):
            return value
        instant = value * 1000 if kind is DATE else value
        offset = zone_named(self._zone_id).offset(instant // 1000)
        try:
            clock = _EPOCH + (instant + offset * 1000) * _MICROSECOND
        except OverflowError:
            raise RowError("a date is outside Python's years 1 to 9999. Convert the field to a String.") from None
        return clock.replace(tzinfo=timezone(offset * _MILLISECOND)) if self._zoned else clock

    def _instant(self, moment: datetime) -> int:
        """In microseconds."""
        clock, offset = (moment.replace(tzinfo=None) - _EPOCH) // _MICROSECOND, moment.utcoffset()
        if offset is None:
            return clock - zone_named(self._zone_id).offset_at_wall_clock(clock // 1000) * 1000
        self._zoned = True
        return clock - offset // _MICROSECOND
