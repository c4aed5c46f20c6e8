import pytest

from tests.steps.expression_samples import ROWS
from tests.support.ktr import Ktr, chain, injector, step


@pytest.mark.parametrize(
    "condition", ['s != null && s.matches(".*${LETTER}.*")', "i != null && i > 0 || j > 6", "b", "j", None]
)
def test_keeps_the_rows_where_the_condition_holds(oracle, condition):
    oracle.check(chain(step("JavaFilter", condition=condition), parameters={"LETTER": "e"}), ROWS)


@pytest.mark.parametrize("otherwise", ["OTHERS", None])
def test_needs_both_targets_or_neither(oracle, otherwise):
    route = step("JavaFilter", condition="t == null || t.length() > 2", send_true_to="OUTPUT", send_false_to=otherwise)
    steps = [injector(), route, step("Dummy", "OUTPUT"), step("Dummy", "OTHERS")]
    ktr = Ktr(steps, [("INPUT", "JavaFilter"), ("JavaFilter", "OUTPUT"), ("JavaFilter", "OTHERS")])
    assert ("outputs" in oracle.check(ktr, ROWS, output_step=["OUTPUT", "OTHERS"])) == bool(otherwise)
