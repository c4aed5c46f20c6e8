"""The database steps on PostgreSQL. `databases` has the method."""

from argparse import Namespace
from pathlib import Path

from benchmarks.databases import measure_on
from tests.support.database_servers import PostgreSQL


def measure(scratch: Path, arguments: Namespace) -> str:
    return measure_on(PostgreSQL(), scratch, arguments)
