"""The printed HiveQL, run as it is in real Hive."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.ktr import chain, injector
from tests.support.oracle import HAS_PDI
from tests.support.steps import sum_by
from tests.udfs import cases
from tests.udfs.cases import AWKWARD_BYTES, AWKWARD_TEXTS, PLAIN_TEXTS, Case, rows_of, unchanged
from tests.udfs.hive_tables import awkward, hive_schema, split_script
from tests.udfs.support import ROOT, complaints, run_host

pytestmark = pytest.mark.server

NAMES = ["fullname", "keyed", "whole", "lookup", "lookup_shipped", "default", "lossless", "blank", "clustered", "total"]
NAMES += ["unique", "cached", "unpacked"]
FAILING = {
    "with_tab": (unchanged(pa.table({"s": ["a\tb"]}), "s string"), "", "should have 1 fields"),
    "escaping": (unchanged(pa.table({"s": ["a"]}), "s string"), "SET hive.transform.escape.input=true;", "is on"),
}
# Several tasks on each side of a shuffle, as on a cluster.
SETTINGS = """
SET hive.input.format=org.apache.hadoop.hive.ql.io.HiveInputFormat;
SET mapreduce.job.reduces=3;
"""


def hive_cases(folder):
    lists = (pa.list_(pa.string()), [["a\tb", None, "\\\x02\n"], []])
    fields, filled = injector(k="String", n="Integer"), cases.SALES.drop_null()
    totals = [(key, sum(range(at, 70, 7))) for at, key in enumerate(cases.KEYS[:6])]
    return cases.common_cases(folder) | {
        "default": awkward([*PLAIN_TEXTS, ""], [b"", b"test", b"\x00"], built=False),
        "lossless": awkward(AWKWARD_TEXTS, AWKWARD_BYTES, "--lossless", lists=lists),
        "blank": unchanged(pa.table({"s": ["a", "", None, "b"]}), "s string"),
        "clustered": Case(chain(sum_by("k", type="MemoryGroupBy"), input=fields), filled, totals, spans_rows=True),
        "total": Case(chain(sum_by(), input=fields), cases.SALES, [(sum(range(70)),)], spans_rows=True),
    }


def statements(name, case, root):
    folder = root / name
    (folder / "in").mkdir(parents=True)
    for at, piece in enumerate([case.sent[30:], case.sent[:30]] if case.spans_rows else [case.sent]):
        pq.write_table(piece, folder / "in" / str(at))
    first, query = split_script(case.script("hive", folder, f"--from={name}_in"))
    table = f"CREATE EXTERNAL TABLE {name}_in ({hive_schema(case.sent)}) STORED AS PARQUET LOCATION '{folder}/in'"
    stored = f"INSERT OVERWRITE DIRECTORY '{folder}/out' STORED AS PARQUET {query}"
    return "".join(f"{statement};\n" for statement in (table, *first, stored, "DELETE FILE", "DELETE ARCHIVE"))


def stored_rows(folder):
    parts = [path for path in sorted(folder.glob("out/0*")) if path.stat().st_size]
    return [row for part in parts for row in rows_of(pq.read_table(part, coerce_int96_timestamp_unit="us"))]


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    root = tmp_path_factory.mktemp("hive")
    named_cases = hive_cases(root)
    script = f"SET hivevar:ROOT={ROOT};\nSOURCE {ROOT}/examples/hive_fullname.hql;\n{SETTINGS}"
    script += "".join(statements(name, case, root) for name, case in named_cases.items())
    script += statements("java", cases.java_case(), root) if HAS_PDI else ""
    script += "SET hive.cli.errors.ignore=true;\n"
    script += "".join(f"{setting}\n{statements(name, case, root)}" for name, (case, setting, _) in FAILING.items())
    return root, named_cases, run_host("hive", script, root)


@pytest.mark.parametrize("name", NAMES)
def test_the_printed_query_gives_the_right_rows(ran, name):
    root, named_cases, done = ran
    assert set(named_cases) == set(NAMES)
    assert stored_rows(root / name), complaints(done)
    named_cases[name].check(stored_rows(root / name))


def test_sort_then_unique_uses_several_reducers(ran):
    assert sum(bool(pq.read_metadata(part).num_rows) for part in ran[0].glob("unique/out/0*")) > 1


@pytest.mark.parametrize("name", FAILING)
def test_a_failure_fails_the_query_and_reaches_the_user(ran, name):
    root, _, done = ran
    assert FAILING[name][2] in done.stderr
    assert done.stderr.count("FAILED: Execution Error") == len(FAILING)
    assert not stored_rows(root / name)


def test_the_example(ran):
    assert "FSJ-FIRSTNAME jwcdf-name" in ran[2].stdout.splitlines()


@pytest.mark.pdi
def test_a_java_class_runs_on_pdi(ran):
    root, _, done = ran
    assert stored_rows(root / "java"), complaints(done)
    cases.java_case().check(stored_rows(root / "java"))
