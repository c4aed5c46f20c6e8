"""Moves Arrow tables in and out of Spark, and sets up workers that have nothing of this project."""

import shlex
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark import TaskContext
from pyspark.sql.pandas.types import from_arrow_schema

from kettle_bridge import Transformation

ROOT = Path(__file__).parents[3]
FULLNAME, CLEANSE = (ROOT / "transforms" / f"{name}.ktr" for name in ("fullname", "cleanse"))
PANDAS_UDF_NEEDS = ("pandas", "numpy", "pyarrow", "dateutil", "six", "pytz")
SCRIPTS_NEED = ("quickjs", "_quickjs")
POSTGRESQL_NEEDS = ("psycopg", "psycopg_binary", "typing_extensions")
QUIET_SESSION = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "3",
    "spark.sql.session.timeZone": "UTC",
}


def bare_python(folder, packages=PANDAS_UDF_NEEDS):
    """An interpreter that can import only these packages."""
    for spec in filter(None, map(find_spec, packages)):
        path = Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
        for part in (path, path.with_name(f"{path.name}.libs")):
            if part.exists():
                (folder / part.name).symlink_to(part)
    script, home = folder / "python", shlex.quote(str(folder))
    script.write_text(f'#!/bin/sh\ncd {home}\nexec {shlex.quote(sys.executable)} -S "$@"\n')
    script.chmod(0o755)
    return str(script)


def frame_of(spark, table, partitions=1):
    """The table's rows in their order, over that many partitions. Some may be empty."""
    table = pa.table(table)
    folder = Path(tempfile.mkdtemp(dir=spark.conf.get("spark.local.dir")))
    schema, size = from_arrow_schema(table.schema, prefer_timestamp_ntz=True), -(-len(table) // partitions)
    frame = None
    for at in range(partitions):
        pq.write_table(table.slice(at * size, size), folder / f"{at}.parquet")
        part = spark.read.schema(schema).parquet(str(folder / f"{at}.parquet"))
        frame = frame.union(part) if frame else part
    return frame


def failing_once(frame):
    """The same rows, from tasks whose first attempt fails after its first batch."""

    def fail(batches):
        for batch in batches:
            yield batch
            if not TaskContext.get().attemptNumber():
                raise RuntimeError("on purpose")

    return frame.mapInArrow(fail, frame.schema)


def table_of(frame):
    if hasattr(type(frame), "toArrow"):
        return frame.toArrow()
    batches = frame._collect_as_arrow()
    return pa.Table.from_batches(batches) if batches else pa.table({name: [] for name in frame.columns})


def comparable(table):
    """Names and rows, where NaN equals NaN, the zeros differ, and a timestamp is its microseconds."""

    def values(column):
        if pa.types.is_timestamp(column.type):
            column = column.cast(pa.timestamp("us", column.type.tz)).cast(pa.int64())
        return [repr(value) for value in column.to_pylist()]

    return table.column_names, list(zip(*map(values, table.columns), strict=True))


def local_result(path, data, **options):
    return Transformation.load(path, **{"timezone": "UTC", **options}).run(data)


def physical_plan(frame):
    return frame._jdf.queryExecution().executedPlan().toString()


def python_stages(frame):
    plan = physical_plan(frame)
    return sum(plan.count(name) for name in ("MapInArrow", "EvalPython", "InPandas"))
