import pytest

from tests.support.ktr import chain, step
from tests.support.samples import BOTH_OUTPUTS, FAILS, rejecting, rows_of
from tests.support.spanning import awkward

RULES = [
    ("-1.7976931348623157E308", 0.0, "low"),
    (0, 2, "small"),
    (1, "Infinity", "high"),
    (-5, 5, None),
    (9, 1, "never"),
]


def ranging(field, rules=RULES, fallback="unknown"):
    listed = [{"lower_bound": low, "upper_bound": high, "value": name} for low, high, name in rules]
    return step(
        "NumberRange", "X", inputField=field, outputField="range", fallBackValue=fallback, rules={"rule": listed}
    )


@pytest.mark.parametrize("field", ["number", "whole", "big", "digits", "flag"])
def test_ranges(oracle, field):
    assert rows_of(oracle.check(chain(ranging(field)), awkward(field, rows=40)))


def test_without_rules_or_fallback(oracle):
    assert rows_of(oracle.check(chain(ranging("v", [], None)), {"v": [1]})) == [[1, None]]


def test_text_that_is_no_number(oracle):
    rows = {"v": ["1", "x"]}
    assert oracle.check(chain(ranging("v")), rows) == FAILS
    assert rows_of(oracle.check(rejecting(ranging("v"), described=False), rows, **BOTH_OUTPUTS), "REJECTED")
