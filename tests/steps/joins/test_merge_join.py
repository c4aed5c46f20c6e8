import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.ktr import Ktr
from tests.support.spanning import (
    awkward,
    check_meeting,
    meeting,
    merge_join,
    merge_rows,
)

KINDS = pytest.mark.parametrize("kind", ["INNER", "LEFT OUTER", "RIGHT OUTER", "FULL OUTER"])


def sides(*names, rows=(10, 10)):
    return [awkward(*names, rows=size, seed=seed) for seed, size in enumerate(rows)]


@KINDS
@pytest.mark.parametrize("sorted_by", [[], ["code", "-small"]])
def test_sorted_and_unsorted_sides(oracle, kind, sorted_by):
    keys = ["code", "small"]
    check_meeting(oracle.check, merge_join(kind, keys, keys), [sorted_by] * 2, *sides(*keys, rows=(14, 14)))


@KINDS
@pytest.mark.parametrize("rows", [(0, 2), (2, 0), (0, 0)])
def test_empty_sides(oracle, kind, rows):
    check_meeting(oracle.check, merge_join(kind, ["code"], ["code"]), [[], []], *sides("code", rows=rows))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        *((name, name) for name in ("number", "big", "bytes", "~text")),
        *[("~code", "code"), ("code", "~code"), ("-small", "small"), ("small", "-amount"), ("amount", "small")],
        *[("small", "digits"), ("digits", "small"), ("day", "moment")],
    ],
)
def test_the_left_field_decides_how_keys_compare(oracle, left, right):
    names = [left.lstrip("-~"), right.lstrip("-~")]
    tables = [awkward(name, rows=10, seed=seed) for seed, name in enumerate(names)]
    check_meeting(oracle.check, merge_join("FULL OUTER", names[:1], names[1:]), [[left], [right]], *tables)


@pytest.mark.parametrize(("left", "right"), [(["flag", "small"], ["flag"]), ([], ["flag"])])
def test_lists_of_keys_that_differ_in_length(oracle, left, right):
    check_meeting(oracle.check, merge_join("FULL OUTER", left, right), [left, right], *sides("flag", "small"))


def test_both_sides_from_one_step(oracle):
    ktr = meeting(merge_join("FULL OUTER", ["small"], ["small"]), L=["small"], R=["-id"])
    steps = [{**each, "distribute": False} for each in ktr.steps if each["name"] != "R"]
    hops = [("L" if source == "R" else source, target) for source, target in ktr.hops]
    oracle.check(Ktr(steps, hops), awkward("small", rows=8), input_step="L")


@pytest.mark.parametrize("sorted_by", [[], ["small"], ["-small", "~code"]])
@pytest.mark.parametrize("values", [[], ["code"]])
def test_merge_rows_pairs_duplicates_one_to_one(oracle, sorted_by, values):
    check_meeting(oracle.check, merge_rows(["small"], values), [sorted_by] * 2, *sides("small", "code", rows=(14, 12)))


def test_merge_rows_needs_one_layout(oracle):
    outcome = check_meeting(oracle.check, merge_rows(["id"], []), [[], []], awkward("code"), awkward("text"))
    assert outcome == {"fails_in": "MergeRows"}


@pytest.mark.pdi
@given(*[st.lists(st.none() | st.integers(0, 4))] * 2, st.booleans())
def test_generated_walks(oracle, left, right, pairwise):
    tables = [
        {"key": pa.array(keys, pa.int64()), "id": pa.array(range(len(keys)), pa.int64())} for keys in (left, right)
    ]
    merge = merge_rows(["key"], ["id"]) if pairwise else merge_join("FULL OUTER", ["key"], ["key"])
    check_meeting(oracle.check_live, merge, [[], []], *tables)
