"""One day of examples/warehouse into an empty PostgreSQL, by `kettle-bridge kitchen` and by kitchen.sh.

Each is a command of its own, timed from start to end, so start-up counts. The facts are a tenth of --rows. Both
must leave the same tables.
"""

import os
import subprocess
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

from benchmarks.measuring import ENVIRONMENT, Comparison, best, require_same, seconds
from benchmarks.report import speed_table
from tests.support.database_servers import PostgreSQL
from tests.support.databases import Database, serving
from tests.support.warehouse import copy_for, write_sources

_CONTENT = (
    "SELECT count(*), sum(hashtext(f::text)) FROM fact_sales f UNION ALL "
    "SELECT count(*), sum(hashtext(c::text)) FROM dim_customer c"
)


def measure(scratch: Path, arguments: Namespace) -> str:
    facts, kitchen = arguments.rows // 10, Path(os.environ["KETTLE_HOME"], "kitchen.sh")
    write_sources(scratch, 1, facts)
    # Kitchen makes a .kettle folder in KETTLE_HOME, which would then hide the user's own.
    contents, environment = set(), {name: value for name, value in ENVIRONMENT.items() if name != "KETTLE_HOME"}
    with serving(PostgreSQL(durable=True)) as server:
        database = Database("postgresql", server)

        def load(*command: object) -> float:
            job = _with_values(copy_for(database, scratch / "job"), database.reset("SELECT 1"))
            words = [*command, f"-file={job}", f"-param:WORK={scratch}", "-level=Error"]
            taken = seconds(partial(subprocess.run, words, check=True, stdout=subprocess.DEVNULL, env=environment))
            contents.add(tuple(database.run(_CONTENT)))
            return taken

        ours = partial(load, sys.executable, "-m", "kettle_bridge", "kitchen", "--engine", "arrow")
        times = best(arguments.repeats, ours, partial(load, kitchen))
    require_same(len(contents) == 1, "warehouse")
    subject = f"The example warehouse, {facts:,} facts"
    return speed_table([Comparison(subject, "Kitchen", facts / times[0], facts / times[1], 5)])


def _with_values(job: Path, variables: dict[str, str]) -> Path:
    for file in job.parent.glob("*.k??"):
        for name, value in variables.items():
            file.write_text(file.read_text().replace(f"${{{name}}}", value))
    return job
