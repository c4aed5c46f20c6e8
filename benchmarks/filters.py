"""`kettle-pig` and `kettle-hive` against a hand-written loop, and their start-up."""

import filecmp
import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import pyarrow.csv

from benchmarks import data
from benchmarks.measuring import ENVIRONMENT, Comparison, best, require_same, seconds
from benchmarks.report import speed_table

FILTERS = ("kettle-pig", "kettle-hive")


def command(name: str) -> list[str | Path]:
    return [Path(sys.executable).with_name(name), data.WORKLOADS["fullname"]]


def write_lines(folder: Path, rows: int) -> Path:
    path = folder / f"{rows}.tsv"
    if not path.exists():
        options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
        pyarrow.csv.write_csv(data.table("fullname", rows), path, options)
    return path


def measure(scratch: Path, arguments: Namespace) -> str:
    return speed_table(list(compare(scratch, arguments.rows, arguments.repeats)))


def compare(folder: Path, rows: int, repeats: int) -> Iterator[Comparison]:
    commands = {"loop": [sys.executable, Path(__file__).with_name("line_loop.py")]} | {n: command(n) for n in FILTERS}
    lines = write_lines(folder, rows)
    loop, *filters = best(repeats, *(partial(_time, each, lines, folder / name) for name, each in commands.items()))
    for name, taken in zip(FILTERS, filters, strict=True):
        require_same(filecmp.cmp(folder / name, folder / "loop", shallow=False), name)
        yield Comparison(f"`{name}`, fullname", "hand-written Python loop", rows / taken, rows / loop, 3)
    commands["loop"], line = [sys.executable, "-c", "import pyarrow.compute"], write_lines(folder, 1)
    bare, *starts = best(3 * repeats, *(partial(_time, each, line, folder / "start") for each in commands.values()))
    for name, taken in zip(FILTERS, starts, strict=True):
        yield Comparison(f"`{name}`, start-up", "`import pyarrow.compute`", 1 / taken, 1 / bare, 1 / 3, "starts/s")


def _time(arguments: Sequence[str | Path], source: Path, target: Path) -> float:
    with source.open("rb") as stdin, target.open("wb") as stdout:
        return seconds(lambda: subprocess.run(arguments, stdin=stdin, stdout=stdout, env=ENVIRONMENT, check=True))
