"""Readers give on Spark the rows that they give on one machine."""

import pytest

from kettle_bridge import execute
from kettle_bridge.connectors.files import reading
from tests.support.ktr import step
from tests.support.readers import csv_input, fields, file_names, one_after_another, write_files
from tests.support.sinks import text_file

pytestmark = pytest.mark.spark

KEEP = {"negated": False, "leftvalue": "k", "function": "IS NOT NULL"}
LAZY = [
    csv_input(
        "in/a", fields=fields(k="String", n="Integer", d={"type": "Date", "format": "yyyy-MM-dd"}), lazy_conversion=True
    ),
    step("FilterRows", compare={"condition": KEEP}),
    step("UniqueRowsByHashSet", fields={"field": {"name": "n"}}, store_values=True),
]
JSON = [
    file_names("in"),
    step("JsonInput", IsInFields=True, IsAFile=True, valueField="filename", fields=fields(v={"path": "$[*]"})),
    step("SelectValues", fields={"field": [{"name": "short_filename"}, {"name": "v"}]}),
]


@pytest.mark.parametrize(
    ("steps", "files"),
    [
        (
            LAZY,
            {
                "a": "k,n,d\n"
                + "".join(f"a,{'0' * (at % 3)}{at // 6},2024-1-{at % 9 + 1}\n,bad,\n" for at in range(120))
            },
        ),
        (JSON, {f"{at}": f"[{at},1]" for at in range(5)}),
    ],
    ids=["lazy conversion", "JSON files from a field"],
)
def test_same_output(spark, tmp_path, monkeypatch, steps, files):
    monkeypatch.setattr(reading, "SMALLEST_PART", 500)
    write_files(tmp_path / "in", files)
    path = one_after_another(*steps, text_file("out")).write(tmp_path / "t.ktr")
    outputs = []
    for options in ({}, {"spark": spark}):
        execute(path, variables={"DIR": tmp_path}, **options)
        outputs.append((tmp_path / "out").read_text())
    assert outputs[0] == outputs[1]
    assert outputs[0].count("\n") > 10
