"""What is run in each real host: a transformation, its options, the rows sent, and the rows that must return."""

import math
import re
import shutil
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from itertools import islice, product
from pathlib import Path

import pyarrow as pa

from tests.engines.pdi.support import text_step
from tests.support.ktr import chain, injector, step
from tests.support.spanning import meeting, stream_lookup
from tests.support.steps import sequence, sort, sum_by
from tests.udfs.support import FULLNAME, output_of

PLAIN_TEXTS = ["a", " a ", "é😀\u2028", "\\", "a\\", "\\t", "\\\\N", "%", "%e", "%09", '"a"', "(a,b)", "\x01\x02", "\0"]
_PIECES = ("", "\t", "\n", "\r", "\\", "N", "B", "T", "n", "%", "e", "0A", "\x02")
AWKWARD_TEXTS = [*PLAIN_TEXTS, *dict.fromkeys(map("".join, product(_PIECES, repeat=3)))]
AWKWARD_BYTES = [b"", b"test", b"\t", b"a\n", b"\r\n", b"\\N", b"%e", b"3\t\n\n", bytes(range(256))]
VALUES = {
    "whole": (pa.int64(), [0, -1, 2**53 + 1, 2**63 - 1, -(2**63)]),
    "small": (pa.int32(), [7, 2**31 - 1, -(2**31)]),
    "number": (
        pa.float64(),
        [0.1, 1.0, -0.0, 1e10, 1e21, 5e-324, 1.7976931348623157e308, math.inf, -math.inf, math.nan],
    ),
    "single": (pa.float32(), [1.1, 3e38, -math.inf, math.nan]),
    "big": (pa.decimal128(38, 20), [Decimal(text) for text in ("0", "1e-8", "-1.5", "9" * 18 + "." + "9" * 20)]),
    "flag": (pa.bool_(), [True, False]),
    "day": (pa.date32(), [date(2020, 2, 29), date(1969, 12, 31), date(9999, 12, 31)]),
    # The second and third are the repeated hour in Berlin.
    "moment": (
        pa.timestamp("us"),
        [
            datetime(1969, 12, 31, 23, 59, 59, 999000),
            datetime(2021, 10, 31, 0, 30),
            datetime(2021, 10, 31, 1, 30),
            datetime(2020, 1, 2, 3, 4, 5, 120000),
            datetime(9999, 12, 30, 23, 59, 59),
        ],
    ),
}
NAMES = pa.table({"firstname": ["fsj-firstname", "straße"], "lastname": ["jwcdf-name", "é"]})
FULL_NAMES = [("FSJ-FIRSTNAME jwcdf-name",), ("STRASSE é",)]
TOWNS = ["Köln", "Paris", "Izmir", "Roma", "Bern", "Oslo", "Москва", "Lyon", "Gent", "Porto"]
# The Kelvin sign and the long s are cases of K and S.
SPELLINGS = [str, str.upper, str.lower, lambda town: town.replace("K", "\u212a").replace("s", "ſ").replace("I", "ı")]
CITIES = pa.table({"k": [spelled(town) for spelled in SPELLINGS for town in TOWNS], "n": range(40)})
KEYS = ["a", "b", "c", "d", "e", "", None]
SALES = pa.table({"k": [KEYS[n % 7] for n in range(70)], "n": range(70)})


@dataclass
class Case:
    ktr: object
    sent: pa.Table
    expected: list | None = None  # by default, the rows that were sent
    options: list = field(default_factory=list)
    built: bool = True
    spans_rows: bool = False

    def script(self, host, folder, *options):
        """What the command prints for the relation or table `source`."""
        path = self.ktr if self.ktr is FULLNAME else self.ktr.write(folder / f"{folder.name}.ktr")
        mode = ["--build", f"{folder.name}.pyz"] if self.built else ["--script"]
        mode = [] if "--udf" in self.options else mode
        script = output_of(host, path, "--timezone=Europe/Berlin", *self.options, *options, *mode, cwd=folder).decode()
        for local, stored in re.findall(r"-- First: hdfs dfs -put -f (\S+) file://(\S+)", script):
            Path(stored).parent.mkdir()
            shutil.move(local, stored)
        return script

    def check(self, rows):
        expected = rows_of(self.sent) if self.expected is None else self.expected
        assert comparable(rows) == comparable(expected)


def awkward_table(**columns):
    """Each column has its values, then null, then starts again."""
    count = max(len(values) for _, values in columns.values()) + 1
    return pa.table(
        {name: pa.array(islice([*values, None] * count, count), kind) for name, (kind, values) in columns.items()}
    )


def rows_of(table):
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def comparable(rows):
    """In any order, with NaN equal to itself and -0.0 apart from 0.0."""
    return sorted(repr([f"{value:.40f}" if isinstance(value, Decimal) else value for value in row]) for row in rows)


def unchanged(table, schema, *options, **more):
    return Case(chain(), table, options=["--schema", schema, *options], **more)


def caseless_sort(name):
    return step(
        "SortRows", sort_size=10**6, fields={"field": {"name": name, "ascending": True, "case_sensitive": False}}
    )


def unique(*names, ignore_case=False):
    return step("Unique", fields={"field": [{"name": name, "case_insensitive": ignore_case} for name in names]})


def common_cases(folder):
    totals = [(key, sum(range(at, 70, 7))) for at, key in enumerate(KEYS[:5])]
    # Empty text and null are one group, which is named after its last row.
    blank = sum(range(5, 70, 7)) + sum(range(6, 70, 7))
    fields = injector(k="String", n="Integer")
    lookup = meeting(stream_lookup([("k", "code")], [("label", "label", "?", "String")]), L=(), R=())
    lookup.steps = [injector("L", k="String", n="Integer") if step["name"] == "L" else step for step in lookup.steps]
    (folder / "labels.csv").write_text("code,label\na,first\nb,second\n")
    labelled = [("a", 0, "first"), ("b", 1, "second"), ("c", 2, "?")]
    with_file = ["--input-step=L", f"--input=R={folder / 'labels.csv'}"]
    return {
        "fullname": Case(FULLNAME, NAMES, FULL_NAMES),
        "keyed": Case(
            chain(sort("k"), sum_by("k"), input=fields),
            SALES,
            [*totals, (None, blank)],
            ["--lossless", "--order-by=n"],
            spans_rows=True,
        ),
        "whole": Case(
            chain(sequence(), input=fields),
            SALES,
            [(*row, row[1] + 1) for row in rows_of(SALES)],
            ["--lossless", "--order-by=n"],
            spans_rows=True,
        ),
        "unique": Case(
            chain(caseless_sort("k"), unique("k", ignore_case=True), input=fields),
            CITIES,
            rows_of(CITIES[: len(TOWNS)]),
            ["--order-by=n"],
            spans_rows=True,
        ),
        "cached": Case(FULLNAME, NAMES, FULL_NAMES, [f"--hdfs={folder.as_uri()}/cached-store"]),
        "unpacked": Case(FULLNAME, NAMES, FULL_NAMES, [f"--hdfs={folder.as_uri()}/store", "--bundle-libraries"]),
        "lookup": Case(lookup, SALES[:3], labelled, with_file),
        "lookup_shipped": Case(lookup, SALES[:3], labelled, with_file, built=False),
    }


def java_case(*options):
    reverse = text_step('new StringBuilder(get(Fields.In, "k").getString(row)).reverse().toString()')
    sent = pa.table({"k": ["abc", "é😀"]})
    expected = [("abc", "cba"), ("é😀", "😀é")]
    return Case(chain(reverse, input=injector(k="String")), sent, expected, ["--partitioning=Java=row", *options])
