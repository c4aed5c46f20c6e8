"""Both engines against PDI fed inside its own JVM."""

from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa

from benchmarks import data
from benchmarks.measuring import Comparison, best, require_same, seconds
from benchmarks.pdi_baseline import pdi_alone_seconds
from benchmarks.report import speed_table
from kettle_bridge import Transformation

TARGETS = {"fullname": 20, "cleanse": 8, "group-by": 5, "JavaScript": 10}
BRIDGE_TARGET = 0.7
BASELINE = "PDI fed inside its own JVM"
_ROWS_COMPARED = 300_000


def measure(scratch: Path, arguments: Namespace) -> str:
    return speed_table(list(compare(arguments.rows, arguments.slow_rows, arguments.repeats)))


def compare(rows: int, slow_rows: int, repeats: int) -> Iterator[Comparison]:
    for workload, target in TARGETS.items():
        path = data.WORKLOADS[workload]
        arrow, pdi = (Transformation.load(path, engine=engine, **data.SETTINGS) for engine in ("arrow", "pdi"))
        table = data.table(workload, slow_rows if workload == "JavaScript" else rows)
        sample, few = table.slice(0, _ROWS_COMPARED), table.slice(0, slow_rows)
        require_same(_settled(arrow.run(sample), workload) == _settled(pdi.run(sample), workload), workload)
        sides = [partial(_time, arrow, table), partial(pdi_alone_seconds, path, few)]
        sides += [partial(_time, pdi, few)] if workload in ("fullname", "cleanse") else []
        ours, alone, *bridged = best(repeats, *sides)
        yield Comparison(f"Arrow engine, {workload}", BASELINE, table.num_rows / ours, few.num_rows / alone, target)
        for taken in bridged:
            speeds = few.num_rows / taken, few.num_rows / alone
            yield Comparison(f"PDI through the bridge, {workload}", BASELINE, *speeds, BRIDGE_TARGET)


def _time(transformation: Transformation, table: pa.Table) -> float:
    return seconds(lambda: deque(transformation.run_batches(table.to_batches()), maxlen=0))


def _settled(result: pa.Table, workload: str) -> pa.Table:
    """Kettle gives the groups in no particular order."""
    return result.sort_by("customer") if workload == "group-by" else result
