"""Measures every speed target side by side, and peak memory. docs/benchmarks.md has the method."""

import argparse
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import data, engines, filters, memory, report
from benchmarks.measuring import Comparison

PARTS = ["engines", "spark", "filters", "memory"]
PAGE = data.ROOT / "docs" / "benchmarks.md"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--slow-rows", type=int, default=2_000_000, help="for PDI, and for JavaScript")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--write-docs", action="store_true", help="put the results into docs/benchmarks.md")
    arguments = parser.parse_args()
    parts = list(arguments.only)
    if "engines" in parts and not os.environ.get("KETTLE_HOME"):
        parts.remove("engines")
        print("KETTLE_HOME is not set, so all that is measured against PDI is left out.")
    with tempfile.TemporaryDirectory() as scratch:
        comparisons = []
        for comparison in _compare(Path(scratch), parts, arguments):
            print(f"{comparison.subject}: {comparison.ratio:.2f}", flush=True)
            comparisons.append(comparison)
        tables = {"speed": report.speed_table(comparisons)} if comparisons else {}
        if "memory" in parts:
            footprints = list(memory.footprints(Path(scratch), arguments.rows, parts))
            tables["memory"] = report.memory_table(footprints, arguments.rows)
    for name, table in tables.items():
        print(f"\n{table}")
        if arguments.write_docs:
            report.replace_section(PAGE, name, table)
    if arguments.write_docs and comparisons:
        report.draw_chart(comparisons, PAGE.with_suffix(".svg"))


def _compare(scratch: Path, parts: list[str], arguments: argparse.Namespace) -> Iterator[Comparison]:
    if "engines" in parts:
        yield from engines.compare(arguments.rows, arguments.slow_rows, arguments.repeats)
    if "spark" in parts:
        from benchmarks import on_spark

        yield from on_spark.compare(scratch, arguments.rows, arguments.repeats)
    if "filters" in parts:
        yield from filters.compare(scratch, arguments.rows, arguments.repeats)


main()
