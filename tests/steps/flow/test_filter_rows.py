import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.ktr import chain, step
from tests.support.samples import FAILS, assert_refused, branching, rows_of
from tests.support.spanning import awkward

ROWS = awkward(rows=40)
COMPARISONS = ["=", "<>", "<", "<=", ">", ">="]


def holds(left, function, text=None, kind="String", **options):
    value = {} if "rightvalue" in options else {"value": {"name": "constant", "type": kind, "text": text}}
    return {"leftvalue": left, "function": function, **value, **options}


def joined(*parts, **options):
    return {"conditions": {"condition": list(parts)}, **options}


def filtering(condition, **options):
    return step("FilterRows", "X", compare={"condition": condition}, **options)


def keeping_ids(condition):
    return chain(filtering(condition), step("SelectValues", fields={"field": [{"name": "id"}]}))


@pytest.mark.parametrize(
    "condition",
    [
        *(holds("text", function, "a") for function in [*COMPARISONS, "CONTAINS", "STARTS WITH", "ENDS WITH", "?"]),
        *(holds("text", function, negated=True) for function in ["IS NULL", "IS NOT NULL", "TRUE", "=", "REGEXP"]),
        holds("text", "REGEXP", r"\w+"),
        holds("text", "LIKE", "?%a"),
        holds("text", "IN LIST", r";a;\B;x\;y"),
        holds("number", "IN LIST", "1;1.0;1.0E16;NaN"),
        holds("day", "STARTS WITH", "1970/01/01"),
        holds("whole", ">", "0.5", "Number"),
        holds("whole", "<", "1,000", "Integer"),
        holds("whole", "=", "seven", "Integer"),
        holds("big", "=", "1.500", "BigNumber"),
        holds("day", ">=", "1970/01/01 00:00:00.001", "Date"),
        holds("moment", "=", "1970-01-01 00:00:00", "Timestamp"),
        holds("flag", "=", " yes ", "Boolean"),
        holds("digits", "<", "2", "Integer"),
        holds("small", "=", rightvalue="digits"),
        *(holds("text", function, rightvalue="code") for function in ["LIKE", "IN LIST", ">"]),
        holds(None, "=", negated=True),
    ],
)
def test_conditions(oracle, condition):
    assert "outputs" in oracle.check(keeping_ids(condition), ROWS)


@pytest.mark.parametrize("operator", ["AND", "OR", "AND NOT", "OR NOT", "XOR", "NOT", None])
def test_operators_go_from_left_to_right(oracle, operator):
    inner = joined(holds("flag", "=", "Y", "Boolean"), holds("code", "CONTAINS", "x", operator=operator), operator="OR")
    condition = joined(holds("small", "=", "1", "Integer"), inner, holds("id", ">", "5", "Integer", operator="AND"))
    assert rows_of(oracle.check(keeping_ids(condition), ROWS))


def test_a_part_that_is_not_reached_cannot_fail(oracle):
    unreadable = holds("small", "=", rightvalue="code", operator="AND")
    assert rows_of(oracle.check(keeping_ids(joined(holds("code", "IS NULL"), unreadable)), ROWS))
    assert oracle.check(keeping_ids(joined(holds("code", "IS NOT NULL"), unreadable)), ROWS) == FAILS


@pytest.mark.parametrize(
    "condition",
    [
        holds("nothing", "TRUE"),
        holds("text", "REGEXP", "("),
        holds("text", "CONTAINS"),
        holds("id", "=", rightvalue=None),
    ],
)
def test_failures(oracle, condition):
    assert oracle.check(keeping_ids(condition), ROWS) == FAILS


@pytest.mark.parametrize(("if_true", "if_false"), [("A", "b"), ("A", None), (None, "B"), ("A", "A"), ("gone", None)])
def test_targets(oracle, if_true, if_false):
    router = filtering(holds("code", "=", "x"), send_true_to=if_true, send_false_to=if_false)
    assert "outputs" in oracle.check(branching(router, "A", "B"), awkward("code", rows=12), output_step=["A", "B"])


def test_the_oldest_file_format(oracle):
    keys = [{"name": "code", "condition": "=", "value": "x"}, {"name": "code", "condition": "IS NULL"}]
    assert rows_of(oracle.check(chain(step("FilterRows", compare={"key": keys})), awkward("code", rows=12)))


def test_long_conditions_run_and_deep_ones_are_refused(oracle, tmp_path):
    parts = [holds("id", "=", number * 7, "Integer", operator="OR") for number in range(300)]
    assert len(rows_of(oracle.check(keeping_ids(joined(*parts)), ROWS))) == 6
    assert_refused(keeping_ids(joined(*({**part, "operator": "XOR"} for part in parts))), tmp_path, "changes operator")


_TESTS = st.builds(
    holds,
    st.sampled_from(["text", "digits", "whole", "number", "big"]),
    st.sampled_from([*COMPARISONS, "IS NULL", "IN LIST", "LIKE", "ENDS WITH"]),
    st.sampled_from(["1", "-1.5", "10", None]),
    st.sampled_from(["String", "Integer", "Number", "BigNumber"]),
    negated=st.booleans(),
    operator=st.sampled_from(["AND", "OR", "XOR", "OR NOT"]),
)


@pytest.mark.pdi
@given(st.lists(_TESTS, min_size=1, max_size=4))
def test_generated_conditions(oracle, parts):
    oracle.check_live(keeping_ids(joined(*parts)), ROWS)
