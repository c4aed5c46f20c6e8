"""Java's long, double and BigDecimal."""

import decimal
import math
import re
from decimal import Decimal
from fractions import Fraction

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.jdk.strings import java_trim

LONG_MIN, LONG_MAX = -(2**63), 2**63 - 1
INT_MIN, INT_MAX = -(2**31), 2**31 - 1
# A BigNumber that would take more digits than this to write out is refused.
MOST_DIGITS = 100_000
# Python's rounding modes, in the order of Java's numbers for them.
ROUNDING_MODES = (
    decimal.ROUND_UP,
    decimal.ROUND_DOWN,
    decimal.ROUND_CEILING,
    decimal.ROUND_FLOOR,
    decimal.ROUND_HALF_UP,
    decimal.ROUND_HALF_DOWN,
    decimal.ROUND_HALF_EVEN,
)
HALF_CEILING = "ROUND_HALF_CEILING"  # Kettle's own: halves go up
UNNECESSARY = "ROUND_UNNECESSARY"

_EXACT = decimal.Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)
_DOUBLE = re.compile(r"([+-]?(?:NaN|Infinity))|([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)[fFdD]?", re.ASCII)
_HEX_DOUBLE = re.compile(r"([+-]?0x(?:[\da-f]+(?:\.[\da-f]*)?|\.[\da-f]+)p[+-]?\d+)[fd]?", re.ASCII | re.IGNORECASE)


def wrap_long(number: int) -> int:
    return (number - LONG_MIN) % 2**64 + LONG_MIN


def wrap_int(number: int) -> int:
    return (number - INT_MIN) % 2**32 + INT_MIN


def to_long(number: float) -> int:
    """The cast `(long) number`."""
    return 0 if math.isnan(number) else int(max(LONG_MIN, min(LONG_MAX, number)))


def to_int(number: float) -> int:
    return max(INT_MIN, min(INT_MAX, to_long(number)))


def java_round(number: float) -> int:
    """`Math.round`: halves go up."""
    if not abs(number) < 2**52:
        return to_long(number)
    below = math.floor(number)
    return below + (number >= below + 0.5)


def divide_longs(left: int, right: int) -> int:
    if right == 0:
        raise RowError("division by zero")
    quotient = abs(left) // abs(right)
    return wrap_long(quotient if (left < 0) == (right < 0) else -quotient)


def remainder_longs(left: int, right: int) -> int:
    return wrap_long(left - divide_longs(left, right) * right)


def divide_doubles(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def remainder_doubles(left: float, right: float) -> float:
    return math.nan if right == 0 or math.isinf(left) else math.fmod(left, right)


def parse_double(text: str) -> float:
    """`Double.parseDouble`."""
    trimmed = java_trim(text)
    if found := _DOUBLE.fullmatch(trimmed):
        return float(found[1] or found[2])
    if found := _HEX_DOUBLE.fullmatch(trimmed):
        try:
            return float.fromhex(found[1])
        except OverflowError:
            return -math.inf if trimmed.startswith("-") else math.inf
    raise RowError(f"{text!r} is not a number")


def parse_long(text: str, bits: int = 64) -> int:
    """`Long.parseLong`, or `Integer.parseInt` with 32 bits."""
    if re.fullmatch(r"[+-]?\d{1,4000}", text) and -(2 ** (bits - 1)) <= int(text) < 2 ** (bits - 1):
        return int(text)
    raise RowError(f"{text!r} is not a whole number of {bits} bits")


def double_to_string(number: float) -> str:
    """`Double.toString`."""
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"
    if number == 0:
        return repr(number)
    sign, (digits, point) = "-" * (number < 0), double_digits(abs(number))
    if 0 < point < 8:
        return f"{sign}{digits[:point].ljust(point, '0')}.{digits[point:] or 0}"
    if -3 < point <= 0:
        return f"{sign}0.{'0' * -point}{digits}"
    return f"{sign}{digits[0]}.{digits[1:] or 0}E{point - 1}"


def double_digits(number: float) -> tuple[str, int]:
    """Java's digits for a positive finite double, which is `0.digits` times ten to the second result.

    Up to Java 18 they are not always the fewest that identify it: 2e23 is 1.9999999999999998E23.
    """
    if number < 2**63 and number.is_integer():
        noise = 10 ** (len(str(2 ** max(int(number).bit_length() - 55, 0))) - 1)
        whole = str((int(number) + noise // 2) // noise * noise)
        return whole.rstrip("0"), len(whole)
    shortest = repr(number)
    if len(shortest) < 15 and number >= 1e-3 and "e" not in shortest:
        digits = shortest.replace(".", "").lstrip("0")
        return digits, len(digits) - len(shortest.partition(".")[2])
    return _generated_digits(number)


def _generated_digits(number: float) -> tuple[str, int]:
    """Steele and White's method, with Java's first guess at the exponent and its 64-bit overflow."""
    fraction, power = math.frexp(number)
    exponent = math.floor((2 * fraction - 1.5) * 0.289529654 + 0.176091259 + (power - 1) * 0.301029995663981)
    numerator, denominator = number.as_integer_ratio()
    odd_part = numerator // (numerator & -numerator)
    gap = Fraction(math.ulp(number)) / (4 if odd_part == 1 else 2)
    fives, twos = 5 ** max(-exponent, 0), (gap / Fraction(2) ** exponent)
    unit = 5 ** max(exponent, 0) * twos.denominator
    margin = fives * twos.numerator
    rest = int(Fraction(numerator, denominator) / gap) * margin
    fits_long = (rest // fives).bit_length() + fives.bit_length() - (fives == 1) < 64 and (10 * unit).bit_length() < 64
    value = count = 0
    while True:
        digit, rest = divmod(rest, unit)
        value, count, rest, margin = value * 10 + digit, count + 1, rest * 10, margin * 10
        if fits_long:
            margin = wrap_long(margin)
            low, high = rest < margin or margin <= 0, wrap_long(rest + margin) > 10 * unit or margin <= 0
        else:
            low, high = rest < margin, rest + margin >= 10 * unit
        needs_second_digit = count == 1 and not -3 <= exponent - (value == 0 and not high) < 8
        if (low or high) and not needs_second_digit:
            break
    if high and (not low or 2 * rest > 10 * unit or (2 * rest == 10 * unit and value % 2)):
        value += 1
    return str(value).rstrip("0"), exponent + 1 + len(str(value)) - count


def big_from_double(number: float) -> Decimal:
    """`BigDecimal.valueOf`."""
    if not math.isfinite(number):
        raise RowError(f"{double_to_string(number)} cannot be a BigNumber")
    return _unsigned_zero(Decimal(double_to_string(number)))


def big_to_long(number: Decimal) -> int:
    """`BigDecimal.longValue`: the low 64 bits of the whole part."""
    return 0 if scale(number) <= -64 else wrap_long(int(number))


def big_to_string(number: Decimal) -> str:
    """`BigDecimal.toString`."""
    return _EXACT.to_sci_string(_unsigned_zero(number))


def scale(number: Decimal) -> int:
    return -int(number.as_tuple().exponent)


def big_add(left: Decimal, right: Decimal) -> Decimal:
    return _unsigned_zero(_EXACT.add(_bounded(left), _bounded(right)))


def big_subtract(left: Decimal, right: Decimal) -> Decimal:
    return big_add(left, right.copy_negate())


def big_multiply(left: Decimal, right: Decimal) -> Decimal:
    return _unsigned_zero(_EXACT.multiply(_bounded(left), _bounded(right)))


def big_divide(left: Decimal, right: Decimal, precision: int = 0, rounding: str = decimal.ROUND_HALF_EVEN) -> Decimal:
    """Kettle's division: to `precision` digits if given; else exact, or to 34 digits if the quotient never ends."""
    if not right:
        raise RowError("division by zero")
    enough = len(_bounded(left).as_tuple().digits) + 4 * len(_bounded(right).as_tuple().digits)
    must_be_exact = not precision or rounding == UNNECESSARY
    context = decimal.Context(precision or enough, None if must_be_exact else rounding, traps=[])
    quotient = context.divide(left, right)
    if must_be_exact and context.flags[decimal.Inexact]:
        quotient = decimal.Context(34, decimal.ROUND_HALF_EVEN, traps=[]).divide(left, right)
    return _unsigned_zero(quotient)


def big_remainder(left: Decimal, right: Decimal) -> Decimal:
    if not right:
        raise RowError("division by zero")
    times = _EXACT.divide_int(_bounded(left), _bounded(right))
    # Java gives the whole quotient the scale nearest to the difference of the two scales.
    wanted = scale(left) - scale(right)
    times = set_scale(times, max(wanted, scale(_EXACT.normalize(times))) if times else wanted, UNNECESSARY)
    return big_subtract(left, big_multiply(times, right))


def set_scale(number: Decimal, places: int, rounding: str) -> Decimal:
    if rounding == HALF_CEILING:
        rounding = decimal.ROUND_HALF_UP if number >= 0 else decimal.ROUND_HALF_DOWN
    step = _bounded(Decimal((0, (1,), -places)))
    rounded = _bounded(number).quantize(step, decimal.ROUND_DOWN if rounding == UNNECESSARY else rounding, _EXACT)
    if rounding == UNNECESSARY and rounded != number:
        raise RowError(f"{number} needs rounding, which the rounding mode forbids")
    return _unsigned_zero(rounded)


def without_zero_fraction(number: Decimal) -> Decimal:
    """Kettle writes a product or quotient that is whole without a fraction."""
    whole = set_scale(number, 0, decimal.ROUND_DOWN)
    return whole if whole == number else number


def round_double(number: float, places: int, rounding: str) -> float:
    """Kettle's rounding, which goes by the digits that Java prints."""
    return float(set_scale(big_from_double(number), places, rounding)) if math.isfinite(number) else number


def _unsigned_zero(number: Decimal) -> Decimal:
    return number or number.copy_abs()


def _bounded(number: Decimal) -> Decimal:
    if abs(number.adjusted()) > MOST_DIGITS or scale(number) > MOST_DIGITS:
        raise UnsupportedError(f"a BigNumber of more than {MOST_DIGITS:,} digits is not supported")
    return number
