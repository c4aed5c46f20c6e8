"""Peak memory while sorting and grouping ten times the memory limit, each in a process of its own."""

import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tabulate import tabulate

from benchmarks import data
from benchmarks.measuring import peak_memory, require_same
from kettle_bridge import Transformation
from tests.support.ktr import chain
from tests.support.spanning import grouping, sort_by

_ROW_BYTES = 200
_TOTALS = (("SUM", "amount"), ("FIRST", "note"))
_WORK = {
    "Sort Rows, then Group By": chain(sort_by("key"), grouping("GroupBy", ["key"], *_TOTALS)),
    "Memory Group By": chain(grouping("MemoryGroupBy", ["key"], *_TOTALS)),
}


def measure(scratch: Path, arguments: Namespace) -> str:
    rows = 2 * arguments.rows
    limit, cells = rows * _ROW_BYTES // 10, []
    for name, ktr in _WORK.items():
        start = time.perf_counter()
        peak = peak_memory([sys.executable, "-m", __name__, ktr.write(scratch / "x.ktr"), rows, limit])
        sizes = (f"{size / 1e6:,.0f} MB" for size in (10 * limit, limit, peak))
        cells.append((name, *sizes, f"{peak / limit:.2f}", "1.5", f"{time.perf_counter() - start:.0f} s"))
    return tabulate(cells, ("", "Data", "Limit", "Peak", "Ratio", "Target", "Time"), "github", disable_numparse=True)


def _batches(rows: int) -> Iterator[pa.RecordBatch]:
    """Each key comes twice, far apart."""
    for start in range(0, rows, data.BATCH_ROWS):
        ids = np.arange(start, min(start + data.BATCH_ROWS, rows))
        keys = pc.ascii_lpad(pa.array(ids * 1_000_003 % (rows // 2)).cast(pa.string()), 12, "0")
        yield pa.record_batch({"key": keys, "amount": ids / 4, "note": pc.ascii_rpad(keys, _ROW_BYTES - 28, ".")})


if __name__ == "__main__":
    loaded = Transformation.load(sys.argv[1], memory_limit=int(sys.argv[3]), **data.SETTINGS)
    count = int(sys.argv[2])
    require_same(sum(batch.num_rows for batch in loaded.run_batches(_batches(count))) == count // 2, "spilling")
