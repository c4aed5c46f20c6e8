"""Spark's default against the better of `compile=True` and `compile=False`, planning included.

The transformations are a wide one, with 30 conversions over 40 columns, and the real cases, on a fiftieth of `--rows`.
Each is read from Parquet and written to the `noop` sink, in a session that has been warmed up. Settings that give
the same physical plan are timed once, and so have the ratio 1. Spark's cache of generated code is off, so that no
setting gains from the one before it.
"""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from xml.etree import ElementTree

import numpy as np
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
_CONVERSIONS = [("Number", "#,##0.00"), ("Date", "yyyy-MM-dd"), ("Integer", "#")]


def measure(scratch: Path, arguments: Namespace) -> str:
    rows = arguments.rows // 50
    spark = session({"spark.sql.codegen.cache.maxEntries": "0", "spark.sql.shuffle.partitions": "2"})
    cleanse = Case("cleanse", data.WORKLOADS["cleanse"], data.SETTINGS, data.table("cleanse", rows))
    timings(cleanse, frame_of(spark, scratch, cleanse))
    ratios = {}
    for case in _cases(scratch, arguments.cases, rows):
        default, *others = timings(case, frame_of(spark, scratch, case))
        ratios[case.name] = min(others) / default
        print(f"{ratios[case.name]:5.2f} {case.name}: " + ", ".join(f"{each:.1f} s" for each in (default, *others)))
    spark.stop()
    wide = ratios.pop("wide")
    lines = [("Wide", 1, f"{wide:.2f}", f"{wide:.2f}", int(wide < _TARGET))]
    if real := list(ratios.values()):
        lines.append(("Real", len(real), f"{min(real):.2f}", f"{median(real):.2f}", sum(x < _TARGET for x in real)))
    return tabulate(lines, ("", "Cases", "Lowest", "Median", f"Below {_TARGET}"), "github", disable_numparse=True)


def _cases(scratch: Path, folder: Path | None, rows: int) -> Iterator[Case]:
    yield wide_case(scratch, 30, rows)
    if folder:
        yield from scaled_cases(folder, rows)


def timings(case: Case, frame: DataFrame) -> list[float]:
    """The seconds that the default, `compile=True` and `compile=False` take."""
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


def wide_case(scratch: Path, steps: int, rows: int) -> Case:
    """Each step converts one text column to a Number, a Date or an Integer. Ten more columns pass through."""
    random = np.random.default_rng(0)
    columns = {}
    for at in range(steps + 10):
        whole = random.integers(0, 30_000, rows, dtype=np.int32)
        values = (pa.array(whole / 4), pa.array(whole).cast(pa.date32()), pa.array(whole))[at % 3]
        columns[f"f{at}"] = values.cast(pa.string())
    root, names = ElementTree.Element("transformation"), ["INPUT", *(f"Convert {at}" for at in range(steps)), "OUTPUT"]
    _add(root, "info", name="wide")
    order = _add(root, "order")
    for at, name in enumerate(names):
        step = _add(root, "step", name=name, type={"INPUT": "Injector", "OUTPUT": "Dummy"}.get(name, "SelectValues"))
        if 0 < at <= steps:
            kind, mask = _CONVERSIONS[(at - 1) % 3]
            _add(_add(step, "fields"), "meta", name=f"f{at - 1}", type=kind, conversion_mask=mask)
        if at:
            _add(order, "hop", **{"from": names[at - 1], "to": name, "enabled": "Y"})
    ElementTree.ElementTree(root).write(path := scratch / f"wide-{steps}.ktr")
    return Case("wide", path, data.SETTINGS, pa.table(columns))


def _add(parent: ElementTree.Element, tag: str, /, **texts: str) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag)
    for name, text in texts.items():
        ElementTree.SubElement(element, name).text = text
    return element
