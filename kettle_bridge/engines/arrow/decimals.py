"""A column of BigNumbers as whole numbers and scales, so that arithmetic need not go through text at every step."""

import decimal
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.ascii_text import bytes_of
from kettle_bridge.engines.arrow.keys import flags
from kettle_bridge.jdk.numbers import HALF_CEILING, big_from_double

# Longer numbers, and larger scales, are left to the exact forms.
MOST_DIGITS = 200
_POWERS = np.array([10**exponent for exponent in range(4 * MOST_DIGITS + 1)], object)
_SMALL_POWERS = _POWERS[:19].astype(np.int64)
_DOUBLE_POWERS = _POWERS[:23].astype(np.float64)
# Twice this still fits, so that two such numbers can be added.
_SMALL = 2**62


@dataclass(frozen=True)
class Decimals:
    """Each value is `unscaled / 10**scale`, as in Java. A null is 0 and not `valid`."""

    unscaled: np.ndarray  # int64 while all are below 2**62, else Python's integers
    scale: np.ndarray
    valid: np.ndarray

    def __len__(self) -> int:
        return len(self.valid)

    @classmethod
    def of_text(cls, text: pa.Array) -> "Decimals | None":
        """From the storage type. None if a value is too large."""
        valid, text = flags(text.is_valid()), text.fill_null("0")
        lengths = pc.binary_length(text).to_numpy()
        if lengths.max(initial=0) > MOST_DIGITS:
            return None
        starts, data = bytes_of(text)
        exponents = np.searchsorted(starts, np.flatnonzero(data == ord("E")), side="right") - 1
        unusual = [Decimal(each) for each in text.take(exponents).to_pylist()]
        if any(abs(number.adjusted()) > MOST_DIGITS for number in unusual):
            return None
        points = pc.find_substring(text, ".").to_numpy()
        digits = pc.replace_substring(pc.replace_substring_regex(text, ".*E.*", "0") if unusual else text, ".", "")
        if (lengths - (points >= 0)).max(initial=0) <= 18:
            unscaled = digits.cast(pa.int64()).to_numpy()
        else:
            unscaled = narrowed(np.array(list(map(int, digits.to_numpy(zero_copy_only=False))), object))
        scale = np.where(points < 0, 0, lengths - points - 1).astype(np.int64)
        return cls(unscaled, scale, valid).replacing(exponents, unusual)

    @classmethod
    def of_integers(cls, numbers: pa.Array) -> "Decimals":
        values = numbers.fill_null(0).to_numpy()
        unscaled = values if largest(values) < _SMALL else values.astype(object)
        return cls(unscaled, np.zeros(len(values), np.int64), flags(numbers.is_valid()))

    @classmethod
    def of_doubles(cls, numbers: pa.Array) -> "tuple[Decimals, np.ndarray]":
        """With the digits that Java prints. Also flags the rows that it leaves out: NaN, infinities and extremes."""
        values = numbers.fill_null(0.0).to_numpy()
        sizes = np.abs(values)
        left_out = ~((sizes < 1e100) & ((sizes > 1e-100) | (sizes == 0)))
        values = np.where(left_out, 0.0, values)
        unscaled, scale = np.zeros(len(values), np.int64), np.ones(len(values), np.int64)
        # Java prints at least one place. Up to 15 digits, the first decimal that reads back is the one that it prints.
        pending = np.flatnonzero((sizes >= 1e-3) & (sizes < 1e7))
        for places in range(1, 9):
            scaled = np.rint(values[pending] * 10.0**places)
            unscaled[pending], scale[pending] = scaled, places
            pending = pending[scaled / 10.0**places != values[pending]]
        rest = np.append(pending, np.flatnonzero((values != 0) & ((sizes < 1e-3) | (sizes >= 1e7))))
        is_shortest = prints_shortest(values[rest])
        if is_shortest.any():
            rows = rest[is_shortest]
            shortest = cls.of_text(pa.array(values[rows]).cast(pa.string()))
            assert shortest is not None
            unscaled[rows], scale[rows] = shortest.unscaled, shortest.scale
        rows = rest[~is_shortest]
        made = cls(unscaled, scale, flags(numbers.is_valid()))
        return made.replacing(rows, list(map(big_from_double, values[rows].tolist()))), left_out

    @classmethod
    def joined(cls, parts: Sequence["Decimals"]) -> "Decimals":
        return cls(
            *(np.concatenate(each) for each in zip(*((p.unscaled, p.scale, p.valid) for p in parts), strict=True))
        )

    def take(self, rows: np.ndarray) -> "Decimals":
        return Decimals(self.unscaled[rows], self.scale[rows], self.valid[rows])

    def replacing(self, rows: np.ndarray, numbers: Sequence[Decimal]) -> "Decimals":
        if not numbers:
            return self
        parts = [number.as_tuple() for number in numbers]
        wholes = narrowed(np.array([int(Decimal((sign, digits, 0))) for sign, digits, _ in parts], object))
        unscaled, scale = self.unscaled.astype(np.result_type(wholes, self.unscaled)), self.scale.copy()
        unscaled[rows], scale[rows] = wholes, [-int(exponent) for _, _, exponent in parts]
        return Decimals(unscaled, scale, self.valid)

    @property
    def is_bounded(self) -> bool:
        """Whether it may go into another operation."""
        return largest(self.scale) <= MOST_DIGITS and largest(self.unscaled) < _POWERS[MOST_DIGITS]

    def column(self, values: np.ndarray) -> pa.Array:
        """The values, null where these are."""
        return pa.array(values, mask=None if self.valid.all() else ~self.valid)

    @cached_property
    def digits(self) -> pa.Array:
        """Of each unscaled value, without its sign."""
        sizes = abs(self.unscaled)
        return pa.array(list(map(str, sizes)), pa.string()) if sizes.dtype == object else pa.array(sizes).cast("string")

    @cached_property
    def text(self) -> pa.Array:
        """In the storage type, which is Python's `str`."""
        has_exponent = (self.scale < 0) | (self.scale > pc.binary_length(self.digits).to_numpy() + 5)
        kinds = np.where(has_exponent, -1, self.scale)
        pieces, order = [], []
        for places in (np.flatnonzero(np.bincount(kinds + 1)) - 1).tolist():
            rows = np.flatnonzero(kinds == places)
            digits = self.digits if len(rows) == len(self) else self.digits.take(rows)
            if places < 0:
                pairs = zip(digits.to_pylist(), self.scale[rows].tolist(), strict=True)
                digits = pa.array([str(Decimal(f"{whole}E{-scale}")) for whole, scale in pairs])
            elif places:
                digits = pc.binary_replace_slice(pc.ascii_lpad(digits, places + 1, "0"), -places, -places, ".")
            pieces.append(digits)
            order.append(rows)
        sizes = pa.concat_arrays(pieces).take(np.argsort(np.concatenate(order))) if len(pieces) > 1 else pieces[0]
        signs = pa.array(["", "-"]).take(self.column((self.unscaled < 0).astype(np.int8)))
        return pc.binary_join_element_wise(signs, sizes, "")

    def to_doubles(self) -> pa.Array:
        """Dividing two exact doubles rounds correctly, and so does dividing Python's integers."""
        is_exact = (abs(self.unscaled) <= 2**53) & (self.scale >= 0) & (self.scale < len(_DOUBLE_POWERS))
        doubles = np.where(is_exact, self.unscaled, 0).astype(np.float64) / _DOUBLE_POWERS[self.scale * is_exact]
        rest = self.take(np.flatnonzero(~is_exact))
        if len(rest) and largest(rest.unscaled) * _POWERS[max(0, -rest.scale.min())] >= 10**300:
            return self.text.cast(pa.float64())
        doubles[~is_exact] = rest.unscaled * _POWERS[(-rest.scale).clip(min=0)] / _POWERS[rest.scale.clip(min=0)]
        return self.column(doubles)

    def at_scale(self, scale: np.ndarray) -> np.ndarray:
        """The unscaled values at a scale that is no smaller."""
        return self.unscaled if (scale == self.scale).all() else times(self.unscaled, ten_to(scale - self.scale))

    def rounded(self, places: np.ndarray | int, rounding: str) -> "Decimals":
        """`BigDecimal.setScale`."""
        scale = np.broadcast_to(places, len(self)).astype(np.int64)
        finest = np.maximum(scale, self.scale)
        return Decimals(divided(self.at_scale(finest), ten_to(finest - scale), rounding), scale, self.valid)

    def without_trailing_zeros(self) -> "Decimals":
        """Only those of the fraction."""
        unscaled, scale = self.unscaled.copy(), self.scale.copy()
        rows = np.flatnonzero((unscaled % 10 == 0) & (scale > 0))
        for step in (2**power for power in reversed(range(int(scale.max(initial=0)).bit_length()))):
            factor = ten_to(np.array([step]))
            shorter = rows[(scale[rows] >= step) & (unscaled[rows] % factor == 0)]
            unscaled[shorter] = unscaled[shorter] // factor
            scale[shorter] -= step
        return Decimals(narrowed(unscaled), scale, self.valid)

    def where(self, chosen: np.ndarray, other: "Decimals") -> "Decimals":
        """These values in the chosen rows, and the other ones elsewhere."""
        unscaled = narrowed(np.where(chosen, self.unscaled, other.unscaled))
        return Decimals(unscaled, np.where(chosen, self.scale, other.scale), np.where(chosen, self.valid, other.valid))


def prints_shortest(values: np.ndarray) -> np.ndarray:
    """Where Java 17 is known to print the fewest digits, as Arrow does, and Arrow uses no exponent."""
    sizes = np.abs(values)
    return (sizes >= 0.1) & (sizes < 1e10) & (sizes != np.floor(sizes))


def largest(numbers: np.ndarray) -> int:
    return max(int(numbers.max(initial=0)), -int(numbers.min(initial=0)))


def narrowed(numbers: np.ndarray) -> np.ndarray:
    """As int64 if all are small, else as Python's integers."""
    return numbers.astype(np.int64 if largest(numbers) < _SMALL else object, copy=False)


def ten_to(exponents: np.ndarray) -> np.ndarray:
    return (_SMALL_POWERS if exponents.max(initial=0) < len(_SMALL_POWERS) else _POWERS)[exponents]


def times(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    if object not in (left.dtype, right.dtype):
        if np.abs(left.astype(np.float64) * right).max(initial=0) < _SMALL / 2:
            return left * right
        left = left.astype(object)
    return narrowed(left * right)


def divided(numerators: np.ndarray, denominators: np.ndarray, rounding: str) -> np.ndarray:
    """Whole quotients. `rounding` is one of `decimal`'s, or `HALF_CEILING`."""
    is_negative = (numerators < 0) != (denominators < 0)
    sizes, divisors = abs(numerators), abs(denominators)
    whole = sizes // divisors
    twice_rest = 2 * (sizes - whole * divisors)
    if rounding in (decimal.ROUND_UP, decimal.ROUND_DOWN, decimal.ROUND_CEILING, decimal.ROUND_FLOOR):
        grows = (twice_rest != 0) & _goes_outwards(rounding, is_negative, whole)
    else:
        grows = (twice_rest > divisors) | ((twice_rest == divisors) & _goes_outwards(rounding, is_negative, whole))
    return narrowed((whole + grows.astype(np.int64)) * np.where(is_negative, -1, 1))


def _goes_outwards(rounding: str, is_negative: np.ndarray, whole: np.ndarray) -> np.ndarray | bool:
    if rounding == decimal.ROUND_HALF_EVEN:
        return whole % 2 == 1
    if rounding in (decimal.ROUND_CEILING, HALF_CEILING):
        return ~is_negative
    return is_negative if rounding == decimal.ROUND_FLOOR else rounding in (decimal.ROUND_UP, decimal.ROUND_HALF_UP)
