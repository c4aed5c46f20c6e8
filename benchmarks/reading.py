"""Reading files: CSV File Input against PDI, and the command line's own readers against plain pyarrow.

The file has five typed columns: two Integers, a String, a Number and a Date. Both engines run the same whole
transformation without lazy conversion, whose rows end in a Dummy. PDI runs in a JVM that is already warm, on fewer
rows, and the rates are compared. pyarrow gets one core and guesses the types, as the command line does.
"""

import sys
from argparse import Namespace
from collections import deque
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, json

from benchmarks import data
from benchmarks.measuring import Comparison, Footprint, best, peak_memory, require_same, seconds
from benchmarks.report import memory_table, speed_table
from kettle_bridge import Transformation, execute
from kettle_bridge.connectors.row_files.csv_reader import read_csv
from kettle_bridge.connectors.row_files.jsonl_reader import read_jsonl
from kettle_bridge.connectors.row_files.text_tables import ReadOptions

KTR = data.ROOT / "benchmarks" / "workloads" / "csv_input.ktr"
CSV_TARGET, TABLE_TARGET = 6, 1 / 3
_TEMPLATES = {
    "csv": "{},{},{},{},{}\n",
    "jsonl": '{"id":{},"customer":"{}","qty":{},"amount":{},"day":"{}"}\n',
}


def measure(scratch: Path, arguments: Namespace) -> str:
    rows, few = arguments.rows // 2, arguments.rows // 20
    large, small, lines = write(scratch, "csv", rows), write(scratch, "csv", few), write(scratch, "jsonl", few * 2)
    sample = {"FILE": write(scratch, "csv", min(few, 20_000))}
    ours, pdi = (
        Transformation.load(KTR, [], engine=engine, variables=sample, **data.SETTINGS).run({})
        for engine in ("arrow", "pdi")
    )
    require_same(ours == pdi, "CSV File Input")
    pa.set_cpu_count(1)
    sides = (
        partial(_whole, large, "arrow"),
        partial(_whole, small, "pdi"),
        lambda: deque(read_csv(large, "", ReadOptions()), 0),
        lambda: csv.read_csv(large, csv.ReadOptions(use_threads=False)),
        lambda: deque(read_jsonl(lines, "", ReadOptions()), 0),
        lambda: json.read_json(lines, json.ReadOptions(use_threads=False)),
    )
    times = best(arguments.repeats, *(partial(seconds, side) for side in sides))
    speeds = [count / time for count, time in zip((rows, few, rows, rows, few * 2, few * 2), times, strict=True)]
    comparisons = [
        Comparison("CSV File Input", "PDI", speeds[0], speeds[1], CSV_TARGET),
        Comparison("`--input` of CSV", "pyarrow on one core", speeds[2], speeds[3], round(TABLE_TARGET, 2)),
        Comparison("`--input` of JSON Lines", "pyarrow on one core", speeds[4], speeds[5], round(TABLE_TARGET, 2)),
    ]
    peaks = (peak_memory([sys.executable, "-m", __name__, path]) for path in (small, large))
    return f"{speed_table(comparisons)}\n\n{memory_table([Footprint('CSV File Input', *peaks)], rows)}"


def write(folder: Path, format: str, rows: int) -> Path:
    path, random, start = folder / f"{rows}.{format}", np.random.default_rng(0), 0
    days = pa.array(np.datetime64("2010-01-01") + np.arange(15 * 365)).cast(pa.string())
    with path.open("wb") as file:
        file.write(b"id,customer,qty,amount,day\n" * (format == "csv"))
        for batch in data.batches("group-by", rows):
            ids = pa.array(np.arange(start, start := start + len(batch)))
            columns = [ids, *batch.columns, days.take(random.integers(0, len(days), len(batch)))]
            first, *others = _TEMPLATES[format].split("{}")
            parts = [
                part for pair in zip(columns, others, strict=True) for part in (pair[0].cast(pa.string()), pair[1])
            ]
            file.write("".join(pc.binary_join_element_wise(first, *parts, "").to_pylist()).encode())
    return path


def _whole(path: Path | str, engine: str) -> None:
    execute(KTR, engine=engine, variables={"FILE": path}, **data.SETTINGS)


if __name__ == "__main__":
    _whole(sys.argv[1], "arrow")
