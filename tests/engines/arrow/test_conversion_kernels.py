"""Each kernel must give what its function's exact form gives."""

from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kettle_bridge.engines.arrow.evaluate import apply
from kettle_bridge.engines.arrow.exact import run_each
from kettle_bridge.engines.arrow.kernels import kernel_for
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.number_format import NumberFormat
from kettle_bridge.jdk.zone_columns import instants_of, wall_clock_of
from kettle_bridge.jdk.zones import zone_named
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.functions import conversion, mapping, predicates
from kettle_bridge.values.conversion import can_cast
from kettle_bridge.values.types import (
    BIGNUMBER,
    BOOLEAN,
    DATE,
    INTEGER,
    NUMBER,
    STRING,
    TIMESTAMP,
    to_column,
    to_values,
)
from tests.support.samples import NUMBER_TEXTS

ZONES = st.sampled_from(["UTC", "Europe/Berlin", "America/Sao_Paulo", "Pacific/Apia", "GMT+05:30"])
AROUND_CHANGES = st.builds(
    lambda change, steps: change + steps * 900_000,
    st.sampled_from([1_585_443_600_000, 1_603_587_600_000, 1_541_300_400_000, 1_325_239_200_000, -2_208_988_800_000]),
    st.integers(-12, 12),
)
INSTANTS = st.integers(-(10**14), 3 * 10**14) | st.integers(0, 2 * 10**12) | AROUND_CHANGES
DECIMALS = st.builds(
    lambda digits, places: Decimal(digits).scaleb(-places), st.integers(-(10**17), 10**17), st.integers(0, 12)
)
VALUES = {
    NUMBER: st.floats() | DECIMALS.map(float) | st.integers(-9999, 9999).map(lambda number: number / 200),
    INTEGER: st.integers(-(2**63), 2**63 - 1),
    BIGNUMBER: DECIMALS,
    BOOLEAN: st.booleans(),
    DATE: INSTANTS,
    TIMESTAMP: st.builds(lambda instant, rest: instant * 1000 + rest, INSTANTS, st.integers(0, 999)),
    STRING: st.text("ab \t\xa0\u2003é", max_size=3),
}
NUMBER_FORMATS = [
    *map(NumberFormat, ["#", "0.00", "#.##", "#.", ".00", "000", "#,###", "#,##0.00", " 00.0;-00.0", "$#,#0.#;(#)"]),
    NumberFormat("####0.0#########;-####0.0#########"),
    NumberFormat("#,##0.###", "fr_FR"),
    NumberFormat("#,##0.0", decimal=",", grouping="."),
    NumberFormat("#,##0.0", decimal=","),
]
DATE_MASKS = [
    *("ddMMMyyyy hh:mm a", "MMMM d, yyyy", "yyyy-MM-dd'T'HH:mmXXX", "yyyy HHZ", "h X", "MMM"),
    "dd/MM/yyyy",
    "yyyyMMddHHmmss",
    "yyyy/MM/dd HH:mm:ss.SSS",
    "M/d/yy H:m",
    "yyMMdd",
    "HH'h'mm",
    "yyyy年M月",
    "Hmm",
]


def columns_of(values):
    return st.lists(st.none() | values, min_size=1, max_size=40)


def assert_exact(function, kind, values, /, **options):
    assert kernel_for(function)
    call, column = (
        function(Column(kind), **options),
        to_column([*values, *values], kind)[len(values) :],
    )  # a slice, as most batches are
    fast, exact = apply(call, [column], len(column)), run_each(call, [column], len(column))
    assert list(map(repr, to_values(fast.values, call.type))) == list(map(repr, to_values(exact.values, call.type)))
    assert fast.errors == exact.errors


@st.composite
def damaged(draw, texts):
    text = draw(texts)
    at = draw(st.integers(0, 3 * len(text)))
    return text[:at] + draw(st.sampled_from(["", *"0139 ,.-E"])) + text[at + 1 :] if at < len(text) else text


@pytest.mark.parametrize("kind", [NUMBER, INTEGER])
@given(data=st.data())
def test_writing_numbers(kind, data):
    values = data.draw(columns_of(VALUES[kind]))
    assert_exact(conversion.java_string, kind, values)
    for format in [*NUMBER_FORMATS, NumberFormat("#,##0.00", most_fractions=50)]:
        assert_exact(conversion.format_number, kind, values, format=format)


@given(st.sampled_from(NUMBER_FORMATS), st.booleans(), st.data())
def test_reading_numbers(format, lenient, data):
    texts = NUMBER_TEXTS + data.draw(columns_of(damaged(DECIMALS.map(format.format))))
    texts = [text for text in texts if "E" not in (text or "")[:-3]]
    for function in (conversion.parse_number, conversion.parse_integer, conversion.parse_bignumber):
        assert_exact(function, STRING, texts, format=format, lenient=lenient)
    assert_exact(conversion.parse_bignumber, STRING, texts, format=format, lenient=lenient, as_double=True)


@given(ZONES, columns_of(VALUES[TIMESTAMP]))
def test_writing_dates(zone, values):
    for mask in (*DATE_MASKS, "EEE EEEE MMM MMMM LLL a u k K h yyyyy", "ss.SSSSSS 'x'", "SSSSSSSSS"):
        format = DateFormat(mask, "ru_RU", zone)
        assert_exact(conversion.format_timestamp, TIMESTAMP, values, format=format)
        assert_exact(conversion.format_date, DATE, [value and value // 1000 for value in values], format=format)


@pytest.mark.parametrize("mask", DATE_MASKS)
@given(zone=ZONES, lenient=st.booleans(), data=st.data())
def test_reading_dates(mask, zone, lenient, data):
    written = st.builds(
        str.__add__, INSTANTS.map(DateFormat(mask, timezone=zone).format), st.sampled_from(["", "", " 1", ".0"])
    )
    texts = data.draw(columns_of(damaged(written).filter(lambda text: "E" not in text)))
    assert_exact(conversion.parse_date, STRING, texts, format=DateFormat(mask, timezone=zone, lenient=lenient))


@given(ZONES, st.sampled_from(["", ".5", ".123456", ".123456000"]), columns_of(INSTANTS))
def test_reading_timestamps(zone, fraction, instants):
    texts = [(instant and DateFormat("yyyy-MM-dd HH:mm:ss").format(instant) + fraction) or None for instant in instants]
    assert_exact(conversion.parse_timestamp, STRING, [*texts, "", "x"], format=DateFormat("dd/MM/yyyy", timezone=zone))


@pytest.mark.parametrize("source", [kind for kind in VALUES if kind is not STRING])
@given(data=st.data())
def test_casts(source, data):
    values = data.draw(columns_of(VALUES[source]))
    for target in (DATE,) if source is TIMESTAMP else (INTEGER, NUMBER, BIGNUMBER, BOOLEAN, DATE):
        if source is not target and can_cast(source, target) and (source, target) != (NUMBER, BIGNUMBER):
            assert_exact(conversion.cast, source, values, source=source, target=target)
    if source is DATE:
        assert_exact(conversion.cast, DATE, values, source=DATE, target=TIMESTAMP)


@given(columns_of(VALUES[STRING]), st.dictionaries(VALUES[STRING], st.none() | VALUES[STRING]))
def test_tests_and_tables_of_text(texts, entries):
    for function in (conversion.is_empty, conversion.empty_to_null, conversion.blank_to_null):
        assert_exact(function, STRING, texts)
    assert_exact(predicates.is_in, STRING, texts, values=tuple(entries))
    assert_exact(mapping.map_text, STRING, texts, table=mapping.TextTable(tuple(entries.items())), default="other")


@given(ZONES, columns_of(INSTANTS))
def test_columns_change_zone_as_single_values_do(name, values):
    column, zone = pa.array(values, pa.timestamp("ms")), zone_named(name)
    walls, instants = (to_values(shift(column, name), DATE) for shift in (wall_clock_of, instants_of))
    assert walls == [None if value is None else value + zone.offset(value) for value in values]
    assert instants == [None if value is None else value - zone.offset_at_wall_clock(value) for value in values]
