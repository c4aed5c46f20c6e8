"""Database Lookup in real Pig and Hive, and in a built archive."""

import subprocess

import pyarrow as pa
import pytest

from tests.support.database_servers import PASSWORD
from tests.support.databases import NAME, Database
from tests.support.ktr import chain, injector, step
from tests.support.queries import lookup
from tests.support.web import web_server
from tests.udfs import test_real_hive as hive
from tests.udfs import test_real_pig as pig
from tests.udfs.cases import Case
from tests.udfs.support import bare_python, check_success, error_of, output_of, run_host

TABLE = "CREATE TABLE t (id integer, label varchar(9)); INSERT INTO t VALUES (1, 'one'), (2, 'two')"
SENT, EXPECTED = pa.table({"n": [2, 3, None, 1]}), [(2, "two"), (3, "?"), (None, "?"), (1, "one")]


def looking_up(**options):
    return chain(
        lookup([("id", "=", "n")], [("label", "label", "String", "?")]), input=injector(n="Integer"), **options
    )


@pytest.fixture
def cases(postgresql, tmp_path):
    sqlite = Database("sqlite", file=tmp_path / "t.sqlite")
    for database in (postgresql, sqlite):
        database.run(TABLE)
    own = postgresql.connection(database=NAME, port=postgresql.server.port, password=PASSWORD)
    return {
        "served": Case(looking_up(connections=[own]), SENT, EXPECTED, built=False),
        "built": Case(looking_up(), SENT, EXPECTED, [f"--connection=db={sqlite.url}"]),
    }


def test_in_pig(cases, tmp_path):
    check_success(pig.run(cases, tmp_path))
    for name, case in cases.items():
        case.check(pig.load(tmp_path / name / "out"))


def test_in_hive(cases, tmp_path):
    script = "".join(hive.statements(name, case, tmp_path) for name, case in cases.items())
    check_success(run_host("hive", hive.SETTINGS + script, tmp_path))
    for name, case in cases.items():
        case.check(hive.stored_rows(tmp_path / name))


def test_an_archive_needs_only_the_driver(server_database, tmp_path):
    server_database.run(TABLE)
    path = looking_up().write(tmp_path / "t.ktr")
    output_of("pig", path, f"--connection=db={server_database.url}", "--build=t.pyz", cwd=tmp_path)
    python = bare_python(
        tmp_path / "worker", ("numpy", "pyarrow", "psycopg", "psycopg-binary", "typing-extensions", "PyMySQL")
    )
    done = subprocess.run([python, "t.pyz"], input=b"2\n3\n", capture_output=True, cwd=tmp_path)
    assert done.stdout == b"2\ttwo\n3\t?\n", done.stderr


@pytest.mark.parametrize("host", ["pig", "hive"])
def test_a_step_that_writes_is_refused(host, sqlite, tmp_path):
    sqlite.run(TABLE)
    deleting = step("ExecSQL", connection="db", sql="DELETE FROM t", execute_each_row=True)
    path = chain(deleting, input=injector(n="Integer")).write(tmp_path / "t.ktr")
    assert "step 'ExecSQL': it writes" in error_of(host, path, f"--connection=db={sqlite.url}", rows=b"1\n")
    assert len(sqlite.tables()["t"]) == 2


@pytest.mark.pdi
def test_a_web_call_is_left_to_pdi(tmp_path):
    with web_server() as server:
        call = step("HTTP", url=f"{server.url}/status/200", result={"name": "said"})
        path = chain(call, input=injector(n="Integer")).write(tmp_path / "t.ktr")
        assert output_of("pig", path, rows=b"1\n") == b"1\tsaid\n"
        assert "may run a task twice" in error_of("pig", path, "--engine=arrow", rows=b"1\n")
