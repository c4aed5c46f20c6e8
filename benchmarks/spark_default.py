"""Spark's default against the better of `compile=True` and `compile=False` on the real cases, planning included.

Each case has a hundredth of `--rows`, read from Parquet and written to the `noop` sink, in a session that has been
warmed up. Each physical plan is timed once, so settings that give the same plan have the same time. Spark's cache of
generated code is off, so that no setting gains from the one before it.
"""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from statistics import median

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from tabulate import tabulate

from benchmarks import data
from benchmarks.cases import Case, scaled_cases
from benchmarks.measuring import seconds
from benchmarks.on_spark import drain, session
from kettle_bridge.udfs.spark import RunKettleTrans

_TARGET = 0.85


def measure(scratch: Path, arguments: Namespace) -> str:
    return compare(scratch, scaled_cases(arguments.cases, arguments.rows // 100)) if arguments.cases else ""


def compare(scratch: Path, cases: Iterable[Case]) -> str:
    spark = session({"spark.sql.codegen.cache.maxEntries": "0", "spark.sql.shuffle.partitions": "2"})
    cleanse = Case("cleanse", data.WORKLOADS["cleanse"], data.SETTINGS, data.table("cleanse", 20_000))
    timings(cleanse, frame_of(spark, scratch, cleanse))
    ratios = []
    for case in cases:
        default, *others = timings(case, frame_of(spark, scratch, case))
        ratios.append(min(others) / default)
        print(f"{ratios[-1]:5.2f} {case.name}", *(f"{each:.1f}" for each in (default, *others)), flush=True)
    spark.stop()
    line = (len(ratios), f"{min(ratios):.2f}", f"{median(ratios):.2f}", sum(each < _TARGET for each in ratios))
    return tabulate([line], ("Cases", "Lowest ratio", "Median", f"Below {_TARGET}"), "github", disable_numparse=True)


def timings(case: Case, frame: DataFrame) -> list[float]:
    """The seconds that the default, `compile=True` and `compile=False` take; 1 if there is no choice."""
    functions = [RunKettleTrans(case.path, compile=each, **case.options) for each in (None, True, False)]
    plans = [tuple(line.partition(" (")[0] for line in each.explain(frame).splitlines()) for each in functions]
    if len(set(plans)) == 1:
        return [1.0] * 3
    times = {
        plan: seconds(lambda function=function: drain(function.transform(frame)))
        for plan, function in dict(zip(plans[::-1], functions[::-1], strict=True)).items()
    }
    return [times[plan] for plan in plans]


def frame_of(spark: SparkSession, scratch: Path, case: Case) -> DataFrame:
    folder, half = scratch / case.name, -(-case.table.num_rows // 2)
    folder.mkdir(exist_ok=True)
    # Spark's own names need not be valid in Parquet, and its timestamps are instants.
    kinds = [pa.timestamp("us", "UTC") if pa.types.is_timestamp(kind) else kind for kind in case.table.schema.types]
    names = [f"c{at}" for at in range(len(kinds))]
    table = case.table.rename_columns(names).cast(pa.schema(zip(names, kinds, strict=True)))
    for part in range(2):
        pq.write_table(table.slice(part * half, half), folder / f"{part}.parquet")
    return spark.read.parquet(str(folder)).toDF(*case.table.column_names)
