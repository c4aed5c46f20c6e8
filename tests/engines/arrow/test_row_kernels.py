"""Each kernel for text, patterns, arithmetic and dates gives what its function's exact form gives."""

import decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kettle_bridge.engines.arrow.batch import as_array
from kettle_bridge.engines.arrow.evaluate import apply
from kettle_bridge.engines.arrow.exact import run_each
from kettle_bridge.engines.arrow.kernels import kernel_for
from kettle_bridge.jdk.numbers import HALF_CEILING
from kettle_bridge.plan.expressions import Column, Literal
from kettle_bridge.plan.functions import arithmetic, choice, dates, regex, text
from kettle_bridge.values.types import DATE, INTEGER, NUMBER, STRING, to_column, to_values

ROWS = 20
TEXT, WHOLE, REAL, DAY = (Column(kind) for kind in (STRING, INTEGER, NUMBER, DATE))
INDEX, SPACE = Column(INTEGER), Literal(" ", STRING)
PLAIN = "aabAB 019_,.\\\t\n\r\v\x00\x1f"
VALUES = {
    TEXT: [st.text(alphabet, max_size=7) for alphabet in (PLAIN, PLAIN + "éÉßÿµİıΣǅ\u0301\xa0\u2003٣ﬁ😀")],
    WHOLE: [st.integers(-400, 400), st.sampled_from([0, -1, -(2**63), 2**63 - 1]) | st.integers(-(2**63), 2**63 - 1)],
    REAL: [st.floats(), st.integers(-99_999, 99_999).map(lambda number: number / 1000)],
    DAY: [st.integers(1_500_000_000_000, 1_600_000_000_000), st.integers(-(10**14), 10**15)],
    INDEX: [st.integers(0, 1)],
}
PATTERNS = (
    r"[^0-9] \s+ a*? \w+ \b[ab] a\B ^. .$ (?m).$ (?s).{2} (?i)a|é \p{L}\p{Punct} (a|ab)(.) (.)(.*) (a)?b \Z".split()
)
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
    assert kernel_for(function)
    columns = {}
    for call in (call for call in CALLS if call.function is function):
        for place in enumerate(call.arguments):
            if place not in columns:
                columns[place] = column_for(place[1], data)
        arguments = [columns[place] for place in enumerate(call.arguments)]
        assert plain(apply(call, arguments, ROWS), call.type) == plain(run_each(call, arguments, ROWS), call.type), call
