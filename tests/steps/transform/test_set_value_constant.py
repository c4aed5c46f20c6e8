import pytest

from tests.support.ktr import chain, step
from tests.support.samples import BOTH_OUTPUTS, FAILS, rejecting, rows_of
from tests.support.spanning import awkward

ROWS = awkward("text", "code", "small", "amount", "day", rows=3)


def setting(*fields, **options):
    return step("SetValueConstant", "X", fields={"field": list(fields)}, **options)


@pytest.mark.parametrize("uses_variables", [True, False])
def test_setting(oracle, uses_variables):
    constants = setting(
        {"name": "TEXT", "value": "${V}"},
        {"name": "code", "value": "ignored", "set_empty_string": True},
        {"name": "small", "set_empty_string": True},
        {"name": "amount", "value": "1,234.5", "mask": "#,##0.0"},
        {"name": "day", "value": "02.01.2020", "mask": "dd.MM.yyyy"},
        usevar=uses_variables,
    )
    assert rows_of(oracle.check(chain(constants), ROWS, variables={"V": "v"}))


@pytest.mark.parametrize("fields", [[], [{"name": "id"}, {"name": "ID"}], [{"name": "small", "value": "1,000"}]])
def test_failures(oracle, fields):
    assert oracle.check(chain(setting(*fields)), ROWS) == FAILS


def test_error_hop(oracle):
    ktr = rejecting(setting({"name": "small", "value": "x"}), described=False)
    assert len(rows_of(oracle.check(ktr, ROWS, **BOTH_OUTPUTS), "REJECTED")) == len(ROWS)
