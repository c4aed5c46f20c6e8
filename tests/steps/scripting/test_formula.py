import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from kettle_bridge import Transformation, UnsupportedError
from tests.steps.expression_samples import FORMULAS, FRAGILE_FORMULAS, ROWS, computing

FEW_COLUMNS = ROWS.select(["i", "j", "b", "d"])


def formulas(*lines):
    return computing("Formula", lines)


def as_texts(expressions):
    return formulas(*((f'IF(ISERR({each}); "fails"; "" & ({each}))', "String") for each in expressions))


@pytest.mark.parametrize("timezone", ["UTC", "America/New_York"])
def test_formulas(oracle, timezone):
    assert "outputs" in oracle.check(as_texts(FORMULAS + FRAGILE_FORMULAS), ROWS, timezone=timezone)


@pytest.mark.parametrize("first_row", [0, 1], ids=["first result present", "first result null"])
def test_the_first_row_decides_how_results_are_converted(oracle, first_row):
    numbers = [("[i] / 3", kind) for kind in ("String", "Integer", "Number", "BigNumber", "Boolean")]
    others = [("[d]", "String"), ("[d]", "Date"), ("DATE(2020; 1; [i] * 0)", "Date"), ('"" & [j]', "Integer")]
    ktr = formulas(*numbers, *others, ('IF([b]; [j]; "x")', "String"), ("[b]", "Boolean"))
    assert "outputs" in oracle.check(ktr, FEW_COLUMNS.slice(first_row))
    assert ("outputs" in oracle.check(formulas(("[i] > 1", "Integer")), FEW_COLUMNS.slice(first_row))) == bool(
        first_row
    )


def test_a_formula_sees_earlier_results_and_later_ones_as_null(oracle):
    ktr = formulas(("ISBLANK([r1])", "Boolean"), ("[j] / 2", "Number"), ("[r1] * 3", "Number", "i"), ("[i]", "Integer"))
    assert "outputs" in oracle.check(ktr, FEW_COLUMNS)


@pytest.mark.parametrize("formula", ["1 / [i]", "-[j]", "ROUND([j])", "[unknown]", "1 +", "IF([b], 1, 2)"])
def test_failures(oracle, formula):
    assert oracle.check(formulas((formula, "Number")), FEW_COLUMNS) == {"fails_in": "STEP"}


@pytest.mark.pdi
@settings(max_examples=5, phases=[Phase.generate])
@given(st.data())
def test_generated_values(oracle, data):
    def column(values, kind=None):
        return pa.array(data.draw(st.lists(values | st.none(), min_size=30, max_size=30)), kind)

    instants = st.integers(-4 * 10**12, 6 * 10**12)
    rows = {
        "s": column(st.text("0123456789 -/:,.$%aAé", max_size=6), pa.string()),
        "x": column(st.floats(-1e30, 1e30), pa.float64()),
    }
    rows |= {name: column(instants, pa.timestamp("ms", "UTC")) for name in "de"}
    expressions = [
        "[s] + [x]",
        "[x] / 7",
        "MOD([x]; 0.3)",
        "[s] > [x]",
        "PROPER(TRIM([s]))",
        "[e] - [d]",
        "SECOND([d])",
    ]
    oracle.check_live(
        as_texts([*expressions, *(f'DATEDIF([d]; [e]; "{unit}")' for unit in ("y", "m", "md", "yd"))]), rows
    )


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        ("LN([j])", "function LN"),
        ("SUM({1; 2})", "array"),
        ("IF([b];; 1)", "empty argument"),
        ("[j] ^ 0.3", "last digit"),
    ],
)
def test_refusals(tmp_path, formula, reason):
    with pytest.raises(UnsupportedError, match=f"step 'STEP'.*{reason}"):
        Transformation.load(formulas((formula, "Number")).write(tmp_path / "test.ktr"), engine="arrow").run(ROWS)
