"""A write happens once, with all rows in their order, or not at all."""

import pyarrow as pa
import pytest

from kettle_bridge import StepError, Transformation, UnsupportedError
from kettle_bridge.engines.spark import driver_stage
from kettle_bridge.udfs.spark import RunKettleTrans
from tests.engines.spark import shapes
from tests.engines.spark.shapes import graph, some_rows
from tests.engines.spark.support import comparable, failing_once, frame_of, table_of
from tests.support.ktr import chain, injector, step
from tests.support.sinks import text_file

pytestmark = pytest.mark.spark

ROWS = some_rows().drop_columns("tags")


def appending(name):
    return text_file(name, file={"append": True})


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


WRITING = {
    "rows go on": chain(shapes.sort("k"), appending("a"), shapes.where("n"), shapes.sort("x", name="Again")),
    "two writes with steps between": chain(appending("a"), shapes.sort("k"), shapes.unique("k"), appending("b")),
    "a write in a branch that rejoins": shapes.routed(
        [appending("a"), shapes.to_output()], [step("Dummy", "No"), shapes.to_output()]
    ),
    "no rows": chain(shapes.where("k", "IS NULL"), shapes.where("k", name="Never"), text_file("a")),
    "constant rows are written beside": graph(
        ["INPUT", shapes.lookup("a"), "OUTPUT"], [shapes.grid(), text_file("a"), "Lookup"]
    ),
}


@pytest.mark.parametrize("shape", WRITING)
def test_files_and_rows_are_those_of_one_machine(spark, tmp_path, out, shape):
    path, counts, expected_counts = WRITING[shape].write(tmp_path / "writing.ktr"), {}, {}
    (local := tmp_path / "local").mkdir()
    expected = Transformation.load(path, variables={"DIR": local}).run(ROWS, expected_counts)
    result = RunKettleTrans(path, variables={"DIR": out}).transform(frame_of(spark, ROWS, 3), counts)
    assert comparable(table_of(result)) == comparable(expected)
    assert files_in(out) == files_in(local) != {}
    assert counts == expected_counts


def test_neither_failed_tasks_nor_reading_twice_repeat_a_write(spark, monkeypatch, tmp_path, out):
    monkeypatch.setattr(driver_stage, "MOST_BYTES", 1000)
    path = chain(appending("a")).write(tmp_path / "once.ktr")
    function = RunKettleTrans(path, variables={"DIR": out})
    frame = failing_once(spark.range(0, 30, 1, 2))
    assert "on the driver: 'a'" in function.explain(frame)
    assert not files_in(out)
    result = function.transform(frame)
    assert [row.id for row in failing_once(result).collect()] == [row.id for row in result.collect()] == list(range(30))
    assert (out / "a").read_text().split() == list(map(str, range(30)))


def test_a_failure_after_the_write_leaves_the_old_file(spark, tmp_path, out):
    (out / "a").write_text("old")
    function = RunKettleTrans(chain(text_file("a"), shapes.parse()).write(tmp_path / "t.ktr"), variables={"DIR": out})
    with pytest.raises(Exception, match="step 'Parse'"):
        function.transform(frame_of(spark, {"s": ["1", "oops"]}))
    assert files_in(out) == {"a": b"old"}


def test_the_column_form_and_streams_refuse_a_write(spark, tmp_path, out):
    path = chain(text_file("a"), input=injector(value="Integer")).write(tmp_path / "t.ktr")
    function = RunKettleTrans(path, variables={"DIR": out})
    with pytest.raises(UnsupportedError, match=r"step 'a'.*\.transform"):
        function("value")
    with pytest.raises(UnsupportedError, match=r"step 'a'.*foreachBatch"):
        function.transform(spark.readStream.format("rate").load())
    assert not files_in(out)


def test_text_in_parts(spark, setting, tmp_path, out):
    function = RunKettleTrans(chain(text_file("a")).write(tmp_path / "t.ktr"), variables={"DIR": out})
    with setting("spark.kettle.textParts", "true"):
        function.transform(spark.range(0, 9, 1, 3))
        assert function.transform(failing_once(spark.range(0, 4, 1, 2))).count() == 4
        assert [path.name for path in out.iterdir()] == ["a"]
        parts = {name: text.split() for name, text in files_in(out / "a").items()}
        assert parts == {"part-00000": [b"id", b"0", b"1"], "part-00001": [b"id", b"2", b"3"]}
        (out / "a" / "notes").touch()
        with pytest.raises(StepError, match=r"step 'a'.*holds other files"):
            function.transform(spark.range(1))


@pytest.mark.pdi
def test_a_write_on_pdi_runs_on_the_driver(spark, tmp_path, out):
    path = chain(appending("a")).write(tmp_path / "pdi.ktr")
    function = RunKettleTrans(path, variables={"DIR": out}, engine="pdi")
    result = function.transform(failing_once(frame_of(spark, pa.table({"s": list("abcd")}), 2)))
    assert [row.s for row in result.collect()] == [row.s for row in result.collect()] == list("abcd")
    assert (out / "a").read_text().split() == list("abcd")
