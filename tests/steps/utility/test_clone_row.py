import pytest

from tests.steps.row_samples import with_lines
from tests.support.samples import FAILS

MARKED = {"addcloneflag": True, "cloneflagfield": "is_clone", "addclonenum": True, "clonenumfield": "k"}


@pytest.mark.parametrize("clones", [None, 0, 2, -1])
def test_a_fixed_number(oracle, clones):
    oracle.check(with_lines("CloneRow", nrclones=clones, **MARKED), {"k": [1, None]})


@pytest.mark.parametrize("counts", [[2, 0, -3, 1], [1.5, 0.4], ["2", "0"]])
def test_a_number_from_a_field(oracle, counts):
    oracle.check(with_lines("CloneRow", nrcloneinfield=True, nrclonefield="k", **MARKED), {"k": counts})


def test_a_null_number_fails(oracle):
    assert oracle.check(with_lines("CloneRow", nrcloneinfield=True, nrclonefield="k"), {"k": [1, None]}) == FAILS
