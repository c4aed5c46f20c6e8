"""Every SQL translation against its function's exact form, on awkward values, with ANSI mode on and off."""

import math
import random
import re
from itertools import product

import pyarrow as pa
import pytest

from kettle_bridge.engines.arrow.exact import run_each
from kettle_bridge.engines.spark import host_conversions, translations
from kettle_bridge.engines.spark.compiler import Compiler
from kettle_bridge.engines.spark.context import BuildContext
from kettle_bridge.engines.spark.operators import compiled
from kettle_bridge.engines.spark.rows import Rows
from kettle_bridge.engines.spark.schemas import Layout, arrow_type, held_as
from kettle_bridge.engines.spark.segments import Block
from kettle_bridge.errors import Origin
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.number_format import NumberFormat
from kettle_bridge.plan.expressions import Column, Literal
from kettle_bridge.plan.functions import (
    arithmetic,
    choice,
    conversion,
    counting,
    dates,
    java,
    javascript,
    logic,
    mapping,
    messages,
    ordering,
    predicates,
    regex,
    text,
)
from kettle_bridge.plan.operators import Compute, Source
from kettle_bridge.values.types import BOOLEAN, DATE, INTEGER, NUMBER, STRING, TIMESTAMP, ListOf, to_column
from tests.engines.spark.support import frame_of, table_of

pytestmark = pytest.mark.spark

INTEGERS = [None, 0, 1, -1, 2, -7, 1000, -1234567, 2**31, 2**32 + 5, 2**53 + 1, 2**63 - 1, -(2**63), 3037000500]
NUMBERS = [None, 0.0, -0.0, 1.0, -1.5, 0.5, -0.5, 2.5, -0.7, 0.49999999999999994, 5e-324, -5e-324, 2.0**63, -1e300]
NUMBERS += [math.nan, math.inf, -math.inf, 2.0**52 + 1]
TEXTS = [None, "", " ", "a", "A", " a b ", "\t\u2003x\x1f\u00a0", "\x01y\n", "straße", "İıiI", "ǅŉﬁᾳ", "😀", "a😀?😀b"]
TEXTS += [
    "\uffff\U0010ffff\ue000",
    "ΟΔΟΣ ΣΑΣ.Σ α-Σ1 ΑΣΣ Σ",
    "a,b,,",
    ",,",
    "٣4５x",
    "yeſ",
    "TRUE",
    "1",
    "it's ${x} \\",
    "\0",
]
ZONES = ["UTC", "GMT+05:30", "Europe/Amsterdam", "America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia"]


def instants():
    generator = random.Random(1)
    changes = [1_603_587_600_000, 1_585_443_600_000, -12_219_292_800_000, -2_208_988_800_000, -62_135_769_600_000]
    changes += [253_402_300_800_000, 1_325_239_200_000, 0, 7_288_621_200_000]
    near = [change + step for change in changes for step in (-86_400_000, -1, 0, 3_600_000)]
    spread = [generator.randint(-(10**digits), 10**digits) for digits in (12, 13, 14, 18) for _ in range(40)]
    return [None, 2**63 - 1, -(2**63), *near, *spread]


def mutated(samples, pieces):
    """The samples, and many texts that are a few slips away from one."""
    generator, texts = random.Random(2), [None, "", *samples]
    for _ in range(600):
        sample = generator.choice(samples)
        for _ in range(generator.randint(1, 2)):
            at = generator.randint(0, len(sample))
            sample = sample[:at] + generator.choice(pieces) + sample[at + generator.randint(0, 2) :]
        texts.append(sample)
    return texts


def number_texts():
    samples = ["2,750.11", "-0", "12", "1.", ".5", "1,", ",1", "1E3", "-∞", "\ufffd", "9007199254740993.0", "1.234,5"]
    samples += ["9.007199254740993E15", "9223372036854775807", "-9223372036854775809", "900719925474099300E-2"]
    samples += ["9007199254740993.00000000000000000001", "1E400", "9007199254740993E2", "Infinity", "1d", "0x10"]
    texts = mutated(samples, ["", "", *"0019,.-+E e∞٣\n", "E-2", "𝟏"])
    # The exact form refuses a huge exponent.
    return [each for each in texts if not re.search(r"E-?\d{10}", each or "")]


def date_texts():
    samples = ["08/10/2019", "29/02/1900", "29/02/1500", "4/10/1582", "10/10/1582", "15/10/1582", "31/12/9999"]
    samples += ["1E1/ 2/\t2020x", "4294967297/1/1", "15E-1/01/12345678", "01/01/0000", "04/11/2018", "30/12/2011"]
    samples += [
        "2020/03/29 02:30:00.000",
        "2020/10/25 02:30:00.5",
        "2020/10/04 02:15:\ufffd.-0",
        "20200229",
        "2020 1 1",
    ]
    samples += ["2200/03/30 02:30:00.000", "1937/07/01 00:00:10.000", "1/1/300000000"]
    return mutated(samples, ["", "", *"00123/ -E.٣\n", "E0"])


def on_integers(a, b):
    binary = (arithmetic.add, arithmetic.subtract, arithmetic.multiply, arithmetic.divide_integers)
    binary += (arithmetic.remainder_of_integers, ordering.is_same, ordering.is_before, counting.average)
    binary += (logic.same_integer, logic.greater_integer, logic.coalesce, logic.make_list)
    yield from (function(a, b) for function in binary)
    yield from (function(a) for function in (arithmetic.absolute, logic.is_null, logic.is_not_null))
    yield from (conversion.cast(a, source=INTEGER, target=kind) for kind in (NUMBER, BOOLEAN, DATE))
    yield conversion.java_string(a)
    yield from (java.extreme(a, b, greatest=greatest) for greatest in (True, False))
    yield logic.has_turn(a, turn=1, turns=3)
    yield logic.fail(a, b, message="no: ", returns=STRING)
    yield arithmetic.multiply(a, Literal(-(2**63), INTEGER))
    yield choice.pick(Literal(1, INTEGER), a, b)
    for mask in ("####0;-####0", "#", "#,##0.00", "000", "#.00", "$#,###;(#)", "#.", " 0000;-0000"):
        yield conversion.format_number(a, format=NumberFormat(mask, "de_DE"))


def on_row_numbers(a):
    yield counting.round_of(a, turns=3)
    yield counting.counter_value(a, start=2**63 - 2, increment=1)
    yield counting.counter_value(a, start=-5, increment=-(2**62), period=4)


def on_numbers(a, b):
    binary = (arithmetic.add, arithmetic.subtract, arithmetic.multiply, arithmetic.divide_numbers)
    binary += (arithmetic.remainder_of_numbers, ordering.is_same, ordering.is_before)
    yield from (function(a, b) for function in binary)
    unary = (arithmetic.absolute, arithmetic.square_root, arithmetic.floor, arithmetic.ceiling, arithmetic.truncate)
    yield from (function(a) for function in unary)
    yield from (conversion.cast(a, source=NUMBER, target=kind) for kind in (INTEGER, BOOLEAN, DATE))
    for constant in (0.0, -0.0, math.nan, None):
        yield ordering.is_same(a, Literal(constant, NUMBER))
        yield ordering.is_before(Literal(constant, NUMBER), a)
    yield counting.average(a, Literal(3, INTEGER))
    yield from (java.compare_numbers(a, b, operator=operator) for operator in java.COMPARISONS)
    yield from (java.extreme(a, b, greatest=greatest) for greatest in (True, False))
    yield java.truncate_to_int(a)


def on_booleans(a, b):
    yield from (function(a, b) for function in (logic.all_of, logic.any_of, messages.count_true, ordering.is_before))
    yield logic.negate(a)
    yield conversion.format_boolean(a, true="Y", false="N")
    yield from (conversion.cast(a, source=BOOLEAN, target=kind) for kind in (INTEGER, NUMBER))


def on_two_texts(a, b):
    binary = (text.concat, ordering.is_same, ordering.is_before)
    yield from (each(a, b) for each in (*binary, predicates.contains, predicates.starts_with, predicates.ends_with))
    yield java.index_of(a, b)
    yield messages.fill_in(a, b, pieces=("<", "'", ">"))
    yield messages.join_present(a, b, separator="; ")


def on_text(a):
    unary = (text.upper, text.lower, text.length, text.digits_only, text.remove_digits, conversion.parse_boolean)
    unary += (ordering.text_key, ordering.caseless_key)
    yield from (each(a) for each in (*unary, conversion.is_empty, conversion.empty_to_null, conversion.blank_to_null))
    yield from (trim(a, side=side) for trim in (text.trim, text.trim_spaces) for side in ("left", "right", "both"))
    for start, end in ((0, 1), (1, 4), (2, 2**40), (3, 1)):
        yield javascript.units_between(a, Literal(start, INTEGER), Literal(end, INTEGER))
    yield from (javascript.replace_first(a, old=old, new="$1") for old in ("", ",", "😀"))
    for start, end in ((0, 2), (2, None), (-3, -1), (3, 1), (1, 4), (-50, 0)):
        yield text.substring(a, start=start, end=end)
    yield from (text.pad(a, side=side, filler="ab", size=5) for side in ("left", "right"))
    yield text.contains(a, part="${x} \\")
    yield text.replace(a, old="'", new="😀")
    yield from (text.split(a, delimiter=",", keep_trailing=keep) for keep in (True, False))
    yield logic.element(pieces := text.split(a, delimiter=", ", keep_trailing=True), index=1)
    yield logic.list_length(pieces)
    yield from (predicates.is_in(a, values=values) for values in ((), ("", "a")))
    for size in (1, 20):
        pairs = (("", None), ("a", "x"), *((str(number), "n") for number in range(size)))
        yield mapping.map_text(a, table=mapping.TextTable(pairs), default="other")
    for pattern, flags in (("a|A.*", ""), ("[^0-9]", "i"), ("${x}", "L"), (r"\s*", ""), ("STRA.E$", "iu"), (".", "s")):
        yield from (each(a, pattern=pattern, flags=flags) for each in (regex.matches, regex.contains_match))
        yield regex.replace_matches(a, pattern=pattern, replacement="" if flags == "i" else "<$0\\$>", flags=flags)
        yield regex.split_at_matches(a, pattern=pattern, flags=flags)


def on_number_texts(a):
    for format in (NumberFormat("#,##0.00"), NumberFormat("#"), NumberFormat("#,##0.###", "de_DE")):
        yield conversion.parse_number(a, format=format, lenient=False)
        yield conversion.parse_integer(a, format=format, lenient=False)


def on_date_texts(a):
    yield conversion.parse_date(a, format=DateFormat("yyyyMMdd"))
    for zone in ("UTC", "America/Sao_Paulo", "Pacific/Apia"):
        yield conversion.parse_date(a, format=DateFormat("dd/MM/yyyy", timezone=zone))
    for zone in ("GMT+05:30", "Europe/Amsterdam", "Australia/Lord_Howe"):
        yield conversion.parse_date(a, format=DateFormat("yyyy/MM/dd HH:mm:ss.SSS", timezone=zone))


def on_dates(a):
    for part in ("year", "quarter", "month", "day", "day_of_week", "hour", "minute", "second"):
        yield dates.date_part(a, part=part, timezone="UTC")
    for zone in ZONES:
        yield conversion.format_date(a, format=DateFormat("yyyy-MM-dd HH:mm:ss.SSS", timezone=zone))
    yield conversion.format_date(a, format=DateFormat("EEE d MMMM ''yy", "de_DE"))
    yield dates.add_time(a, Literal(2**32 - 3, INTEGER), milliseconds=3_600_000)
    yield from (conversion.cast(a, source=DATE, target=kind) for kind in (INTEGER, NUMBER))


def on_timestamps(a):
    yield conversion.cast(a, source=TIMESTAMP, target=DATE)
    yield ordering.is_before(a, Literal(-1, TIMESTAMP))


TABLES = {
    on_integers: (INTEGER, INTEGERS, INTEGERS),
    on_row_numbers: (INTEGER, [1, 2, 3, 4, 5, 2**40]),
    on_numbers: (NUMBER, NUMBERS, NUMBERS),
    on_booleans: (BOOLEAN, [None, True, False], [None, True, False]),
    on_two_texts: (STRING, TEXTS, TEXTS),
    on_text: (STRING, TEXTS),
    on_number_texts: (STRING, number_texts()),
    on_date_texts: (STRING, date_texts()),
    on_dates: (DATE, instants()),
    on_timestamps: (TIMESTAMP, [None, 0, -1, -1001, 1999, 253_402_300_799_999_999]),
}


def exactly(expression, columns, length):
    if isinstance(expression, Column):
        return columns[expression], None
    if isinstance(expression, Literal):
        return to_column([expression.value] * length, expression.type), None
    return run_each(expression, [exactly(argument, columns, length)[0] for argument in expression.arguments], length)


def in_spark(spark, columns, calls):
    """Each call's values and messages."""
    layout, origin = Layout([]), Origin("test.ktr", "step")
    table = {layout.name(column): array.cast(arrow_type(held_as(column.type))) for column, array in columns.items()}
    operators = [Source(origin, "INPUT", tuple(columns))]
    for call in calls:
        operators.append(Compute(origin, operators[-1], Column(call.type), call, Column(STRING)))
    wanted = frozenset(column for operator in operators[1:] for column in (operator.column, operator.problem))
    rows = Rows(BuildContext(spark, layout, streaming=False, secrets=()), frame_of(spark, table), tuple(columns))
    block = Block(operators[0], tuple(operators[1:]), operators[-1])
    query = Compiler(layout, dict.fromkeys(operators, wanted)).compile([block], wanted)
    result = table_of(compiled(rows, query).frame)
    return [(result[layout.name(each.column)], result[layout.name(each.problem)]) for each in operators[1:]]


@pytest.mark.parametrize("ansi", ["true", "false"])
@pytest.mark.parametrize("calls_on", TABLES, ids=lambda calls_on: calls_on.__name__)
def test_a_form_gives_the_exact_values_and_failures(spark, setting, calls_on, ansi):
    kind, *choices = TABLES[calls_on]
    rows = list(product(*choices))
    columns = {Column(kind): to_column(values, kind) for values in zip(*rows, strict=True)}
    calls = list(calls_on(*columns))
    with setting("spark.sql.ansi.enabled", ansi):
        results = in_spark(spark, columns, calls)
    wrong = []
    for call, (values, errors) in zip(calls, results, strict=True):
        expected, expected_errors = exactly(call, columns, len(rows))
        expected = expected if isinstance(call.type, ListOf) else expected.cast(values.type)
        failed = (expected_errors or pa.nulls(len(rows))).is_valid().to_pylist()
        got = zip(map(repr, values.to_pylist()), errors.is_valid().to_pylist(), strict=True)
        pairs = zip(rows, got, zip(map(repr, expected.to_pylist()), failed, strict=True), strict=True)
        wrong += [(call.function, call.options, *pair) for pair in pairs if pair[1] != pair[2]][:3]
    assert not wrong, "\n".join(map(str, wrong))


@pytest.mark.parametrize("language", ["tr", "lt"])
def test_letter_case_ignores_the_locale_of_sparks_jvm(spark, language):
    letters = ["", *"iIıİjJįĮÌÍĨé ", "\N{COMBINING DOT ABOVE}", "\N{COMBINING GRAVE ACCENT}"]
    texts = ["".join(each) for each in product(letters, repeat=3)]
    column, locale = Column(STRING), spark._jvm.java.util.Locale
    columns, calls = {column: to_column(texts, STRING)}, [text.upper(column), text.lower(column)]
    before = locale.getDefault()
    locale.setDefault(locale(language))
    try:
        results = in_spark(spark, columns, calls)
    finally:
        locale.setDefault(before)
    for call, (values, _) in zip(calls, results, strict=True):
        assert values.to_pylist() == exactly(call, columns, len(texts))[0].to_pylist()


def test_every_translation_is_tested():
    tested = {
        call.function
        for calls_on, (kind, *choices) in TABLES.items()
        for call in calls_on(*(Column(kind) for _ in choices))
    }
    # test_values.py has these two.
    assert set(translations.TRANSLATIONS) - tested == {host_conversions.from_spark, host_conversions.to_instant}
