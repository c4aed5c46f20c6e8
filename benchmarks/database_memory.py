"""Peak memory while Table Output writes and Table Input reads a tenth of the rows and all of them, on PostgreSQL.

Each runs in a process of its own, and the server's memory is not counted.
"""

import sys
from argparse import Namespace
from collections import deque
from pathlib import Path

import numpy as np

from benchmarks.databases import COLUMNS, TYPES, customers, saved, table_input
from benchmarks.measuring import Footprint, peak_memory, require_same
from benchmarks.report import memory_table
from kettle_bridge import Transformation, execute
from tests.support.database_servers import PostgreSQL
from tests.support.databases import Database, serving
from tests.support.ktr import chain, injector
from tests.support.table_steps import table_output

_BATCH_ROWS = 50_000


def measure(scratch: Path, arguments: Namespace) -> str:
    written, read = [], []
    with serving(PostgreSQL()) as server:
        database = Database(server.kind, server)
        write = saved(chain(table_output(), input=injector(**TYPES)), database, scratch / "write.ktr")
        scan = saved(table_input(), database, scratch / "read.ktr")
        for rows in (arguments.rows // 10, arguments.rows):
            database.reset(f"CREATE TABLE t (id bigint, {COLUMNS})")
            written.append(peak_memory([sys.executable, "-m", __name__, write, rows]))
            require_same(database.run("SELECT count(*) FROM t") == [(rows,)], "Table Output")
            read.append(peak_memory([sys.executable, "-m", __name__, scan, 0]))
    return memory_table([Footprint("Table Output", *written), Footprint("Table Input", *read)], arguments.rows)


def _work(path: str, rows: int) -> None:
    if not rows:
        execute(path, timezone="UTC")
        return
    ranges = (np.arange(start, min(start + _BATCH_ROWS, rows)) for start in range(0, rows, _BATCH_ROWS))
    batches = (batch for ids in ranges for batch in customers(ids).to_batches())
    deque(Transformation.load(path, timezone="UTC").run_batches(batches), maxlen=0)


if __name__ == "__main__":
    _work(sys.argv[1], int(sys.argv[2]))
