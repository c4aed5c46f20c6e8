"""Each kernel for text, patterns, arithmetic and dates gives what its function's exact form gives."""

import decimal
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kettle_bridge.engines.arrow.batch import as_array
from kettle_bridge.engines.arrow.evaluate import apply
from kettle_bridge.engines.arrow.exact import run_each
from kettle_bridge.engines.arrow.kernel import DECIMAL_KERNELS
from kettle_bridge.engines.arrow.kernels import kernel_for
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.number_format import NumberFormat
from kettle_bridge.jdk.numbers import HALF_CEILING, ROUNDING_MODES
from kettle_bridge.plan.expressions import Column, Literal
from kettle_bridge.plan.functions import (
    arithmetic,
    choice,
    conversion,
    dates,
    digests,
    formula,
    java,
    javascript,
    ordering,
    regex,
    text,
    xml_rows,
)
from kettle_bridge.values.types import BIGNUMBER, BINARY, DATE, INTEGER, NUMBER, STRING, to_column, to_values

ROWS = 20
TEXT, WHOLE, REAL, DAY = (Column(kind) for kind in (STRING, INTEGER, NUMBER, DATE))
INDEX, SPACE = Column(INTEGER), Literal(" ", STRING)
BIG, COUNT, SMALL, BYTES, NEAR, DIGITS = map(Column, (BIGNUMBER, BIGNUMBER, INTEGER, BINARY, DATE, STRING))
MODERN = Column(DATE)
PLAIN = 'aabAB 019_,.<&"\\\t\n\r\v\x00\x1f'
VALUES = {
    TEXT: [
        st.text(alphabet, max_size=7) for alphabet in (PLAIN, "ab éÉÅяЯσ\x85", PLAIN + "éÉßÿµİıΣǅ\u0301\xa0\u2003٣ﬁ😀")
    ],
    WHOLE: [st.integers(-400, 400), st.sampled_from([0, -1, -(2**63), 2**63 - 1]) | st.integers(-(2**63), 2**63 - 1)],
    REAL: [
        st.floats(),
        st.floats(-1e10, 1e10),
        st.integers(1, 2**53).map(lambda number: number / 2**50),
        st.integers(-99_999, 99_999).map(lambda number: number / 1000),
    ],
    DAY: [st.integers(1_500_000_000_000, 1_600_000_000_000), st.integers(-(10**14), 10**15)],
    BIG: [
        st.builds(lambda whole, scale: Decimal(f"{whole}E{-scale}"), st.integers(-size, size), st.integers(low, high))
        for size, low, high in ((25, 0, 2), (10**7, -2, 9), (2**63, 0, 20), (10**45, 30, 44))
    ],
    MODERN: [st.integers(-3 * 10**12, 4 * 10**12)],
    COUNT: [st.integers(0, 80).map(lambda number: Decimal(number) / 10)],
    SMALL: [st.integers(-2, 7)],
    BYTES: [st.binary(max_size=5)],
    # Half hours around midnight, when Sao Paulo's clocks changed.
    NEAR: [
        st.builds(
            lambda days, halves: 1_508_036_400_000 + days * 86_400_000 + halves * 1_800_000,
            st.integers(-300, 130),
            st.integers(-4, 4),
        )
    ],
    DIGITS: [st.text("0123456789.-", max_size=4), st.floats().map(repr), st.integers().map(str)],
    INDEX: [st.integers(0, 1)],
}
PATTERNS = (
    r"[^0-9] \s+ a*? \w+ \b[ab] a\B ^. .$ (?m).$ (?s).{2} (?i)a|é \p{L}\p{Punct} "
    r"(a|ab)(.) (.)(.*) (a)?b (a)|(.*)b (é+|b)?(.*) (b+)|(a)(.*) \Z"
).split()
ZONE = {"timezone": "America/Sao_Paulo"}
CALLS = [
    *(text.trim(TEXT, side=side) for side in ("left", "right", "both")),
    *(function(TEXT) for function in (text.upper, text.lower, text.length, text.digits_only, text.remove_digits)),
    *(text.concat(*parts) for parts in ((TEXT, SPACE, TEXT), (SPACE, TEXT), (TEXT, Literal(None, STRING), TEXT))),
    *(
        text.substring(TEXT, start=start, end=end)
        for start, end in ((0, 0), (1, 3), (-2, None), (-5, -2), (2, -1), (4, 2))
    ),
    *(text.pad(TEXT, side=side, filler="0", size=5) for side in ("left", "right")),
    text.contains(TEXT, part="a"),
    text.replace(TEXT, old="a", new="é"),
    *(text.split(TEXT, delimiter=delimiter, keep_trailing=keep) for delimiter in ("a", "aa") for keep in (True, False)),
    *(function(TEXT, pattern=each) for each in PATTERNS for function in (regex.matches, regex.contains_match)),
    *(regex.match_groups(TEXT, pattern=each) for each in PATTERNS if each.startswith("(") and each[1] != "?"),
    *(regex.replace_matches(TEXT, pattern=each, replacement=by) for each in PATTERNS for by in ("", r"\\$0é")),
    *(
        function(each, each)
        for function in (arithmetic.add, arithmetic.subtract, arithmetic.multiply)
        for each in (WHOLE, REAL)
    ),
    *(function(WHOLE, WHOLE) for function in (arithmetic.divide_integers, arithmetic.remainder_of_integers)),
    arithmetic.divide_numbers(REAL, REAL),
    arithmetic.divide_numbers(REAL, Literal(-0.0, NUMBER)),
    arithmetic.absolute(WHOLE),
    *(
        getattr(arithmetic, name)(REAL)
        for name in ("absolute", "square_root", "ceiling", "floor", "not_negative", "truncate")
    ),
    *(
        arithmetic.round_to(REAL, Literal(places, INTEGER), rounding=rounding)
        for places in (0, 2)
        for rounding in (HALF_CEILING, decimal.ROUND_HALF_EVEN)
    ),
    *(
        dates.date_part(DAY, part=part, **ZONE)
        for part in ("year", "quarter", "month", "day", "day_of_year", "day_of_week", "hour", "minute", "second")
    ),
    dates.add_time(DAY, WHOLE, milliseconds=60_000),
    dates.add_days(DAY, WHOLE, **ZONE),
    dates.clock_difference(DAY, DAY, milliseconds=3_600_000, **ZONE),
    *(
        function(BIG, BIG)
        for function in (
            arithmetic.add,
            arithmetic.subtract,
            arithmetic.multiply,
            java.order_of,
            ordering.compare_bignumbers,
            formula.divide,
            formula.modulo,
        )
    ),
    *(
        function(BIG)
        for function in (
            arithmetic.absolute,
            arithmetic.drop_zero_fraction,
            formula.whole_part,
            formula.result_number,
            text.bignumber_text,
            ordering.bignumber_key,
            ordering.scaled_key,
        )
    ),
    *(
        arithmetic.round_to(each, SMALL, rounding=mode)
        for each in (BIG, REAL)
        for mode in (*ROUNDING_MODES, HALF_CEILING)
    ),
    *(
        arithmetic.round_by_mode(each, Literal(1, INTEGER), Literal(mode, INTEGER))
        for each in (REAL, WHOLE)
        for mode in (-1, 0, 4, 7)
    ),
    *(arithmetic.divide_bignumbers(BIG, BIG, precision=digits, rounding=decimal.ROUND_HALF_UP) for digits in (0, 5)),
    java.divide_to_scale(BIG, BIG, Literal(3, INTEGER), Literal(6, INTEGER)),
    *(java.extreme(each, each, greatest=greatest) for each in (BIG, REAL, SMALL) for greatest in (True, False)),
    *(
        function(REAL)
        for function in (
            arithmetic.printed_bignumber,
            java.truncate_to_int,
            java.round_half_even,
            conversion.java_string,
        )
    ),
    arithmetic.remainder_of_numbers(REAL, REAL),
    *(conversion.cast(BIG, source=BIGNUMBER, target=kind) for kind in (NUMBER, INTEGER)),
    *(conversion.cast(each, source=each.type, target=BIGNUMBER) for each in (REAL, WHOLE)),
    *(
        conversion.format_number(each, format=NumberFormat(mask))
        for each in (BIG, REAL)
        for mask in ("#", "#,##0.00", "0.0" + "#" * 15)
    ),
    *(function(each, **ZONE) for each in (DAY, NEAR) for function in (dates.start_of_day, dates.iso_year)),
    *(function(each, WHOLE, **ZONE) for each in (DAY, NEAR) for function in (dates.add_days, dates.add_months)),
    *(
        dates.week_of_year(NEAR, first_weekday=day, days_in_first_week=days, **ZONE)
        for day, days in ((1, 1), (2, 4), (7, 1))
    ),
    *(dates.working_days(NEAR, NEAR, timezone=zone) for zone in ("UTC", "America/Sao_Paulo")),
    *(function(NEAR, **ZONE) for function in (formula.day_of, formula.serial_of)),
    *(formula.clock_part(each, part=part, **ZONE) for each in (NEAR, MODERN) for part in ("hour", "minute", "second")),
    *(conversion.format_date(each, format=DateFormat("d z zzzz Z XXX", **ZONE)) for each in (DAY, NEAR)),
    formula.day_numbered(COUNT, **ZONE),
    *(function(TEXT) for function in (text.init_cap, formula.squeeze)),
    text.trim_spaces(TEXT, side="both"),
    text.split_enclosed(TEXT, delimiter="a", enclosure="b", remove_enclosure=True),
    *(regex.split_at_matches(TEXT, pattern=each) for each in ("a", *PATTERNS)),
    *(java.split_by_pattern(TEXT, Literal(each, STRING)) for each in ("a", "[ab]+", "(")),
    *(
        java.replace_pattern(TEXT, Literal("(a)|b", STRING), Literal(by, STRING), first_only=False)
        for by in ("$1x", "$")
    ),
    *(
        function(TEXT, Literal(part, STRING))
        for function in (java.index_of, java.last_index_of)
        for part in ("a", "ab", "", "é")
    ),
    *(function(TEXT, SPACE, Literal("é", STRING)) for function in (java.replace_text, formula.substitute)),
    java.same_ignoring_case(TEXT, TEXT),
    java.cut(TEXT, SMALL, keep_whole=False),
    java.cut(TEXT, INDEX, SMALL, keep_whole=False),
    formula.middle(TEXT, COUNT, COUNT, keep_whole=False),
    formula.rightmost(TEXT, COUNT, keep_whole=False),
    formula.position(SPACE, TEXT, wildcards=False),
    formula.number_in(DIGITS, locale="en_US", timezone="UTC"),
    java.parse_double(DIGITS),
    *(java.parse_long(DIGITS, bits=bits) for bits in (32, 64)),
    digests.checksum(TEXT, BYTES, algorithm="crc32", separator="é"),
    digests.digest(TEXT, BYTES, algorithm="md5", separator=""),
    digests.hexadecimal(BYTES),
    *(
        xml_rows.xml_element(
            TEXT,
            TEXT,
            TEXT,
            root="r",
            places=(xml_rows.Place("z", True), xml_rows.Place("a"), xml_rows.Place("b", is_attribute)),
            last_character=last,
        )
        for is_attribute, last in ((True, "\xff"), (False, "\U0010ffff"))
    ),
    javascript.number_text(REAL),
    javascript.units_between(TEXT, INDEX, INDEX),
    javascript.replace_first(TEXT, old="a", new="é"),
    javascript.leading_number(DIGITS, format=NumberFormat("#,##0.###")),
    choice.pick(INDEX, TEXT, SPACE),
]


def column_for(argument, data):
    """A slice, as most batches are."""
    if isinstance(argument, Literal):
        return to_column([argument.value], argument.type)[0]
    values = data.draw(st.lists(data.draw(st.sampled_from(VALUES[argument])), min_size=ROWS + 1, max_size=ROWS + 1))
    if argument is not INDEX:
        values[data.draw(st.integers(0, ROWS))] = None
    return to_column(values, argument.type)[1:]


def plain(outcome, kind):
    failed = [False] * ROWS if outcome.errors is None else outcome.errors.is_valid().to_pylist()
    return list(map(repr, to_values(as_array(outcome.values, ROWS), kind))), failed


@pytest.mark.parametrize("function", dict.fromkeys(call.function for call in CALLS), ids=repr)
@settings(max_examples=12)
@given(st.data())
def test_a_kernel_equals_its_exact_form(function, data):
    assert kernel_for(function) or function in DECIMAL_KERNELS
    columns = {}
    for call in (call for call in CALLS if call.function is function):
        for place in enumerate(call.arguments):
            if place not in columns:
                columns[place] = column_for(place[1], data)
        arguments = [columns[place] for place in enumerate(call.arguments)]
        assert plain(apply(call, arguments, ROWS), call.type) == plain(run_each(call, arguments, ROWS), call.type), call
