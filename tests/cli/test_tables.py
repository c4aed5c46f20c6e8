import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.ktr import chain, step
from tests.support.readers import csv_input, fields, one_after_another, text_input

RULES = fields(
    qty={"type": "Integer", "ifnull": "0"}, note={"nullif": "NA", "trim_type": "both"}, area={"repeat": True}
)
LAZY = [csv_input(fields=fields(code="Integer", s="String"), lazy_conversion=True), step("UniqueRowsByHashSet")]


@pytest.fixture
def run_on(command, tmp_path):
    def run(name, content, *flags, steps=None, action="run"):
        if isinstance(content, dict):
            pq.write_table(pa.table(content), tmp_path / name)
        else:
            (tmp_path / name).write_text(content)
        ktr = one_after_another(*steps) if steps else chain(input=step("TableInput", "Read"))
        return command(action, ktr.write(tmp_path / "x.ktr"), "--input-step", "Read", "--input", name, *flags)

    return run


@pytest.mark.parametrize(
    ("content", "header"),
    [
        ("qty,note,area\n5, ok ,north\n,NA,\n", True),
        ("5, ok ,north\n,NA,\n", False),
        ("note;area;qty\n ok ;north;5\nNA;;\n", True),
        ("qty,note,area\n5, ok ,north\n,NA,\n", False),
    ],
)
def test_a_file_for_a_reader_gets_its_value_rules(run_on, content, header):
    result = run_on("100%${x}.csv", content, steps=[text_input(fields=RULES, header=header)])
    assert result.out == "qty,note,area\n5,ok,north\n0,,north\n"


def test_a_file_in_the_steps_own_format_is_read_by_the_step(run_on):
    assert run_on("in.csv", "code,s\n007,a\n7,a\n", steps=LAZY).out == "code,s\n7,a\n7,a\n"


@pytest.mark.pdi
def test_verify_compares_the_readers(run_on):
    assert "agree on all 2 rows" in run_on("in.csv", "code,s\n007,a\n7,a\n", steps=LAZY, action="verify").out


@pytest.mark.parametrize(
    ("lines", "result"),
    [
        ('{"n":9007199254740993}\n{"n":1.5}\n', "n\n9007199254740993.0\n1.5\n"),
        ('{"n":12345678901234567.89,"s":"2024-01-01"}\n', "n,s\n12345678901234567.89,2024-01-01\n"),
        ('{"n":123456789012345678901234}\n', "n\n123456789012345678901234\n"),
        ('{"a":1,"b":0.30000000000000004}\n{}\n{"c":true,"a":2}', 'a,b,c\n1,0.30000000000000004,\n"",,\n2,,true\n'),
    ],
)
def test_json_lines_lose_no_digit(run_on, lines, result):
    assert run_on("in.jsonl", lines).out == result


@pytest.mark.parametrize("escape", ["ud800", "udc00"])
def test_half_a_surrogate_pair(run_on, escape):
    assert "line 2, column 's': it holds half" in run_on("in.jsonl", f'{{"s":"a"}}\n{{"s":"\\{escape}"}}\n').err


def test_types_for_parquet(run_on):
    result = run_on(
        "in.parquet", {"a": [1], "b": ["2"], "c": [3]}, "--type=a=String", "--type=B=Integer", "--output-format=jsonl"
    )
    assert json.loads(result.out) == {"a": "1", "b": 2, "c": 3}
    assert "row 2, column 'b'" in run_on("in.parquet", {"b": ["2", "x"]}, "--type=b=Integer").err


@pytest.mark.parametrize(
    "column",
    [
        pa.array([b"\xff"]).view(pa.string()),
        pa.array([2**31 - 1], pa.date32()),
        pa.array([2**62], pa.timestamp("ms")),
        pa.array([2**62], pa.timestamp("ms", "UTC")),
        pa.array([[2**31 - 1]], pa.list_(pa.date32())),
    ],
)
def test_values_without_text_in_parquet(run_on, column):
    result = run_on("in.parquet", {"a": column}, "--timezone", "Europe/Berlin")
    assert (result.status, result.err[:6]) == (1, "error:")


def test_nested_values_are_json(run_on):
    columns = {
        "l": [[b"a", None], None],
        "s": [{"n": float("nan")}, None],
        "m": pa.array([[("k", 1)], []], pa.map_(pa.string(), pa.int8())),
    }
    rows = run_on("in.parquet", columns, "--output-format=jsonl").out.splitlines()
    assert rows == ['{"l": ["YQ==", null], "s": {"n": "NaN"}, "m": [["k", 1]]}', '{"l": null, "s": null, "m": []}']
