import pytest

from kettle_bridge import UnsupportedError
from tests.support.ktr import step
from tests.support.spanning import awkward, check_meeting, meeting, on_arrow


def merge(ascending=True):
    return step("SortedMerge", fields={"field": [{"name": "small", "ascending": ascending}]})


@pytest.mark.parametrize("sorted_by", [[], ["small"], ["-small"]])
@pytest.mark.parametrize("rows", [(6,), (8, 8), (6, 0, 7, 5, 6)])
def test_ties_and_unsorted_streams(oracle, sorted_by, rows):
    tables = [awkward("small", "text", rows=size, seed=seed) for seed, size in enumerate(rows)]
    check_meeting(oracle.check, merge(), [sorted_by] * len(rows), *tables)


def test_its_own_direction_does_not_count(oracle):
    check_meeting(oracle.check, merge(ascending=False), [[], []], {"small": [3, 1]}, {"small": [4, 2]})


def test_streams_sorted_in_different_ways_are_refused(tmp_path):
    tables = dict.fromkeys("LR", awkward("small"))
    with pytest.raises(UnsupportedError, match="sorted in different ways"):
        on_arrow(meeting(merge(), L=["small"], R=["-small"]), tables, tmp_path, input_step=["L", "R"])
