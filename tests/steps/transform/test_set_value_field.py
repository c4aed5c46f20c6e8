import pytest

from tests.support.ktr import chain, step
from tests.support.samples import FAILS, rows_of
from tests.support.spanning import awkward

ROWS = awkward("text", "code", "small", rows=8)


def setting(*pairs):
    return chain(step("SetValueField", "X", fields={"field": [{"name": name, "replaceby": by} for name, by in pairs]}))


def test_later_entries_see_earlier_ones(oracle):
    outcome = oracle.check(setting(("text", "CODE"), ("code", "text"), ("${F}", "small")), ROWS, variables={"F": "id"})
    assert all(row[1] == row[2] and row[0] == row[3] for row in rows_of(outcome))


@pytest.mark.parametrize("pairs", [[("text", "small")], [("text", None)], [("text", "code"), ("text", "code")]])
def test_failures(oracle, pairs):
    assert oracle.check(setting(*pairs), ROWS) == FAILS
