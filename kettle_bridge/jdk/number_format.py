"""Java's DecimalFormat."""

import math
import re
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from kettle_bridge.errors import UnsupportedError
from kettle_bridge.jdk.locales import locale_named
from kettle_bridge.jdk.number_mask import MARK, NumberMask, read_number_mask
from kettle_bridge.jdk.numbers import double_digits

GENERAL_MASK = "#,##0.###"
INFINITY = "∞"
_MOST_DIGITS = 100_000
# Java reads one UTF-16 unit at a time, so it knows no digit past U+FFFF.
DIGIT = r"[^\D\U00010000-\U0010ffff]"


class Digits(NamedTuple):
    """The value 0.digits × 10^point, with no zero at either end."""

    digits: str
    point: int


@dataclass(frozen=True)
class NumberFormat:
    """A symbol that is None is the locale's. Using a malformed mask raises `MalformedMaskError`."""

    mask: str = GENERAL_MASK
    locale: str = "en_US"
    decimal: str | None = None
    grouping: str | None = None
    currency: str | None = None
    most_fractions: int | None = None  # in place of the mask's

    def __repr__(self) -> str:
        return repr(self.mask)

    @cached_property
    def layout(self) -> NumberMask:
        layout, most = read_number_mask(self.mask), self.most_fractions
        if most is None:
            return layout
        return replace(layout, most_fractions=most, least_fractions=min(most, layout.least_fractions))

    @cached_property
    def point(self) -> str:
        """A currency mask ignores the chosen separators."""
        return (not self.layout.is_currency and self.decimal) or locale_named(self.locale).decimal

    @cached_property
    def separator(self) -> str:
        return (not self.layout.is_currency and self.grouping) or locale_named(self.locale).grouping

    @cached_property
    def affixes(self) -> tuple[tuple[str, str], ...]:
        """Prefix and suffix of a positive number, then of a negative one."""
        locale = locale_named(self.locale)
        symbols = {"-": "-", "¤": self.currency or locale.currency, "C": locale.currency_code}

        def spelt(affix: str) -> str:
            return re.sub(f"{MARK}(.)", lambda marked: symbols[marked[1]], affix)

        return tuple((spelt(prefix), spelt(suffix)) for prefix, suffix in (self.layout.positive, self.layout.negative))

    def format(self, value: int | float | Decimal) -> str:
        layout = self.layout
        if isinstance(value, float):
            if math.isnan(value):
                return locale_named(self.locale).not_a_number
            negative, size = math.copysign(1, value) < 0, abs(value) * layout.multiplier
            body = INFINITY if math.isinf(size) else self._written(self._double_digits(size))
        else:
            negative = value < 0
            body = self._written(self._rounded(_digits_of(Decimal(value), layout.multiplier), tie=0))
        prefix, suffix = self.affixes[negative]
        return prefix + body + suffix

    def parse(self, text: str, big: bool = False) -> tuple[int | float | Decimal | None, int]:
        """The number that the text begins with, and where it ends; (None, 0) if there is none.

        It is a Decimal if `big`; otherwise an int where a Java long holds it exactly, else a float.
        """
        not_a_number = locale_named(self.locale).not_a_number
        if text.startswith(not_a_number):
            return math.nan, len(not_a_number)
        signs = _longest(text, 0, {sign: self.affixes[sign][0] for sign in (False, True)})
        match = signs and self._body.match(text, len(self.affixes[signs[0]][0]))
        if not match:
            return None, 0
        integers, fractions = match["integers"] or "", match["fractions"] or ""
        digits = "".join(re.findall(DIGIT, integers)) + fractions
        power = Decimal(match["exponent"] or 0)
        exponent, end = (int(power), match.end()) if -(2**63) <= power < 2**63 else (0, match.start("exponent") - 1)
        if integers and not fractions and not integers[-1].isdecimal():
            end = match.end("integers") - 1
        signs = _longest(text, end, {sign: self.affixes[sign][1] for sign in signs})
        if len(signs) != 1 or not (digits or match["infinity"]):
            return None, 0
        negative = signs[0]
        end += len(self.affixes[negative][1])
        if match["infinity"]:
            return -math.inf if negative else math.inf, end
        if abs(exponent) > (_MOST_DIGITS if big else 2**30):
            raise UnsupportedError(f"a number with the exponent {exponent} is not supported", "huge exponent")
        value = Decimal(f"{digits}E{exponent - len(fractions)}")
        return (self._big if big else self._small)(value, negative), end

    @cached_property
    def _body(self) -> re.Pattern[str]:
        groups = self.layout.group_size and self.separator != self.point
        integer = f"{DIGIT}|{re.escape(self.separator)}" if groups else DIGIT
        return re.compile(
            f"(?P<infinity>{INFINITY})|(?P<integers>(?:{integer})*)(?:{re.escape(self.point)}(?P<fractions>{DIGIT}*))?"
            f"(?:E(?P<exponent>-?{DIGIT}+))?"
        )

    def _small(self, value: Decimal, negative: bool) -> int | float:
        multiplier, sign = self.layout.multiplier, -1 if negative else 1
        if not value:
            return -0.0 if negative else 0
        if 0 <= value.adjusted() < 19 and value == int(value) and -(2**63) <= sign * int(value) < 2**63:
            whole = sign * int(value)
            return whole // multiplier if whole % multiplier == 0 else float(whole) / multiplier
        return sign * float(value) / multiplier

    def _big(self, value: Decimal, negative: bool) -> Decimal:
        """Dividing by the multiplier keeps the scale where it can."""
        _, digits, exponent = value.as_tuple()
        assert isinstance(exponent, int)
        for _ in range(len(str(self.layout.multiplier)) - 1 if value else 0):
            digits, exponent = (digits[:-1], exponent) if digits[-1] == 0 else (digits, exponent - 1)
        return Decimal((negative and bool(value), digits, exponent))

    def _double_digits(self, size: float) -> Digits:
        """Java rounds the digits that it would print, and settles a final 5 by the binary value."""
        if not size:
            return Digits("", 0)
        text, point = double_digits(size)
        digits = Digits(text.rstrip("0"), point)
        if size.is_integer() and size < 2**63:
            tie = 1
        elif digits.digits == "5" and size < 0.001 and not self.layout.exponent_digits:
            tie = -1
        else:
            tie = int(Decimal(size).compare(Decimal(f"0.{text}E{point}")))
        return self._rounded(digits, tie)

    def _rounded(self, number: Digits, tie: int) -> Digits:
        """A half goes up if `tie` is positive, down if negative, and otherwise to even."""
        layout, (digits, point) = self.layout, number
        kept = layout.most_fractions + (layout.most_integers if layout.exponent_digits else point)
        if kept >= len(digits) or (layout.exponent_digits and not kept):
            return number
        if kept < 0:
            return Digits("", 0)
        head, tail = digits[:kept], digits[kept:]
        if tail > "5" or (tail == "5" and (tie > 0 or (tie == 0 and head.endswith(tuple("13579"))))):
            head = head.rstrip("9")
            return Digits(head[:-1] + str(int(head[-1]) + 1), point) if head else Digits("1", point + 1)
        head = head.rstrip("0")
        return Digits(head, point if head else 0)

    def _written(self, number: Digits) -> str:
        layout, (digits, point) = self.layout, number
        if layout.exponent_digits:
            return self._scientific(number)
        if abs(point) > _MOST_DIGITS:
            raise UnsupportedError(f"writing a number of more than {_MOST_DIGITS} digits is not supported")
        integers = digits[: max(point, 0)].ljust(point, "0").rjust(layout.least_integers, "0")
        fractions = ("0" * -point + digits[max(point, 0) :]).ljust(layout.least_fractions, "0")
        if size := layout.group_size:
            ends = range(len(integers), 0, -size)
            integers = self.separator.join(integers[max(end - size, 0) : end] for end in reversed(ends))
        if not integers and not fractions:
            integers = "0"
        return integers + (self.point + fractions if fractions or layout.always_shows_point else "")

    def _scientific(self, number: Digits) -> str:
        layout, (digits, point) = self.layout, number
        least = layout.least_integers
        if layout.most_integers > max(1, least):
            # Engineering notation: the exponent is a multiple of the number of integer places.
            exponent, least = (point - 1) // layout.most_integers * layout.most_integers, 1
        else:
            exponent = point - least
        integers = point - exponent if digits else least
        shown = digits.ljust(max(layout.least_integers + layout.least_fractions, integers), "0")
        has_point = len(shown) > integers or layout.always_shows_point
        mantissa = shown[:integers] + (self.point if has_point else "") + shown[integers:]
        exponent = exponent if digits else 0
        return f"{mantissa}E{'-' if exponent < 0 else ''}{abs(exponent):0{layout.exponent_digits}}"


def _digits_of(value: Decimal, multiplier: int = 1) -> Digits:
    digits = "".join(map(str, value.as_tuple().digits)).rstrip("0")
    return Digits(digits, value.adjusted() + len(str(multiplier)) if digits else 0)


def _longest(text: str, start: int, affixes: dict[bool, str]) -> list[bool]:
    """The signs whose affix is the longest that the text has at `start`."""
    found = {sign: len(affix) for sign, affix in affixes.items() if text.startswith(affix, start)}
    return [sign for sign, size in found.items() if size == max(found.values())]
