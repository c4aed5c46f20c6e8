import pytest

from tests.support.ktr import chain, step
from tests.support.samples import BOTH_OUTPUTS, FAILS, assert_refused, rejecting, rows_of
from tests.support.spanning import awkward

ROWS = awkward("text", "small", "amount", "day", "flag", rows=30)


def by_field(*fields):
    return step("IfNull", "X", selectFields=True, fields={"field": list(fields)})


def by_type(*types):
    return step("IfNull", "X", selectValuesType=True, valuetypes={"valuetype": list(types)})


@pytest.mark.parametrize(
    "replacing",
    [
        step("IfNull", replaceAllByValue="${ONE}", replaceAllMask="d"),
        step("IfNull"),
        by_field({"name": "TEXT", "set_empty_string": True}, {"name": "day", "value": "2020", "mask": "yyyy"}),
        by_field({"name": "id", "value": "never read"}, {"name": "amount", "value": "50%", "mask": "0%"}),
        by_type({"name": "String", "value": "none"}, {"name": "Integer", "value": "-1"}, {"name": "Binary"}),
    ],
)
def test_replacing(oracle, replacing):
    assert rows_of(oracle.check(chain(replacing), ROWS, variables={"ONE": 1}))


@pytest.mark.parametrize(
    "replacing", [by_field(), by_type({"name": "string"}), by_field({"name": "small", "value": "x"})]
)
def test_failures(oracle, replacing):
    assert oracle.check(chain(replacing), ROWS) == FAILS


def test_error_hop(oracle):
    ktr = rejecting(by_field({"name": "small", "value": "x"}), described=False)
    assert rows_of(oracle.check(ktr, ROWS, **BOTH_OUTPUTS), "REJECTED")


def test_empty_text_suits_other_types_only_while_they_have_no_null(oracle, tmp_path):
    ktr = chain(step("IfNull", setEmptyStringAll=True))
    assert rows_of(oracle.check(ktr, awkward("text")))
    assert_refused(ktr, tmp_path, "empty text", ROWS)
