"""Kettle's addition in a group's total."""

from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from typing import Any

_EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)


def plus(total: Any, value: Any) -> Any:
    """Null adds nothing. Integers wrap around at 64 bits, and BigNumbers lose no digit."""
    if total is None or value is None:
        return value if total is None else total
    if isinstance(total, Decimal):
        return _EXACT.add(total, value)
    return (total + value + 2**63) % 2**64 - 2**63 if isinstance(total, int) else total + value
