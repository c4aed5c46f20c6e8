"""Every batch binds by name, not only the first."""

import pyarrow as pa
import pytest

from kettle_bridge import StepError, Transformation
from tests.support.ktr import chain, injector

ENGINES = ["arrow", pytest.param("pdi", marks=pytest.mark.pdi)]
FIRST = pa.record_batch({"first": ["a"], "last": ["b"]})


def rows(tmp_path, engine, batches, **fields):
    loaded = Transformation.load(chain(input=injector(**fields)).write(tmp_path / "x.ktr"), engine=engine)
    return pa.Table.from_batches(loaded.run_batches(batches)).to_pydict()


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("fields", [{}, {"first": "String", "last": "String"}])
def test_columns_in_another_order_or_case_keep_their_names(tmp_path, engine, fields):
    later = [pa.record_batch({"last": ["d"], "first": ["c"]}), pa.record_batch({"LAST": ["f"], "First": ["e"]})]
    assert rows(tmp_path, engine, [FIRST, *later], **fields) == {"first": list("ace"), "last": list("bdf")}


def test_names_that_only_case_tells_apart_and_a_reader_that_changes_its_schema(tmp_path):
    batches = [pa.record_batch({"a": [1], "A": [2]}), pa.record_batch({"A": [4], "a": [3]})]
    assert list(rows(tmp_path, "arrow", batches).values()) == [[1, 3], [2, 4]]
    reader = pa.RecordBatchReader.from_batches(FIRST.schema, iter([FIRST, FIRST.select([1, 0])]))
    assert rows(tmp_path, "arrow", reader) == {"first": ["a", "a"], "last": ["b", "b"]}


def test_another_type_is_taken_if_it_loses_nothing(tmp_path):
    batches = [pa.record_batch({"v": pa.array([n], kind)}) for n, kind in ((1, pa.int8()), (2, pa.int64()))]
    assert rows(tmp_path, "arrow", batches) == {"v": [1, 2]}


@pytest.mark.parametrize("names", [["first", "middle"], ["first"], ["first", "last", "more"], ["first", "first"]])
def test_other_columns_are_an_error(tmp_path, names):
    with pytest.raises(StepError, match="Give all one schema"):
        rows(tmp_path, "arrow", [FIRST, pa.record_batch([["x"]] * len(names), names=names)])


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (pa.array([1], pa.int8()), pa.array([300], pa.int64())),
        (pa.array([1.5], pa.float32()), pa.array([0.1], pa.float64())),
        (pa.array([1], pa.date32()), pa.array([3_600_000], pa.timestamp("ms"))),
        (pa.array([1], pa.decimal128(5, 0)), pa.array([1.25]).cast(pa.decimal128(5, 2))),
    ],
)
def test_a_type_that_would_lose_something_is_an_error(tmp_path, first, later):
    with pytest.raises(StepError, match="Give all one schema"):
        rows(tmp_path, "arrow", [pa.record_batch({"v": first}), pa.record_batch({"v": later})])
