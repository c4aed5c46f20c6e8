import random

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kettle_bridge.steps.transform.calculations import dates, numbers, text
from tests.steps.row_samples import awkward, text_column
from tests.support.ktr import chain, step
from tests.support.samples import ABROAD, FAILS, assert_refused, rows_of

TYPES = {"i": "Integer", "n": "Number", "g": "BigNumber"}
ARITHMETIC = [code for code in numbers.CALCULATIONS if "CUSTOM" not in code and code != "SQUARE_ROOT"]
MAY_FAIL_ON_TEXT = ("SOUNDEX", "REFINED_SOUNDEX", "HEX_TO_BYTE_DECODE", "HEX_TO_CHAR_DECODE", "SUBSTITUTE_VARIABLE")
SOUNDS = (
    "A E I O U Y B C CC CH CZ D DG F G GH GN GG H J K L LL M MB N P PH Q R S SC SCH SH T TH TCH TIO V W WH WR X Z ER "
    "IER ACH MC JOSE ANGER WICZ AUX"
).split()


def line(code, a, b=None, c=None, type=None, name="r", **options):
    operands = {"field_a": a, "field_b": b, "field_c": c}
    return {"field_name": name, "calc_type": code, **operands, "value_type": type, "conversion_mask": None, **options}


def calculator(*lines, **options):
    return chain(step("Calculator", "X", calculation=list(lines)), **options)


@pytest.mark.parametrize("a", TYPES)
def test_arithmetic(oracle, a):
    oracle.check(calculator(*(line(code, a, "k2", "i3", TYPES[a]) for code in ARITHMETIC)), awkward(f"{a} k2 i3", 13))


def test_operands_take_the_type_of_the_first(oracle):
    lines = [line(code, a, b, b) for code in ("ADD", "MULTIPLY", "NVL") for a in TYPES for b in ("n2", "g2", "b2")]
    oracle.check(calculator(*(each | {"value_type": "String"} for each in lines)), awkward("i n g n2 g2 b2", 13))


def test_default_types(oracle):
    codes = [code for code in ARITHMETIC if code not in ("NVL", "COPY_FIELD")]
    oracle.check(calculator(*(line(code, "n", "k", "k") for code in codes)), awkward("n k", 7))


def test_numbers_that_are_not_finite(oracle):
    data = {"n": [float("nan"), float("inf"), -float("inf"), 1.0, 0.0], "k": [1, 0, 2, 0, 0]}
    oracle.check(calculator(*(line(code, "n", "k", "k", "Number") for code in ARITHMETIC)), data)


@pytest.mark.parametrize("a", TYPES)
def test_rounding_modes(oracle, a):
    lines = []
    for mode in range(-1, 7):
        constant = line("CONSTANT", mode, type="Integer", name=f"m{mode}", remove=True)
        lines += [constant, line("ROUND_CUSTOM_1", a, f"m{mode}", type=TYPES[a])]
        lines += [line("ROUND_CUSTOM_2", a, "k2", f"m{mode}", TYPES[a])]
    oracle.check(calculator(*lines), awkward(f"{a} k2", 13))


def test_square_roots(oracle):
    lines = [
        each for a in TYPES for each in (line("ABS", a, type=TYPES[a], name=f"{a}1"), line("SQUARE_ROOT", f"{a}1"))
    ]
    oracle.check(calculator(*lines), awkward("i n g", 9))


def test_the_precision_of_division_is_a_variable(oracle):
    names = ("KETTLE_BIGDECIMAL_DIVISION_PRECISION", "KETTLE_BIGDECIMAL_DIVISION_ROUNDING_MODE")
    ktr = calculator(line("DIVIDE", "g", "k", type="BigNumber"), parameters=dict(zip(names, ("3", "UP"), strict=True)))
    oracle.check(ktr, awkward("g k", 8))


def test_text_and_booleans_as_operands(oracle):
    lines = [line(code, a, b, "s", "String") for code in ("ADD", "ADD3") for a, b in (("s", "n"), ("s", "s"))]
    lines += [line("MULTIPLY", a, b, type="String") for a, b in ("sk", "ks")] + [line("ADD", "b", "k", type="Boolean")]
    oracle.check(calculator(*lines), awkward("s n k b", 8))


@pytest.mark.parametrize("where", [{}, ABROAD])
def test_dates(oracle, where):
    codes = [code for code in dates.CALCULATIONS if code not in ("ADD_TIME_TO_DATE", "REMOVE_TIME_FROM_DATE")]
    lines = [line(code, "d", "later" if "DIFF" in code else "k2") for code in codes]
    data = awkward("d k2", 13)
    data["later"] = data["d"].take([1, 2, 3, 4, 5, 0, 6, 8, 10, 7, 9, 11, 12])
    oracle.check(calculator(*lines), data, **where)


def test_times_of_day(oracle):
    data = awkward("d", 5) | {"t": ["10:20:30", None, "", "1:2:3 and more", "7.5"], "mask": [None, None, "", "", "H.m"]}
    oracle.check(calculator(line("ADD_TIME_TO_DATE", "d", "t", "mask"), line("REMOVE_TIME_FROM_DATE", "d")), data)


def test_a_day_without_midnight_fails(oracle):
    data = {"d": pa.array([1541340000000], pa.timestamp("ms", "UTC"))}
    assert oracle.check(calculator(line("REMOVE_TIME_FROM_DATE", "d")), data, **ABROAD) == FAILS


def test_text(oracle):
    codes = [code for code in text.CALCULATIONS if code not in MAY_FAIL_ON_TEXT]
    oracle.check(calculator(*(line(code, "s", "s2") for code in codes)), awkward("s s2"))


def test_other_types_count_as_javas_text(oracle):
    oracle.check(calculator(*(line("LOWER_CASE", name) for name in "ingbdp")), awkward("i n g b d p", 13))


def test_hexadecimal(oracle):
    lines = [line("HEX_TO_BYTE_DECODE", "s"), line("HEX_TO_CHAR_DECODE", "s")]
    oracle.check(calculator(*lines), text_column([None, "", "4a6F", "141", "d83dDE00"]))


def test_sounds(oracle):
    chance = random.Random(1)
    words = ["".join(SOUNDS[int(chance.random() * len(SOUNDS))] for _ in range(3)) for _ in range(300)]
    lines = [line(code, "s") for code in ("SOUNDEX", "REFINED_SOUNDEX", "METAPHONE", "DOUBLE_METAPHONE")]
    oracle.check(calculator(*lines), text_column([*words, None, "", "1", "van Gogh", "San Jacinto"]))


def test_variables(oracle):
    lines = [line("SUBSTITUTE_VARIABLE", "s"), line("CONSTANT", "${P}", name="c"), line("SUBSTITUTE_VARIABLE", "c")]
    outcome = oracle.check(calculator(*lines, parameters={"P": "x"}), {"s": ["${P} %%P%% ${Q}"]})
    assert rows_of(outcome)[0][1:] == ["x x ${Q}", "${P}", "x"]


def test_missing_and_later_operands(oracle):
    lines = [line("ADD", "k"), line("COPY_FIELD", "last", type="Integer"), line("ADD3", "s", "s", type="String")]
    oracle.check(calculator(*lines, line("CONSTANT", 1, type="Integer", name="last")), awkward("i k s", 5))


def test_masks(oracle):
    old = {tag: value for tag, value in line("COPY_FIELD", "n", type="Number", name="old").items() if "mask" not in tag}
    lines = [
        line("CONSTANT", "1.234,5", type="Number", conversion_mask="#,##0.0", decimal_symbol=",", grouping_symbol="."),
        line("CONSTANT", "31/12/99", type="Date", conversion_mask="dd/MM/yy", remove=True, name="day"),
        line("COPY_FIELD", "day", type="String", conversion_mask="MMMM"),
        old,
        line("ADD", "s", "old", type="String"),
    ]
    oracle.check(calculator(*lines), {"n": [1.26], "s": ["n="]})


@pytest.mark.parametrize(
    "failing",
    [
        line("DIVIDE", "k", "zero"),
        line("REMAINDER", "k", "zero", type="BigNumber"),
        line("SQUARE_ROOT", "minus"),
        line("ADD_DAYS", "d", "null"),
        line("SUBTRACT", "k", "empty"),
        line("ADD", "d", "k"),
        line("ADD", "k", "empty", type="Integer"),
        line("ROUND_CUSTOM_1", "k", "null"),
        line("SOUNDEX", "word"),
        line("HEX_TO_BYTE_DECODE", "word"),
        line("CONSTANT", None),
        line("ABS", "unknown"),
    ],
)
def test_failures(oracle, failing):
    data = {"zero": [0], "minus": [-1.0], "null": pa.nulls(1, pa.int64()), "empty": [""], "word": ["Zoë"]}
    assert oracle.check(calculator(failing), awkward("k d", 1) | data) == FAILS


@pytest.mark.parametrize("refused", [line("GET_FILE_ENCODING", "s"), line("ADD", "k", "s", type="String")])
def test_refusals(tmp_path, refused):
    assert_refused(calculator(refused), tmp_path, "ENCODING|Kettle takes", pa.table({"k": [1], "s": ["2"]}))


@pytest.mark.pdi
@settings(max_examples=5)
@given(st.lists(st.tuples(st.floats(), st.integers(-(2**63), 2**63 - 1), st.integers(1, 20)), min_size=30, max_size=30))
def test_generated_numbers(oracle, rows):
    lines = [line(code, a, "k", "i", TYPES[a]) for code in ARITHMETIC for a in "ni"] + [line("UPPER_CASE", "n")]
    oracle.check_live(calculator(*lines), dict(zip("nik", map(list, zip(*rows, strict=True)), strict=True)))
