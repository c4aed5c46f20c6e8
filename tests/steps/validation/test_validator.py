import pytest

from tests.support.ktr import chain, injector, step
from tests.support.samples import BOTH_OUTPUTS, FAILS, rejecting, rows_of
from tests.support.spanning import awkward

ROWS = {"code": ["AB12", "ab", "AB123456", "", None, "x😀", "12"], "qty": [5, 0, 101, None, 100, 7, 5]}


def rule(name, kind="String", **options):
    return {"name": name, "data_type": kind, "null_allowed": True, **options}


def validating(*rules, **options):
    return step("Validator", "X", validator_field=list(rules), **options)


RULES = [
    rule("code", null_allowed=False, min_length=3, max_length="${MOST}", start_string="AB", end_string_not_allowed="6"),
    rule("code", only_numeric_allowed=True, end_string="2", start_string_not_allowed="x", error_code="E${MOST}"),
    rule("CODE", regular_expression=r"[A-Z]+\d+", regular_expression_not_allowed=r"\d+"),
    rule("qty", "Integer", min_value=1, max_value=100, allowed_value={"value": [5, None, 100]}),
]


@pytest.mark.parametrize(
    "mode", [{}, {"validate_all": True}, {"validate_all": True, "concat_errors": True, "concat_separator": "|"}]
)
def test_modes(oracle, mode):
    outcome = oracle.check(rejecting(validating(*RULES, **mode)), ROWS, variables={"MOST": 5}, **BOTH_OUTPUTS)
    assert rows_of(outcome, "REJECTED")


@pytest.mark.parametrize(
    "one",
    [
        rule("amount", "Number", min_value="0,5", conversion_mask="0.0", decimal_symbol=",", error_description="low"),
        rule("amount", "Integer", data_type_verified=True),
        rule("day", "Date", max_value="1970", conversion_mask="yyyy"),
        rule("day", None, only_null_allowed=True),
        rule("digits", "Integer", min_value=2),
    ],
)
def test_other_types(oracle, one):
    assert rows_of(oracle.check(rejecting(validating(one)), awkward(one["name"], rows=12), **BOTH_OUTPUTS), "REJECTED")


@pytest.mark.parametrize(
    "one",
    [RULES[3], rule("qty", None, min_value=1), rule("qty", "Integer", min_value="x"), rule("code", min_length="x")],
)
def test_without_an_error_hop_it_stops(oracle, one):
    assert oracle.check(chain(validating(one)), ROWS) == FAILS


def test_valid_rows_need_no_error_hop(oracle):
    assert len(rows_of(oracle.check(chain(validating(rule("qty", "Integer", min_value=0))), ROWS))) == 7


@pytest.mark.parametrize("allowed", [["5", "5", None, "", "100"], [5.0, 7.5, None]])
def test_values_from_another_step(oracle, allowed):
    ktr = rejecting(validating(rule("qty", is_sourcing_values=True, sourcing_step="Allowed", sourcing_field="v")))
    ktr.steps.append(injector("Allowed"))
    ktr.hops.append(("Allowed", "X"))
    data = {"INPUT": ROWS, "Allowed": {"v": allowed}}
    outcome = oracle.check(ktr, data, input_step=["INPUT", "Allowed"], **BOTH_OUTPUTS)
    assert rows_of(outcome) and rows_of(outcome, "REJECTED")
