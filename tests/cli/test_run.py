import datetime as dt
import json
import os
import pty
import subprocess
import sys
import termios
from decimal import Decimal
from importlib.resources import files

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.ktr import Ktr, chain, injector, step
from tests.support.steps import to_integer

FULLNAME = str(files("kettle_bridge.transforms") / "fullname.ktr")
NAMES = "firstname,lastname\nfsj-firstname,jwcdf-name\n"
EVERY_TYPE = {
    "String": pa.array(['a,"b"\r\n c\r', None]),
    "Integer": pa.array([2**63 - 1, -(2**63)]),
    "Number": pa.array([float("inf"), 1e-7]),
    "BigNumber": pa.array([Decimal("12345678901234567890.123456789"), None], pa.decimal128(38, 9)),
    "Boolean": pa.array([True, None]),
    "Date": pa.array([dt.datetime(9999, 12, 31, 1, 2, 3, 4000), None], pa.timestamp("ms")),
    "Timestamp": pa.array([dt.datetime(1, 1, 1, 0, 0, 0, 1), None], pa.timestamp("us")),
    "Binary": pa.array([b"\xff\x00\n", None]),
}


@pytest.fixture
def names(tmp_path):
    (tmp_path / "names.csv").write_text(NAMES)
    return tmp_path / "names.csv"


def test_rows_go_to_standard_output_and_counts_to_standard_error(command, names):
    result = command("run", FULLNAME, "--input", names)
    assert (result.status, result.out) == (0, "fullname\nFSJ-FIRSTNAME jwcdf-name\n")
    assert ["Join", "names", "1", "1", "0"] in map(str.split, result.err.splitlines())


def test_any_step_can_be_the_output(command, names):
    result = command("run", FULLNAME, "--input", names, "--output-step", "Uppercase first name", "-q")
    assert (result.out, result.err) == ("firstname,lastname\nFSJ-FIRSTNAME,jwcdf-name\n", "")


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_every_type_survives_each_format(command, tmp_path, ending):
    ktr = chain(input=injector(**{kind: kind for kind in EVERY_TYPE})).write(tmp_path / "x.ktr")
    pq.write_table(pa.table(EVERY_TYPE), tmp_path / "in.parquet")
    assert command("run", ktr, "--input", "in.parquet", "--output", f"middle.{ending}").status == 0
    assert command("run", ktr, "--input", f"middle.{ending}", "--output", "out.parquet").status == 0
    assert pq.read_table(tmp_path / "out.parquet") == pa.table(EVERY_TYPE)


def test_a_second_input_is_a_file(command, tmp_path):
    steps = [injector("A"), injector("B"), step("Append", "OUTPUT", head_name="B", tail_name="A")]
    ktr = Ktr(steps, [("A", "OUTPUT"), ("B", "OUTPUT")]).write(tmp_path / "x.ktr")
    (tmp_path / "a.csv").write_text("n\n1\n")
    (tmp_path / "b.jsonl").write_text('\ufeff{"n": 2}\r\n\r\n')
    assert command("run", ktr, "--input", "A=a.csv", "--input", "B=b.jsonl").out == "n\n2\n1\n"


@pytest.mark.parametrize("output", [(), ("--output", "out.csv")], ids=["standard output", "file"])
def test_a_late_failure_leaves_no_partial_output(command, tmp_path, output):
    ktr = chain(to_integer("s"), input=injector(s="String")).write(tmp_path / "x.ktr")
    (tmp_path / "in.csv").write_text("s\n" + "1\n" * 70_000 + "x\n")
    (tmp_path / "out.csv").write_text("earlier")
    result = command("run", ktr, "--input", "in.csv", *output)
    assert (result.status, result.out) == (1, "")
    assert "step 'Parse'" in result.err
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "Pass --input"),
        (("--input", "nowhere.csv"), "nowhere.csv: there is no such file"),
        (("--input", "names.csv", "--input-format", "parquet"), "not a readable Parquet file"),
        (("--input", "names.csv", "--input-format", "jsonl"), "line 1 is not a row"),
        (("--input", "names.csv", "--output", "no/folder.csv"), "cannot be written"),
        (("--input", "names.csv", "-p", "X=1"), "no parameter 'X'"),
        (("--input", "names.csv", "--type", "age=Integer"), "'age'"),
    ],
)
def test_a_mistake_is_a_message(command, names, arguments, cause):
    result = command("run", FULLNAME, *arguments)
    assert result.status == 1
    assert cause in result.err


def test_standard_input_with_a_progress_bar_on_a_terminal():
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    arguments = [sys.executable, "-m", "kettle_bridge", "run", FULLNAME, "--input", "-"]
    result = subprocess.run(arguments, input=NAMES, text=True, stdout=subprocess.PIPE, stderr=terminal, check=True)
    assert result.stdout == "fullname\nFSJ-FIRSTNAME jwcdf-name\n"
    assert b"rows/s" in os.read(screen, 10_000)


def test_a_profile_records_the_run(command, names, tmp_path):
    assert command("run", FULLNAME, "--input", names, "--output", "out.csv", "--profile", "run.json").status == 0
    profile = json.loads((tmp_path / "run.json").read_text())["profile"]
    assert (profile["status"], profile["engine"]) == ("succeeded", "arrow")
    assert profile["steps"]["OUTPUT"]["written"] == 1
    assert "names.csv" in str(profile["resources"])
