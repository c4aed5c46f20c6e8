"""Measures every speed target side by side, and peak memory. docs/benchmarks.md has the method."""

import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks import data, report

# Each section is a module whose `measure(scratch, arguments)` gives a Markdown table. True: it needs PDI.
SECTIONS = {
    "real_cases": True,
    "single_steps": False,
    "engines": True,
    "reading": True,
    "writing": True,
    "on_spark": False,
    "spark_default": False,
    "spark_wide": False,
    "filters": False,
    "on_postgresql": True,
    "on_mariadb": True,
    "memory": False,
    "database_memory": False,
    "spilling": False,
    "warehouse": True,
}
PAGE = data.ROOT / "docs" / "benchmarks.md"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--rows", type=int, default=10_000_000, help="other sizes are shares of this")
    parser.add_argument("--slow-rows", type=int, default=2_000_000, help="for PDI")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cases", type=Path, help="a folder of recorded cases of real transformations")
    parser.add_argument("--write-docs", action="store_true", help="put the results into docs/benchmarks.md")
    arguments = parser.parse_args()
    for name in arguments.only:
        if SECTIONS[name] and not os.environ.get("KETTLE_HOME"):
            print(f"{name} is left out, since KETTLE_HOME is not set.")
            continue
        with tempfile.TemporaryDirectory() as scratch:
            table = import_module(f"benchmarks.{name}").measure(Path(scratch), arguments)
        print(f"\n{name}\n{table}", flush=True)
        if arguments.write_docs and table:
            report.replace_section(PAGE, name, table)


main()
