"""Peak memory at a tenth of the rows and at all of them, each in a process of its own."""

import os
import sys
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from benchmarks import data, filters
from benchmarks.measuring import Footprint, peak_memory
from benchmarks.report import memory_table
from kettle_bridge import Transformation


def measure(scratch: Path, arguments: Namespace) -> str:
    return memory_table(list(footprints(scratch, arguments.rows)), arguments.rows)


def footprints(folder: Path, rows: int) -> Iterator[Footprint]:
    def both(subject: str, peak: Callable[[int], int], note: str = "") -> Footprint:
        return Footprint(subject, peak(rows // 10), peak(rows), note)

    def child(*arguments: object) -> list[object]:
        return [sys.executable, "-m", __name__, *arguments]

    def engine(name: str, workload: str) -> Callable[[int], int]:
        return lambda count: peak_memory(child(name, workload, count))

    def filtering(name: str) -> Callable[[int], int]:
        def peak(count: int) -> int:
            with filters.write_lines(folder, count).open("rb") as lines:
                return peak_memory(filters.command(name), stdin=lines)

        return peak

    def spark_workers(count: int) -> int:
        from benchmarks.on_spark import write_parquet

        return peak_memory(child("spark", "fullname", write_parquet(folder, "fullname", count)), _is_spark_worker)

    yield both("Arrow engine, cleanse", engine("arrow", "cleanse"))
    size = sum(batch.nbytes for batch in data.batches("group-by", rows))
    yield both("Arrow engine, group-by", engine("arrow", "group-by"), f"it sorts {size / 1e6:,.0f} MB")
    for workload in ("fullname", "cleanse") if os.environ.get("KETTLE_HOME") else ():
        yield both(f"PDI through the bridge, {workload}", engine("pdi", workload), "Python and the JVM")
    for name in filters.FILTERS:
        yield both(f"`{name}`, fullname", filtering(name))
    yield both("Spark, compiling off, fullname", spark_workers, "all Python workers")


def _is_spark_worker(process: psutil.Process) -> bool:
    return "pyspark.daemon" in process.cmdline()


def _work(engine: str, workload: str, rows_or_folder: str) -> None:
    if engine == "spark":
        from benchmarks.on_spark import RunKettleTrans, drain, session

        drain(RunKettleTrans(data.WORKLOADS[workload], compile=False).transform(session().read.parquet(rows_or_folder)))
    else:
        transformation = Transformation.load(data.WORKLOADS[workload], engine=engine, **data.SETTINGS)
        deque(transformation.run_batches(data.batches(workload, int(rows_or_folder))), maxlen=0)


if __name__ == "__main__":
    _work(*sys.argv[1:])
