import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from kettle_bridge import Transformation, UnsupportedError
from tests.steps.expression_samples import JAVA, ROWS, computing
from tests.support.ktr import Ktr, injector, step, with_error_hop

BOTH_ENDS = {"output_step": ["OUTPUT", "REJECTED"]}


def java(*expressions):
    return computing("Janino", expressions)


def side_by_side(expressions):
    """Each expression in a step of its own, so that a row that one rejects still reaches the others."""
    steps = [java(each).steps[1] | {"name": f"step {at}"} for at, each in enumerate(expressions)]
    ktr = Ktr([injector() | {"distribute": False}, *steps], [("INPUT", each["name"]) for each in steps])
    for each in steps:
        kept = step("SelectValues", f"of {each['name']}", fields={"field": [{"name": "r0"}]})
        ktr = Ktr([*ktr.steps, kept], [*ktr.hops, (each["name"], kept["name"])], ktr.error_hops)
        ktr = with_error_hop(ktr, each["name"], f"rejected by {each['name']}")
    return ktr, [f"of {each['name']}" for each in steps]


@pytest.mark.parametrize("kind", sorted({kind for _, kind in JAVA}))
def test_expressions(oracle, kind):
    ktr, outputs = side_by_side([each for each in JAVA if each[1] == kind])
    outcome = oracle.check(ktr, ROWS, output_step=outputs)
    assert sum(len(output["rows"]) for output in outcome["outputs"].values()) > 2 * len(outputs)


def test_an_expression_sees_earlier_results_and_later_ones_as_null(oracle):
    ktr = java(('"" + r1', "String"), ("j", "Integer"), ("r0 + r1 + s", "String", "s"), ("s", "String"))
    assert "outputs" in oracle.check(ktr, ROWS)


def test_the_error_hop_gets_the_row_as_it_came(oracle):
    oracle.check(with_error_hop(java(('"changed"', "String", "s"), ("j / i", "Integer")), "STEP"), ROWS, **BOTH_ENDS)


@pytest.mark.parametrize("expression", ["i + 1", "I", "unknown", "x", "i == null ? null : i + 1"])
def test_failures(oracle, expression):
    assert oracle.check(java((expression, "Integer")), ROWS) == {"fails_in": "STEP"}


@pytest.mark.pdi
@settings(max_examples=5, phases=[Phase.generate])
@given(st.lists(st.tuples(st.text(max_size=6), st.integers(-(2**63), 2**63 - 1), st.floats()), min_size=20))
def test_generated_values(oracle, rows):
    texts = ("s.trim().toUpperCase() + s.length() + s.hashCode()", '"" + x + (i * i) + i.intValue() + (i >>> 3)')
    numbers = ("Math.round(x) + (int) x.doubleValue() + i % 7", "x > i ? i / 3 : Math.max(i, 0)")
    ktr = java(*((text, "String") for text in texts), *((text, "Integer") for text in numbers))
    oracle.check_live(ktr, dict(zip("six", zip(*rows, strict=True), strict=True)))


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("java.util.UUID.randomUUID().toString()", "java.util.UUID"),
        ('String.format("%.2f", x)', "%.2f in String.format"),
        ('"" + Math.sin(x)', "Math.sin"),
        ('"" + (s instanceof String)', "syntax"),
        ('"" + 1.5f', "float"),
        ('"" + (i == j)', "depends on their origin"),
        ('"" + Math.pow(x, 0.3)', "last digit"),
        ("(" * 3000 + "s" + ")" * 3000, "nested too deeply"),
    ],
)
def test_refusals(tmp_path, expression, reason):
    path = with_error_hop(java((expression, "String")), "STEP").write(tmp_path / "test.ktr")
    with pytest.raises(UnsupportedError, match=f"step 'STEP'.*{reason}"):
        Transformation.load(path, engine="arrow").run(ROWS)


def test_a_long_expression(oracle):
    ktr = computing("Janino", [("j == 0 ? 0L : " + " + ".join(["100 / j"] * 500), "Integer")])
    assert "outputs" in oracle.check(ktr, {"j": [3, 0, 7]})
