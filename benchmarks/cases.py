"""Recorded cases of real transformations, with their few input rows scaled up to many distinct ones.

A case is a JSON file with `transformation` (a path from there), `input_step`, `output_step`, `parameters`, and `input`,
which has `fields` (pairs of name and Kettle type) and `rows`.
"""

import base64
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from random import Random
from typing import Any

import pyarrow as pa

from benchmarks.data import SETTINGS
from kettle_bridge import KettleBridgeError, Transformation

Change = Callable[[Any, Random], Any]

_TRIAL_ROWS = 1_000
_TYPES = {
    "String": (pa.string(), str),
    "Integer": (pa.int64(), int),
    "Number": (pa.float64(), float),
    "BigNumber": (pa.decimal128(38, 18), Decimal),
    "Boolean": (pa.bool_(), bool),
    "Date": (pa.timestamp("ms"), datetime.fromisoformat),
    "Timestamp": (pa.timestamp("us"), datetime.fromisoformat),
    "Binary": (pa.binary(), base64.b64decode),
}


def _with_letters(text: str, random: Random) -> str:
    return text + "".join(random.choices("abcdefghijklmnopqrstuvwxyz", k=5))


def _with_other_digits(text: str, random: Random) -> str:
    return re.sub(r"[1-9]\d{2,}|\d", lambda found: str(random.randint(1, 10 ** len(found[0]) - 1)), text)


def _later(moment: datetime, random: Random) -> datetime:
    return moment + timedelta(seconds=random.randrange(10**8))


# Ways to make a value distinct, the most varied first.
_CHANGES: dict[str, list[Change]] = {
    "String": [lambda text, random: _with_letters(_with_other_digits(text, random), random), _with_other_digits],
    "Integer": [lambda number, random: number + random.randrange(10**6)],
    "Number": [lambda number, random: round(number + random.randrange(10**7) / 100, 3)],
    "BigNumber": [lambda number, random: number + Decimal(random.randrange(10**7)) / 100],
    "Date": [_later],
    "Timestamp": [_later],
}


@dataclass(frozen=True)
class Case:
    name: str
    path: Path
    options: dict[str, Any]  # for `Transformation.load`
    table: pa.Table


def scaled_cases(folder: Path, rows: int) -> Iterator[Case]:
    """Cases in which the transformation is meant to fail are left out."""
    for file in sorted(folder.glob("*.json")):
        case = json.loads(file.read_text(encoding="utf-8"))
        if "fails_in_step" not in case:
            options = {key: case[key] for key in ("input_step", "output_step", "parameters")} | SETTINGS
            path = (file.parent / case["transformation"]).resolve()
            yield Case(file.stem, path, options, _scaled(Transformation.load(path, **options), case["input"], rows))


def _scaled(transformation: Transformation, recorded: dict[str, Any], rows: int) -> pa.Table:
    """Each column gets the first change under which the run still succeeds, and gives about as many rows."""
    kinds = dict(recorded["fields"])
    samples = dict(zip(kinds, zip(*recorded["rows"], strict=True), strict=True))

    def column(name: str, change: Change | None, count: int) -> pa.Array:
        (arrow_type, read), random = _TYPES[kinds[name]], Random(name)
        values = [None if value is None else read(value) for value in samples[name]]
        if change is None:
            return pa.array(values, arrow_type).take([at % len(values) for at in range(count)])
        repeated = (values[at % len(values)] for at in range(count))
        return pa.array([None if value is None else change(value, random) for value in repeated], arrow_type)

    def rows_out(columns: dict[str, pa.Array]) -> int:
        try:
            return transformation.run(pa.table(columns)).num_rows
        except KettleBridgeError:
            return -1

    trial = {name: column(name, None, _TRIAL_ROWS) for name in kinds}
    usual, chosen = rows_out(trial), {}
    for name, kind in kinds.items():
        for change in _CHANGES.get(kind, ()):
            changed = trial | {name: column(name, change, _TRIAL_ROWS)}
            if usual / 2 <= rows_out(changed) <= max(2 * usual, _TRIAL_ROWS):
                trial, chosen[name] = changed, change
                break
    return pa.table({name: column(name, chosen.get(name), rows) for name in kinds})
