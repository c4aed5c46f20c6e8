"""`RunKettleTrans` against hand-written Spark, reading Parquet."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from benchmarks import data, spark_baselines
from benchmarks.measuring import Comparison, best, require_same, seconds
from benchmarks.report import speed_table
from kettle_bridge.udfs.spark import RunKettleTrans

_FILES = 4


def session(settings: dict[str, str] | None = None) -> SparkSession:
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    options = {
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.session.timeZone": "UTC",
        **(settings or {}),
    }
    spark = SparkSession.builder.master("local[2]").config(map=options).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    return spark


def write_parquet(folder: Path, workload: str, rows: int) -> str:
    path = folder / f"{workload}-{rows}"
    if not path.exists():
        path.mkdir()
        table, size = data.table(workload, rows), -(-rows // _FILES)
        for part in range(_FILES):
            pq.write_table(table.slice(part * size, size), path / f"{part}.parquet")
    return str(path)


def drain(frame: DataFrame) -> None:
    frame.write.format("noop").mode("overwrite").save()


def measure(scratch: Path, arguments: Namespace) -> str:
    return speed_table(list(compare(scratch, arguments.rows, arguments.repeats)))


def compare(folder: Path, rows: int, repeats: int) -> Iterator[Comparison]:
    spark = session()
    fullname, cleanse = (RunKettleTrans(data.WORKLOADS[name]) for name in ("fullname", "cleanse"))
    uncompiled = RunKettleTrans(data.WORKLOADS["fullname"], compile=False)

    def column_form(people: DataFrame) -> DataFrame:
        return people.select(fullname("firstname", "lastname").alias("fullname"))

    def measure(
        subject: str,
        workload: str,
        ours: Callable,
        baseline: str,
        theirs: Callable,
        target: float,
        turns: int = repeats,
    ) -> Comparison:
        source = spark.read.parquet(write_parquet(folder, workload, rows))
        frames = ours(source), theirs(source)
        require_same(_digest(frames[0], frames[0].columns) == _digest(frames[1], frames[0].columns), subject)
        times = best(turns, *(partial(seconds, partial(drain, frame)) for frame in frames))
        return Comparison(
            f"{subject}, {workload}", f"hand-written {baseline}", rows / times[0], rows / times[1], target
        )

    hand = spark_baselines
    # These runs are short, and the JVM is still warming up.
    yield measure(
        "`.transform`", "fullname", fullname.transform, "Spark functions", hand.fullname_functions, 0.9, 3 * repeats
    )
    yield measure("`.transform`", "cleanse", cleanse.transform, "Spark functions", hand.cleanse_functions, 0.9)
    yield measure(
        "`.transform`, compiling off", "fullname", uncompiled.transform, "`mapInArrow`", hand.fullname_map_in_arrow, 0.9
    )
    yield measure("Column form", "fullname", column_form, "pandas UDF", hand.fullname_pandas_udf, 1)
    spark.stop()


def _digest(frame: DataFrame, columns: list[str]) -> tuple[int, ...]:
    return tuple(frame.agg(F.count("*"), F.bit_xor(F.xxhash64(*columns))).first())
