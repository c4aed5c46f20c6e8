"""The database steps on MariaDB. `databases` has the method."""

from argparse import Namespace
from pathlib import Path

from benchmarks.databases import measure_on
from tests.support.database_servers import MariaDB


def measure(scratch: Path, arguments: Namespace) -> str:
    return measure_on(MariaDB(), scratch, arguments)
