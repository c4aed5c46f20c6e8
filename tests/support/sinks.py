"""Rows of every type for steps that write files, and transformations that try many such steps in one run."""

from tests.support.ktr import Ktr, step
from tests.support.whole import check_whole

TYPES = {"s": "String", "i": "Integer", "n": "Number", "b": "Boolean", "d": "Date", "big": "BigNumber"}
MASKS = {"Date": "yyyy-MM-dd HH:mm:ss", "Timestamp": "yyyy-MM-dd HH:mm:ss.SSSSSS"}
ROWS = [
    ["plain", 1, 1.5, "Y", "2024-02-29 13:05:09", "12345678901234567890.5"],
    [' a;b "c" ', -20, -0.25, "N", "1999-12-31 23:59:59", "-0.001"],
    [None] * 6,
    ["é€ж<&>'/\\\t😀", 1234567, 12345678.9, "Y", "2024-07-01 00:00:00", "100"],
    ["=1+1\r\nx]]>", 0, "0.0000001", "N", "1970-01-01 00:00:00", "0"],
]


def grid(rows=ROWS, name="Grid", /, **types):
    fields = [
        {"name": field, "type": kind, "format": MASKS.get(kind), "length": -1, "precision": -1}
        for field, kind in (types or TYPES).items()
    ]
    lines = [{"item": list(row)} for row in rows]
    return step("DataGrid", name, distribute=False, fields={"field": fields}, data={"line": lines})


def fan_out(source, *sinks):
    """Each sink gets all rows."""
    return Ktr([source, *sinks], [(source["name"], sink["name"]) for sink in sinks])


def sink(type, name, /, fields=(), file=None, **options):
    """It writes `${DIR}/name`."""
    return step(type, name, file={"name": "${DIR}/" + name, **(file or {})}, fields={"field": list(fields)}, **options)


def text_file(name, /, **options):
    return sink("TextFileOutput", name, **{"separator": ";", "enclosure": '"', "header": True, **options})


def check_written(oracle, ktr, files=None, **options):
    """What the run leaves, which is what PDI left. It must not fail."""
    return check_whole(oracle, ktr, files, **options)["left"]
