import pytest

from tests.support.ktr import step
from tests.support.spanning import awkward, check_meeting


@pytest.mark.parametrize("main", [None, "S ready"])
@pytest.mark.parametrize("rows", [(2, 3, 2), (2, 0, 2), (2,)])
def test_every_combination(oracle, main, rows):
    tables = [awkward("text", rows=size, seed=seed) for seed, size in enumerate(rows)]
    check_meeting(oracle.check, step("JoinRows", prefix="out", main=main), [[]] * len(rows), *tables)


@pytest.mark.parametrize("function", ["=", "<", ">="])
@pytest.mark.parametrize("left", ["small", "-amount", "digits"])
def test_condition(oracle, function, left):
    name = left.lstrip("-")
    condition = {"negated": False, "leftvalue": name, "function": function, "rightvalue": "key"}
    join = step("JoinRows", prefix="out", cache_size=500, compare={"condition": condition})
    check_meeting(oracle.check, join, [[left], []], awkward(name, rows=6), {"key": [None, 1, 2]})
