"""Comparisons of two fields, as Filter Rows shows them."""

from itertools import product

import pyarrow as pa
import pytest

from tests.support.ktr import chain, step
from tests.support.spanning import COLUMNS, sort_by

MIXED = [("small", "amount"), ("amount", "small"), ("small", "digits"), ("digits", "small"), ("big", "amount")]


@pytest.mark.parametrize(("left", "right"), [*((name, name) for name in COLUMNS), *MIXED, ("day", "moment")])
@pytest.mark.parametrize(("function", "sorted_by"), [("=", "left"), ("<", "left"), (">=", "-~left")])
def test_every_pair_of_values(oracle, left, right, function, sorted_by):
    (left_type, lefts), (right_type, rights) = COLUMNS[left], COLUMNS[right]
    one, other = zip(*product([None, *lefts], [None, *rights]), strict=True)
    data = {"id": range(len(one)), "left": pa.array(one, left_type), "right": pa.array(other, right_type)}
    condition = {"negated": False, "leftvalue": "left", "function": function, "rightvalue": "right"}
    only_ids = step("SelectValues", fields={"field": [{"name": "id"}]})
    oracle.check(chain(sort_by(sorted_by), step("FilterRows", compare={"condition": condition}), only_ids), data)
