import pytest

from tests.support.ktr import step
from tests.support.spanning import awkward, check_meeting

APPEND = step("Append", head_name="R ready", tail_name="L ready")


@pytest.mark.parametrize("rows", [(3, 4), (0, 2), (2, 0)])
def test_the_head_comes_first(oracle, rows):
    tables = [awkward(rows=size, seed=seed) for seed, size in enumerate(rows)]
    check_meeting(oracle.check, APPEND, [[], []], *tables)


def test_mixed_layouts_fail(oracle):
    assert check_meeting(oracle.check, APPEND, [[], []], awkward("code"), awkward("text")) == {"fails_in": "Append"}
