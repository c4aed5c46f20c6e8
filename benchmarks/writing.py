"""Text File Output against PDI.

Both engines run the same whole transformation: Generate Rows and Add Sequence give an Integer that differs in each
row, Calculator makes a Number and a Date from it, and Text File Output writes these with two Strings, by masks. So the
time includes making the rows. PDI runs in a JVM that is already warm, on fewer rows, and the rates are compared.
"""

import filecmp
import sys
from argparse import Namespace
from functools import partial
from itertools import pairwise
from pathlib import Path

from benchmarks import data
from benchmarks.measuring import Comparison, Footprint, best, peak_memory, require_same, seconds
from benchmarks.report import memory_table, speed_table
from kettle_bridge import execute
from tests.support.ktr import Ktr, step

TARGET = 5
_CONSTANTS = [
    {"name": "customer", "type": "String", "nullif": "Lovelace; Ada"},
    {"name": "city", "type": "String", "nullif": "London"},
    {"name": "factor", "type": "Number", "nullif": "0.25", "format": "0.00"},
    {"name": "first", "type": "Date", "nullif": "2010-01-01", "format": "yyyy-MM-dd"},
]
_CALCULATIONS = [
    {"field_name": "amount", "calc_type": "MULTIPLY", "field_a": "factor", "field_b": "id", "value_type": "Number"},
    {"field_name": "time", "calc_type": "ADD_MINUTES", "field_a": "first", "field_b": "id", "value_type": "Date"},
]
_MASKS = {"id": "0", "customer": None, "city": None, "amount": "0.00", "time": "yyyy-MM-dd HH:mm:ss"}
_STEPS = [
    step("RowGenerator", limit="${ROWS}", fields={"field": _CONSTANTS}),
    step("Sequence", valuename="id", use_counter=True, start_at=1, increment_by=1, max_value=10**12),
    step("Calculator", calculation=_CALCULATIONS),
    step(
        "TextFileOutput",
        separator=";",
        enclosure='"',
        enclosure_fix_disabled=False,
        header=True,
        format="UNIX",
        encoding="UTF-8",
        file={"name": "${FILE}"},
        fields={"field": [{"name": name, "format": mask} for name, mask in _MASKS.items()]},
    ),
]


def measure(scratch: Path, arguments: Namespace) -> str:
    path = Ktr(_STEPS, list(pairwise(each["name"] for each in _STEPS))).write(scratch / "writing.ktr")
    rows, few = arguments.rows // 2, arguments.rows // 10
    for engine in ("arrow", "pdi"):
        _write(path, engine, few)
    require_same(filecmp.cmp(scratch / "arrow", scratch / "pdi", shallow=False), "Text File Output")
    sides = (partial(_write, path, "arrow", rows), partial(_write, path, "pdi", few))
    ours, pdi = best(arguments.repeats, *(partial(seconds, side) for side in sides))
    speed = speed_table([Comparison("Text File Output", "PDI", rows / ours, few / pdi, TARGET)])
    peaks = (peak_memory([sys.executable, "-m", __name__, path, count]) for count in (rows // 10, rows))
    return f"{speed}\n\n{memory_table([Footprint('Text File Output', *peaks)], rows)}"


def _write(path: Path, engine: str, rows: int) -> None:
    execute(path, engine=engine, variables={"FILE": path.with_name(engine), "ROWS": rows}, **data.SETTINGS)


if __name__ == "__main__":
    _write(Path(sys.argv[1]), "arrow", int(sys.argv[2]))
