"""Rows, types and settings on real PDI."""

import datetime as dt
import json
import os
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

import kettle_bridge
from kettle_bridge import KettleBridgeError, StepError, Transformation
from kettle_bridge.documents.install import find_install
from kettle_bridge.engines.pdi.run import FLUSH
from kettle_bridge.runtime.engine_choice import prepare
from tests.engines.pdi.support import (
    NUMBERS,
    PUT,
    ends_soon,
    java_step,
    load,
    mapping_step,
    sub_transformation,
    text_step,
)
from tests.support.ktr import chain, injector, step
from tests.support.queries import lookup

pytestmark = pytest.mark.pdi

ROOT = Path(__file__).parents[3]
PROCESS = "java.lang.management.ManagementFactory.getRuntimeMXBean().getName()"
AWKWARD = pa.table(
    {
        "s": ["", None, " a\tb\r\n\0😀 "],
        "i": [2**63 - 1, -(2**53) - 1, None],
        "n": [None, float("inf"), -0.0],
        "b": pa.array([Decimal("-12345678901234567890.123456789012345678"), None, Decimal(0)], pa.decimal128(38, 18)),
        "l": [True, None, False],
        "d": pa.array([dt.datetime(1, 1, 1), dt.datetime(9999, 12, 31, 23, 59, 59, 999000), None], pa.timestamp("ms")),
        "t": pa.array([None, dt.datetime(1969, 12, 31, 23, 59, 59, 999999), dt.datetime(1582, 10, 10)]),
        "y": [b"", b"\0\xff\n", None],
    }
)


def test_all_eight_types_cross_unchanged(tmp_path):
    assert load(chain(java_step(PUT)), tmp_path).run(AWKWARD) == AWKWARD


def test_output_fields_come_from_pdi(tmp_path):
    result = load(chain(text_step('"#" + seen')), tmp_path).run(NUMBERS)
    assert result.to_pydict() == {"n": list(range(10)), "text": [f"#{n}" for n in range(1, 11)]}


def test_auto_takes_pdi_only_when_it_must(tmp_path):
    for steps, engine in (([], "arrow"), ([java_step(PUT)], "pdi")):
        request = load(chain(*steps), tmp_path, engine="auto").request
        assert prepare(request, {"INPUT": NUMBERS.schema}).engine == engine


def test_a_column_that_no_step_names_keeps_its_host_type(tmp_path):
    table = pa.table({"day": [dt.date(2024, 2, 29)], "kept": [Decimal("1.5")], "changed": [Decimal("1.5")]})
    body = f'get(Fields.Out, "changed").setValue(row, new java.math.BigDecimal("0.125")); {PUT}'
    result = load(chain(java_step(body)), tmp_path).run(table)
    assert result.schema.types == [pa.date32(), pa.decimal128(2, 1), pa.decimal128(38, 18)]
    assert result["changed"].to_pylist() == [Decimal("0.125")]


def test_an_array_follows_its_row_but_no_step_can_read_it(tmp_path):
    table = pa.table({"n": [2, 1, 3], "tags": [["a", None], None, []]})
    sort = step("SortRows", sort_size=100, fields={"field": {"name": "n", "ascending": True}})
    assert load(chain(sort), tmp_path).run(table) == table.take([1, 0, 2])
    with pytest.raises(StepError, match=r"(?s)step 'Java'.*type that Kettle lacks"):
        load(chain(text_step('get(Fields.In, "tags").getString(row)')), tmp_path).run(table)


def test_counts_rows_per_step(tmp_path):
    counts = {}
    load(chain(java_step(f"if (seen <= 3L) {PUT}")), tmp_path).run(NUMBERS, counts)
    assert [(name, each.read, each.written) for name, each in counts.items()] == [
        *(("INPUT", 10, 10), ("Java", 10, 3), ("OUTPUT", 3, 3))
    ]


def test_one_jvm_serves_many_runs_even_at_once(tmp_path):
    transformation = load(chain(text_step(PROCESS)), tmp_path)
    tables = [pa.table({"n": range(start, start + 20_000)}) for start in range(4)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(transformation.run, tables))
    assert [result["n"] for result in results] == [table["n"] for table in tables]
    assert len({result["text"][0] for result in results}) == 1


def test_a_variable_set_for_the_whole_jvm_does_not_reach_the_next_run(tmp_path):
    transformation = load(chain(text_step('System.setProperty("LEFT_BEHIND", "yes")')), tmp_path)
    for _ in range(2):
        assert transformation.run(NUMBERS)["text"][0].as_py() is None


def test_a_tables_columns_are_read_again_for_each_run(postgresql, tmp_path):
    path = postgresql.attach(chain(lookup([("k", "=", "n")], [("v", "v", "String")]))).write(tmp_path / "find.ktr")
    for kind, value in (("integer", 7), ("varchar(9)", "007")):
        variables = postgresql.reset(f"CREATE TABLE t (k integer, v {kind}); INSERT INTO t VALUES (1, '007')")
        found = Transformation.load(path, engine="pdi", variables=variables).run(pa.table({"n": [1]}))
        assert found["v"].to_pylist() == [value]


def test_settings_are_those_of_the_loading_process(tmp_path, monkeypatch):
    (tmp_path / ".kettle").mkdir()
    (tmp_path / ".kettle/kettle.properties").write_text("CITY=Z\\u00fcrich\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    parts = 'getVariable("P"), getVariable("Q"), getVariable("V"), System.getProperty("CITY"), new java.util.Date(0L)'
    expression = f'String.format("%s %s %s %s %tB %<tR", new Object[] {{{parts}}})'
    ktr = chain(text_step(expression), parameters={"P": "p", "Q": "default"})
    options = {"parameters": {"P": "given"}, "variables": {"V": "é"}, "locale": "de_DE", "timezone": "Asia/Tokyo"}
    transformation = load(ktr, tmp_path, **options)
    (tmp_path / ".kettle/kettle.properties").write_text("CITY=Paris\n")
    assert transformation.run(NUMBERS)["text"][0].as_py() == "given default é Zürich Januar 09:00"


def test_the_user_chooses_java_and_its_options(tmp_path):
    ktr = chain(text_step('System.getProperty("chosen")'))
    assert load(ktr, tmp_path, java_options=["-Dchosen=a b"]).run(NUMBERS)["text"][0].as_py() == "a b"
    with pytest.raises(KettleBridgeError, match="no-such-java"):
        load(ktr, tmp_path, java=tmp_path / "no-such-java").run(NUMBERS)


def test_the_generic_normalizer_gives_a_row_per_field():
    transformation = Transformation.load(ROOT / "examples/java_normalizer/generic_normalizer.ktr", timezone="UTC")
    assert [
        tuple(row.values()) for row in transformation.run(pa.table({"s": ["x", None], "i": [7, 8]})).to_pylist()
    ] == [
        *((1, 1, "String", "s", "x"), (1, 2, "Integer", "i", "7")),
        *((2, 1, "String", "s", None), (2, 2, "Integer", "i", "8")),
    ]


SCRIPT = """
import json, os, sys, time
sys.path.insert(0, "library.zip")
import pyarrow as pa, kettle_bridge
transformation = kettle_bridge.Transformation.load("test.ktr", engine="pdi", timezone="UTC")
def pid():
    return int(transformation.run(pa.table({"n": [1]}))["text"][0].as_py().split("@")[0])
parents = pid()
if os.fork() == 0:
    print(json.dumps([kettle_bridge.__file__, parents, pid()]), flush=True)
    sys.stdin.read()
    os._exit(0)
time.sleep(100)
"""


def test_from_a_zip_each_process_has_its_own_jvm_and_nothing_is_written_or_left(tmp_path):
    def listing():
        return {path: path.stat().st_mtime for path in find_install().folder.rglob("*")}

    before = listing()
    package = Path(kettle_bridge.__file__).parent
    with zipfile.ZipFile(tmp_path / "library.zip", "w") as archive:
        for path in package.rglob("*"):
            if "__pycache__" not in path.parts:
                archive.write(path, path.relative_to(package.parent))
    noisy = java_step(f'System.out.println("noise"); logBasic("noise"); {PUT}', "Noisy")
    chain(noisy, text_step(PROCESS), input=injector(n="Integer")).write(tmp_path / "test.ktr")
    environment = {**os.environ, "HOME": str(tmp_path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", SCRIPT], cwd=tmp_path, env=environment, **pipes) as parent:
        try:
            library, parents, childs = json.loads(parent.stdout.readline())
        finally:
            parent.kill()
        assert "library.zip" in library
        assert parents != childs
        assert ends_soon(parents)
    assert ends_soon(childs)
    assert listing() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["library.zip", "test.ktr"]


@pytest.mark.parametrize("inside", [False, True])
def test_an_input_that_asks_to_settle_gets_each_rows_results_before_the_next(tmp_path, inside):
    slow = java_step(f"if (seen % 10L == 0L) try {{ Thread.sleep(250L); }} catch (Exception e) {{}} {PUT} {PUT}")
    sub_transformation(slow).write(tmp_path / "sub.ktr")
    ktr = chain(mapping_step("${Internal.Entry.Current.Directory}/sub.ktr") if inside else slow)
    prepared = prepare(load(ktr, tmp_path).request, {"INPUT": NUMBERS.schema})
    results, seen = [], []

    def rows():
        for n in range(30):
            yield pa.record_batch({"n": [n]})
            yield NUMBERS.to_batches()[0].slice(0, 0).replace_schema_metadata(FLUSH)
            seen.append(len(results))

    for _, batch in prepared.run.execute({"INPUT": rows()}):
        results += batch["n"].to_pylist()
    assert seen == list(range(2, 62, 2))
