"""`transform` gives the rows of the local run, in order, on any partitions, compiled or not."""

import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from kettle_bridge import KettleBridgeError, Transformation
from kettle_bridge.udfs.spark import RunKettleTrans
from tests.engines.spark import shapes
from tests.engines.spark.shapes import SHAPES, TOTAL_BY_KEY, graph, script, some_rows
from tests.engines.spark.support import comparable, frame_of, local_result, physical_plan, table_of
from tests.support.ktr import Ktr, chain, injector, step, with_error_hop

pytestmark = pytest.mark.spark

RUNNING_TOTAL = script("if (n != null) total += n % 5;", start="var total = 0;", total="Integer")


def check(spark, path, table, partitions, **options):
    expected = comparable(local_result(path, table))
    result = RunKettleTrans(path, **options).transform(frame_of(spark, table, partitions))
    assert comparable(table_of(result)) == expected
    return result


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_local_rows(spark, tmp_path, shape):
    path = SHAPES[shape].write(tmp_path / "shape.ktr")
    check(spark, path, some_rows(seed=1), 7, compile=True)
    check(spark, path, some_rows(seed=2), 2, compile=False)


LINKS = [
    lambda name: shapes.sort("k", name=name),
    lambda name: shapes.sort("x", "n", name=name, ascending=False),
    lambda name: shapes.unique("k", name=name),
    lambda name: shapes.where("n", name=name),
    lambda name: shapes.calculate("ADD", "n", "Integer", name, field_b="n"),
    lambda name: shapes.calculate("SOUNDEX", "s", "String", name),
    shapes.sequence,
    shapes.split,
]


@pytest.mark.slow
@settings(max_examples=3, phases=[Phase.generate])
@given(links=st.permutations(LINKS), count=st.integers(0, 30), seed=st.integers(0, 99))
def test_any_chain_gives_the_same_rows_on_1_2_and_7_partitions(spark, tmp_path, links, count, seed):
    path = chain(*(link(f"step{at}") for at, link in enumerate(links[:4]))).write(tmp_path / "chain.ktr")
    for partitions, compile in ((1, None), (2, False), (7, True)):
        check(spark, path, some_rows(count, seed), partitions, compile=compile)


@pytest.mark.parametrize("shape", ["sort then group", "sort, split and number", "memory group", "full merge join"])
def test_the_usual_shapes_stay_parallel(spark, tmp_path, shape):
    function = RunKettleTrans(SHAPES[shape].write(tmp_path / "shape.ktr"))
    frame = frame_of(spark, some_rows(), 2)
    assert "ne partition:" not in function.explain(frame)
    assert function.transform(frame).rdd.getNumPartitions() > 1


def test_several_inputs_and_outputs(spark, tmp_path):
    ktr = graph(["INPUT", shapes.lookup("Names"), shapes.parse(), "OUTPUT"], [injector("Names"), "Lookup"])
    path = with_error_hop(ktr, "Parse").write(tmp_path / "orders.ktr")
    tables = {"input": some_rows(), "Names": pa.table({"key": ["a", "b", "a"], "label": ["1", "2", "3"]})}
    ends = {"input_step": list(tables), "output_step": ["OUTPUT", "rejected"]}
    results = RunKettleTrans(path, **ends).transform({name: frame_of(spark, tables[name], 2) for name in tables})
    expected = local_result(path, tables, **ends)
    assert all(map(len, expected.values()))
    assert {name: comparable(table_of(frame)) for name, frame in results.items()} == {
        name: comparable(table) for name, table in expected.items()
    }


def test_a_small_lookup_stream_is_broadcast(spark, tmp_path):
    path = graph(["INPUT", shapes.lookup("Names"), "OUTPUT"], [injector("Names"), "Lookup"]).write(tmp_path / "t.ktr")
    frames = {"INPUT": frame_of(spark, some_rows()), "Names": frame_of(spark, {"key": ["a"], "label": ["1"]})}
    assert "BroadcastHashJoin" in physical_plan(RunKettleTrans(path, input_step=list(frames)).transform(frames))


def test_a_random_value_is_made_once_for_all_outputs(spark, tmp_path):
    copying = {**shapes.random_number(), "distribute": False}
    path = graph(["INPUT", copying, "OUTPUT"], ["Random", shapes.sort("r")]).write(tmp_path / "random.ktr")
    results = RunKettleTrans(path, output_step=["OUTPUT", "Sort"]).transform(frame_of(spark, some_rows(), 2))
    unsorted, in_order = (table_of(frame)["r"].to_pylist() for frame in results.values())
    assert sorted(unsorted) == in_order
    assert len(set(in_order)) == 40


def test_a_script_with_state_runs_on_one_partition_with_a_warning(spark, tmp_path):
    with pytest.warns(UserWarning, match="step 'Script' .* one partition.*partitioning="):
        check(spark, chain(RUNNING_TOTAL).write(tmp_path / "total.ktr"), some_rows(), 7)


@pytest.mark.filterwarnings("error:.*one partition")
def test_a_script_that_is_declared_keyed_or_row_by_row_stays_parallel(spark, tmp_path):
    path = chain(TOTAL_BY_KEY).write(tmp_path / "total.ktr")
    assert "SinglePartition" not in physical_plan(check(spark, path, some_rows(), 7, partitioning={"Script": ["K"]}))
    frame = frame_of(spark, some_rows(), 2)
    assert "Exchange" not in physical_plan(RunKettleTrans(path, partitioning={"Script": "row"}).transform(frame))
    with pytest.raises(KettleBridgeError, match="'missing'"):
        RunKettleTrans(path, partitioning={"Script": ["missing"]}).transform(frame)


def test_rows_are_counted_for_each_step(spark, tmp_path):
    ktr = with_error_hop(chain(shapes.parse(), shapes.sort("k"), shapes.unique("k")), "Parse")
    path, counts, expected = ktr.write(tmp_path / "counted.ktr"), {}, {}
    rows = Transformation.load(path).run(some_rows(), expected)
    result = RunKettleTrans(path).transform(frame_of(spark, some_rows(), 2), counts)
    assert counts == expected
    assert counts["Parse"].rejected
    assert comparable(table_of(result)) == comparable(rows)


def test_only_rows_without_a_fixed_order_are_checkpointed_for_a_sort(spark, tmp_path):
    function, frame = RunKettleTrans(chain(shapes.sort("k")).write(tmp_path / "sort.ktr")), frame_of(spark, some_rows())
    assert "FileScan" in physical_plan(function.transform(frame))
    assert "FileScan" not in physical_plan(function.transform(frame.repartition(2)))


def test_a_local_checkpoint_warns_of_dynamic_allocation(spark, setting, tmp_path):
    function = RunKettleTrans(chain(shapes.sequence()).write(tmp_path / "number.ktr"))
    with (
        setting("spark.sql.legacy.setCommandRejectsSparkCoreConfs", "false"),
        setting("spark.dynamicAllocation.enabled", "true"),
        pytest.warns(UserWarning, match="dynamic allocation.*setCheckpointDir"),
    ):
        function.transform(spark.range(3))


def test_a_transformation_without_input(spark, tmp_path):
    path = Ktr([shapes.grid(), step("Dummy", "OUTPUT")], [("Grid", "OUTPUT")]).write(tmp_path / "grid.ktr")
    result = RunKettleTrans(path, input_step=[]).transform({})
    assert [row.label for row in result.collect()] == ["first", "second", "bee", "zed"]
