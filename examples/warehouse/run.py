"""Loads two days of made-up sales into a star schema, with the Kettle job beside this file."""

import argparse
import sys
from pathlib import Path

from sources import write_sources

from kettle_bridge.cli.main import main

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--database", metavar="URL", help="such as postgresql://etl@localhost/dwh (default: SQLite)")
parser.add_argument("--spark", action="store_true", help="run the transformations on Spark")
parser.add_argument("--facts", type=int, default=10_000, help="sales a day")
parser.add_argument("--work", type=Path, default=Path("warehouse-work"), help="for the sources, rejects and database")
options = parser.parse_args()

command = ["run", str(Path(__file__).with_name("nightly.kjb")), "-p", f"WORK={options.work.absolute()}"]
command += ["--connection", f"warehouse={options.database}"] if options.database else []
command += ["--spark"] if options.spark else []
for day in (1, 2):
    write_sources(options.work, day, options.facts)
    if status := main([*command, "-p", f"DAY={day}"]):
        sys.exit(status)
print(f"The tables are in {'your database' if options.database else options.work / 'warehouse.db'}.")
print(f"The rejected sales are in {options.work / 'out'}.")
