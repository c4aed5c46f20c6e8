import pyarrow as pa
import pytest

from tests.steps.row_samples import awkward, with_lines
from tests.support.ktr import with_error_hop
from tests.support.samples import BOTH_OUTPUTS, FAILS, assert_refused, rows_of


def evaluation(script, *captures, **options):
    settings = {"script": script, "matcher": "s", "resultfieldname": "ok", "allowcapturegroups": bool(captures)}
    return with_lines("RegexEval", *captures, **settings | options)


@pytest.mark.parametrize("flag", ["none", "caseinsensitive", "comment", "dotall", "multiline", "unicode", "unix"])
def test_flags(oracle, flag):
    texts = [None, "", "a b", "ab", "A B", "a.\n", "a.\r", "c\nd", "É"]
    oracle.check(evaluation(r"a b|a\..|c$\s^d|(?i:é)", **{flag: True}), {"s": texts})


def test_captures(oracle):
    captures = [
        {"name": "number", "type": "Number", "ifnull": "7"},
        {"name": "letters", "nullif": "abc", "trimtype": "both"},
        {"name": "s"},
    ]
    oracle.check(evaluation(r"(-?[\d.]+)?([a-z ]*)(.+)?", *captures), awkward("s"))
    oracle.check(evaluation(r"(.)(.*)", {"name": "head"}, {"name": "tail"}, resultfieldname=None), awkward("s"))


def test_replaced_fields_keep_their_value_without_a_match(oracle):
    captures = [{"name": "s", "trimtype": "both"}, {"name": "k", "type": "Integer"}]
    oracle.check(evaluation(r"(\d)(\d)", *captures, replacefields=True, resultfieldname="b"), awkward("s k b"))


def test_a_number_is_matched_as_text(oracle):
    oracle.check(evaluation(r"-\d+\.5", matcher="n", canoneq=True), awkward("n"))


def test_a_variable_in_the_pattern(oracle):
    ktr = evaluation("${P}", usevar=True)
    ktr.parameters["P"] = "a+"
    assert rows_of(oracle.check(ktr, {"s": ["aa"]})) == [["aa", True]]


def test_failures_can_be_rejected(oracle):
    ktr = evaluation("(.)", {"name": "digit", "type": "Integer"})
    assert oracle.check(ktr, {"s": ["x"]}) == FAILS
    outcome = oracle.check(with_error_hop(ktr, "X"), {"s": ["1", "x"]}, **BOTH_OUTPUTS)
    assert rows_of(outcome, "REJECTED") == [["x", 1, None, "REGEX001"]]


def test_each_group_needs_a_field(oracle):
    assert oracle.check(evaluation("(.)(.)", {"name": "one"}), {"s": ["x"]}) == FAILS


def test_groups_that_java_may_spoil_are_refused(tmp_path):
    assert_refused(evaluation("(?:(a)b)*ab", {"name": "one"}), tmp_path, "failed captures", pa.table({"s": ["abab"]}))
