"""Streams, Spark Connect, separate executors, PDI and the examples."""

import json
import os
import runpy
import socket
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest

from kettle_bridge import UnsupportedError
from kettle_bridge.udfs.spark import RunKettleTrans
from tests.engines.pdi.support import PUT, java_step
from tests.engines.spark import shapes
from tests.engines.spark.shapes import SHAPES, some_rows
from tests.engines.spark.support import (
    PANDAS_UDF_NEEDS,
    ROOT,
    SCRIPTS_NEED,
    bare_python,
    comparable,
    frame_of,
    local_result,
    physical_plan,
    table_of,
)
from tests.support.java import BRIEF_JVM
from tests.support.ktr import chain, injector
from tests.support.sinks import text_file

pytestmark = pytest.mark.spark

FAULT_JOB = Path(__file__).with_name("fault_job.py")
FULL_NAME = "FSJ-FIRSTNAME jwcdf-name"


def run(arguments, folder, **variables):
    """In a process of its own, since one holds only one Spark."""
    environment = {**os.environ, "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable, **variables}
    environment["JAVA_TOOL_OPTIONS"] = BRIEF_JVM
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        timeout=1400,
    )
    assert done.returncode == 0, done.stderr[-5000:]
    return done.stdout


@pytest.fixture
def stream(spark, tmp_path):
    (tmp_path / "in").mkdir()
    pq.write_table(some_rows(), tmp_path / "in" / "rows.parquet")
    return spark.readStream.schema(spark.read.parquet(str(tmp_path / "in")).schema).parquet(str(tmp_path / "in"))


@pytest.mark.parametrize("shape", ["branches that rejoin", "copies that rejoin", "lookup in constants"])
def test_row_by_row_shapes_work_on_a_stream(spark, tmp_path, stream, shape):
    path = SHAPES[shape].write(tmp_path / "shape.ktr")
    writer = RunKettleTrans(path).transform(stream).writeStream.format("memory").queryName("streamed")
    writer.option("checkpointLocation", str(tmp_path / "state")).trigger(availableNow=True).start().awaitTermination()
    assert comparable(table_of(spark.table("streamed"))) == comparable(local_result(path, some_rows()))


def test_a_stream_refuses_a_step_that_spans_rows(tmp_path, stream):
    with pytest.raises(UnsupportedError, match=r"step 'Number'.*foreachBatch"):
        RunKettleTrans(chain(shapes.sequence()).write(tmp_path / "number.ktr")).transform(stream)


@pytest.fixture
def output_of_example(spark, monkeypatch, capsys):
    """An example finds the tests' session, which must outlive it."""
    monkeypatch.setattr(type(spark), "stop", lambda _: None)

    def output_of(name):
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return output_of


def test_the_example(output_of_example):
    assert output_of_example("spark_fullname.py").count(FULL_NAME) == 3


@pytest.mark.pdi
def test_the_audit_example(output_of_example):
    table = output_of_example("audit_fields.py").replace(" ", "").splitlines()
    assert table[3:6] == ["|1|id|Integer|0|3|", "|2|name|String|1|1|", "|3|born|Date|1|2|"]


@pytest.fixture
def cluster(tmp_path):
    """The variables for a job that starts executors."""
    # A cluster's workers write into Spark's home.
    (home := tmp_path / "home").mkdir()
    for part in ("bin", "jars", "python"):
        (home / part).symlink_to(Path(pyspark.__file__).with_name(part))
    (home / "RELEASE").touch()
    (worker := tmp_path / "worker").mkdir()
    python = bare_python(worker, (*PANDAS_UDF_NEEDS, *SCRIPTS_NEED))
    return {"SPARK_HOME": str(home), "SPARK_SCALA_VERSION": "2.13", "PYSPARK_PYTHON": python}


@pytest.mark.slow
@pytest.mark.timeout(1500)
def test_no_fault_of_the_cluster_loses_or_doubles_a_row(tmp_path, cluster):
    """Its executors have neither the library nor the file."""
    # With PYTHONPATH, the workers too could import the project.
    job = f"import sys; sys.path.append({str(ROOT)!r}); import runpy; runpy.run_path({str(FAULT_JOB)!r})"
    outcome = json.loads(run(["-c", job], tmp_path, **cluster))
    assert len(outcome["wrong"]) == 4
    assert not any(outcome["wrong"].values()), outcome["wrong"]
    assert outcome["sorted rows"] == 300
    written = [int(line.rpartition(";")[2]) for line in (tmp_path / "written").read_text("utf-8").splitlines()]
    assert written == outcome["numbers"] == list(range(10, 910, 3))


# Only Spark 4 comes with a Connect server.
if not pyspark.__version__.startswith("3."):

    def test_spark_connect(tmp_path):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (worker := tmp_path / "worker").mkdir()
        path = chain(shapes.sort("id", ascending=False), text_file("out")).write(tmp_path / "write.ktr")
        job = [Path(__file__).with_name("remote_job.py"), port, path]
        assert run(job, tmp_path, PYSPARK_PYTHON=bare_python(worker)) == "agreed\n"


COUNTING = java_step(f'get(Fields.Out, "nth").setValue(row, Long.valueOf(seen)); {PUT}', nth="Integer")
SHOUTING = java_step(f'get(Fields.Out, "loud").setValue(row, row[0] + "!"); {PUT}', loud="String")


@pytest.mark.pdi
def test_a_java_class_runs_on_one_partition_with_a_warning(spark, tmp_path):
    path = chain(COUNTING).write(tmp_path / "java.ktr")
    with pytest.warns(UserWarning, match="step 'Java' .* one partition"):
        result = table_of(RunKettleTrans(path).transform(frame_of(spark, some_rows(), 7)))
    assert result["nth"].to_pylist() == list(range(1, 41))
    assert comparable(result.drop_columns("nth")) == comparable(some_rows())


@pytest.mark.pdi
@pytest.mark.parametrize("declared", ["row", ["k"]])
def test_a_declared_java_class_stays_parallel(spark, tmp_path, declared):
    path, counts = chain(SHOUTING).write(tmp_path / "java.ktr"), {}
    function, frame = RunKettleTrans(path, partitioning={"Java": declared}), frame_of(spark, some_rows(), 2)
    assert "SinglePartition" not in physical_plan(function.transform(frame))
    assert comparable(table_of(function.transform(frame, counts))) == comparable(local_result(path, some_rows()))
    assert counts["Java"].written == 40


@pytest.mark.pdi
def test_a_java_class_as_a_column_with_pdi_named_by_a_spark_setting(spark, setting, monkeypatch, tmp_path):
    path = chain(SHOUTING, input=injector(s="String")).write(tmp_path / "java.ktr")
    with setting("spark.kettle.home", os.environ["KETTLE_HOME"]):
        monkeypatch.delenv("KETTLE_HOME")
        shout = RunKettleTrans(path, partitioning={"Java": "row"})
        assert spark.sql("SELECT 'hi' s").select(shout("s").alias("row")).first().row.loud == "hi!"


@pytest.mark.pdi
def test_a_failing_java_class_names_its_step(spark, tmp_path):
    path = chain(java_step('if (seen > 0) throw new KettleException("on purpose");')).write(tmp_path / "java.ktr")
    with pytest.raises(Exception, match=r"step 'Java'.*\s*on purpose"):
        RunKettleTrans(path, partitioning={"Java": "row"}).transform(spark.range(1)).collect()


@pytest.mark.pdi
def test_several_inputs_and_outputs_on_pdi(spark, tmp_path):
    copying = {**shapes.lookup("Names"), "distribute": False}
    ktr = shapes.graph(["INPUT", copying, "OUTPUT"], [injector("Names"), "Lookup", shapes.sort("found")])
    path = ktr.write(tmp_path / "lookup.ktr")
    tables = {"INPUT": some_rows().select(["k", "n"]), "Names": pa.table({"key": ["a", "b"], "label": ["1", "2"]})}
    ends = {"input_step": list(tables), "output_step": ["OUTPUT", "Sort"], "engine": "pdi"}
    results = RunKettleTrans(path, **ends).transform({name: frame_of(spark, tables[name], 2) for name in tables})
    for name, expected in local_result(path, tables, **ends).items():
        assert comparable(table_of(results[name])) == comparable(expected)
