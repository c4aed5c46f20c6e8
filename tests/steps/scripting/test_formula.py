import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from kettle_bridge import Transformation, UnsupportedError
from tests.steps.expression_samples import FORMULAS, FRAGILE_FORMULAS, ROWS, computing
from tests.steps.javascript_samples import lines

FEW_COLUMNS = ROWS.select(["i", "j", "b", "d"])


def formulas(*lines):
    return computing("Formula", lines)


def as_texts(expressions):
    return formulas(*((f'IF(ISERR({each}); "fails"; "" & ({each}))', "String") for each in expressions))


@pytest.mark.parametrize("timezone", ["UTC", "America/New_York"])
def test_formulas(oracle, timezone):
    assert "outputs" in oracle.check(as_texts(FORMULAS + FRAGILE_FORMULAS), ROWS, timezone=timezone)


RARER = lines("""
    CODE([s]) ## UNICODE([t]) ## UNICHAR([j] + 8364) ## CLEAN([s] & CHAR(7) & CHAR(133) & UNICHAR(888) & "😀")
    ASC([s] & "Ａ１！’「。￥") ## URLENCODE([s] & " +-_.!~*'()/?&=%@:,;$") ## LIKE([s]; "n%L") ## LIKE([s]; "^[0-9]+$")
    LIKE([s]; "(") ## DOLLAR([x]) ## DOLLAR([n]; 0) ## DOLLAR([i]; 3) ## ERROR([s]) ## VAR([i]; [j]; 2.5) ## VAR([x]; 1)
    MESSAGE("{1} it''s '{0}' {0} {2} } {7}"; [s]; [x]; [b]) ## MESSAGE("{0} {1} {2}"; [d]; 1 = 1; [n]; [t])
    COUNT([s]; [i]; [b]; [d]; [j] / [i]) ## COUNTA([s]; [i]; 1 / 0) ## COUNTBLANK([s]) ## SUMA([s]; [j]; [b]; 1 = 1)
    AVERAGEA([s]; [j]; TRUE()) ## MAXA([s]; [j]; [b]) ## MINA([t]; 5) ## ISREF([s]) ## ISREF(1 + [j]) ## LOOKUP("S")
    TODAY() - YESTERDAY() ## IN(WEEKDAY(PREVWEEKDAY()); 1; 7) ## IN(WEEKDAY(PREVWEEKDAY(2)); 6; 7) ## PREVWEEKDAY(3)
    TIME(13; [j]; 70) ## TIME(6; 0; [j]) + 0 ## HOUR(TIME(25; 1; 1)) ## TIME(9; [j]; 0) > TIME(33; 1; 0)
    TIME(12; 0; 0) = 0.5 ## TIME(1; 0; 0) > [d]
    TEXT(TIME(1; 2; 3); "HH.mm.ss") ## ISNUMBER(TIME(1; 2; 3)) ## TIMEVALUE("10:20:30")
    TIMEVALUE("2020-02-29 18:00:00") * 24 ## YEAR(TIMEVALUE("10:20")) ## DATETIMEVALUE("2020-02-29 10:20:30") + 0
    DATETIMEVALUE([t]) > [d] ## DATETIMEVALUE("2020-07-01 10:20:30") ## PARSEDATE("31.01.2020 x"; "dd.MM.yyyy") - [d]
    PARSEDATE([s]; "yyyy") + 0 ## HOUR(PARSEDATE("März 2020"; "MMMM yyyy"; "de_DE"; "Asia/Tokyo"))
    PARSEDATE("30.02.2020"; "dd.MM.yyyy") ## PARSEDATE([s]; "qq") ## PARSEDATE("2020"; "yyyy") = DATE(2020; 1; 1)
""")
WRITTEN = (
    "1,5|1.5|1.234,5|1,234.5|1 234,5|1\xa0234|1'234.5|12%|12,5 %|-3,00 €|R$ 3,50|$1,000.50|£2|(3)|31.01.2020|31/01/20"
)
WRITTEN += (
    "|1/31/20|01.02.03|2020/01/31|31.01.20 10:20|10:20|10.20|31. Januar 2020|31 janv. 2020|Jan 31, 2020|a1|1,2,3|"
)


def test_rarer_functions(oracle):
    assert "outputs" in oracle.check(as_texts(RARER), ROWS, timezone="America/New_York")
    results = [('TIMEVALUE("10:20")', "Date"), ('PARSEDATE("2020"; "yyyy")', "Date"), ("COUNT([i])", "Integer")]
    assert "outputs" in oracle.check(formulas(*results, ('DATETIMEVALUE("2020-02-29")', "String")), FEW_COLUMNS)


@pytest.mark.parametrize("locale", ["de_DE", "fr_FR", "pt_BR", "en_GB"])
def test_text_and_dates_follow_the_locale(oracle, locale):
    expressions = ["VALUE([s])", "[s] + 1", "[s] > 2", "DATE(2020; 3; 1)", "TIME(13; 1; 2)", "DOLLAR(0 - 1234.565)"]
    expressions += ['MESSAGE("{0} {1}"; 1234.5; DATE(2020; 3; 1))']
    assert "outputs" in oracle.check(as_texts(expressions), {"s": WRITTEN.split("|")}, locale=locale)


def test_long_formulas(oracle):
    quotients = " + ".join(["1 / [i]"] * 70)
    long = [" + ".join(["[j]"] * 1000), f"SUM({';'.join(['[i]'] * 400)})", f"IF([i] = 0; 0; {quotients})"]
    long += ["ABS(" * 100 + "[j]" + " - 1)" * 100, f"N(XOR({';'.join(['[b]'] * 200)}))"]
    ktr = formulas(*((each, "Number") for each in long))
    assert "outputs" in oracle.check(ktr, FEW_COLUMNS.slice(0, 3))
    assert oracle.check(formulas((quotients, "Number")), {"i": [1, 0]}) == {"fails_in": "STEP"}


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
