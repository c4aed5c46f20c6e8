"""Get System Info and Random Value."""

import re
import time
from datetime import datetime, timezone

import pyarrow as pa
import pytest

from kettle_bridge import Transformation
from tests.steps.row_samples import run_on_arrow, with_lines
from tests.support.ktr import Ktr, step
from tests.support.samples import ABROAD, assert_refused

PERIODS = [
    f"{period} {edge}"
    for period in ("yesterday", "today", "tomorrow", "last week", "this week", "next week", "last month", "this month")
    for edge in ("start", "end")
] + [
    *(
        f"{which} {unit} {edge}"
        for which in ("prev", "this", "next")
        for unit in ("quarter", "year")
        for edge in ("start", "end")
    ),
    *(f"{which} week {edge}" for which in ("last", "this", "next") for edge in ("open end", "start us", "end us")),
]
RANDOM_FORMS = {
    "random number": r"0\.\d+|\d(\.\d+)?e-\d+",
    "random integer": r"-?\d{1,10}",
    "random string": "[0-9a-v]{1,13}",
    "random uuid": "[0-9a-f]{8}-[0-9a-f]{4}-1[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}",
    "random uuid4": "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}",
    "random machmacmd5": "[0-9a-f]{32}",
    "random machmacsha1": "[0-9a-f]{40}",
}


def generating(type, *codes, **options):
    return with_lines(type, *({"name": code, "type": code} for code in codes), **options)


def test_facts_about_the_transformation(oracle):
    codes = ["transformation name", "User modified", "copy of step", "batch ID", "job batch ID", "start date range"]
    oracle.check(generating("SystemInfo", *codes, "command line argument 1"), {"k": [1, 2]})


@pytest.mark.pdi
@pytest.mark.parametrize("where", [{}, ABROAD])
def test_periods_around_today(oracle, where):
    oracle.check_live(generating("SystemInfo", *PERIODS), {"k": [1]}, **where)


def test_periods_around_a_leap_day(tmp_path, monkeypatch):
    monkeypatch.setattr(
        time, "time_ns", lambda: int(datetime(2024, 2, 29, 12, tzinfo=timezone.utc).timestamp()) * 10**9
    )
    row = run_on_arrow(generating("SystemInfo", *PERIODS), tmp_path, {"k": [1]}).to_pylist()[0]
    assert {code: f"{row[code]:%F %T}" for code in ("tomorrow start", "prev quarter end", "this week open end")} == {
        "tomorrow start": "2024-03-01 00:00:00",
        "prev quarter end": "2023-12-31 23:59:59",
        "this week open end": "2024-03-01 23:59:59",
    }


def test_the_fixed_date_is_the_same_in_every_step_and_row(tmp_path):
    second = step("SystemInfo", fields={"field": [{"name": "again", "type": "system date (fixed)"}]})
    ktr = generating("SystemInfo", "system date (fixed)", "system date (variable)", then=[second])
    before = time.time_ns() // 10**6
    table = run_on_arrow(ktr, tmp_path, {"k": range(100)})
    fixed, variable, again = (column.cast(pa.int64()).to_pylist() for column in table.columns[1:])
    assert len({*fixed, *again}) == 1
    assert before <= fixed[0] <= min(variable) <= max(variable) <= time.time_ns() // 10**6


def test_what_only_pdi_knows_is_refused(tmp_path):
    assert_refused(generating("SystemInfo", "kettle version"), tmp_path, "only PDI knows", pa.table({"k": [1]}))


def test_as_the_input_step_it_declares_its_fields(tmp_path):
    source = step("SystemInfo", "INPUT", fields={"field": [{"name": "pid", "type": "Current PID"}]})
    ktr = Ktr([source, step("Dummy", "OUTPUT")], [("INPUT", "OUTPUT")])
    assert run_on_arrow(ktr, tmp_path, {"PID": ["7"]}).to_pydict() == {"pid": [7]}


def test_without_a_hop_it_makes_one_row(oracle):
    ktr = generating("SystemInfo", "transformation name")
    ktr.steps[0]["fields"] = {"field": [{"name": "transformation name", "type": "String"}]}
    ktr.hops = [("INPUT", "OUTPUT"), ("X", "OUTPUT")]
    oracle.check(ktr, {"transformation name": ["given"]}, ordered=False)


@pytest.mark.parametrize("engine", ["arrow", pytest.param("pdi", marks=pytest.mark.pdi)])
def test_random_values_have_kettles_forms(tmp_path, engine):
    path = generating("RandomValue", *RANDOM_FORMS).write(tmp_path / "test.ktr")
    table = Transformation.load(path, engine=engine, timezone="UTC").run(pa.table({"k": [1] * 50}))
    assert table.schema.types[1:] == [pa.float64(), pa.int64(), *[pa.string()] * 5]
    for code, form in RANDOM_FORMS.items():
        values = table[code].to_pylist()
        assert len(set(values)) == 50
        assert all(re.fullmatch(form, str(value)) for value in values)


def test_random_values_have_kettles_fields(oracle):
    oracle.check(generating("RandomValue", *RANDOM_FORMS), {"k": pa.array([], pa.int64())})
