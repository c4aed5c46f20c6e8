"""Each fault ends the run, names step, connection and cause, shows no password, and leaves the tables as they were."""

import subprocess
import sys
from contextlib import closing

import pyarrow as pa
import pytest

from kettle_bridge import StepError, Transformation
from tests.support.database_servers import PASSWORD
from tests.support.ktr import chain
from tests.support.table_steps import combination, dimension, keyed, table_output

TABLE = """
    CREATE TABLE t (tk bigint UNIQUE, version integer, date_from {timestamp}, date_to {timestamp}, k integer,
        v integer CHECK (v >= 0));
    INSERT INTO t VALUES (1, 1, '1900-01-01 00:00:00', '2199-01-01 00:00:00', 1, 7)"""
WRITES = {
    "Table Output": table_output(truncate=True),
    "Insert/Update": keyed("InsertUpdate", ["k"], ["k", "v"]),
    "Dimension": dimension({"v": "Update"}, date=None),
    "Combination": combination(["k", "v"]),
}
each_write = pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)


def batch(start, v=1):
    return pa.record_batch({"k": list(range(start, start + 20)), "v": [1] * 19 + [v]})


@pytest.fixture
def fails(tmp_path):
    def fails(database, write, batches, cause, **variables):
        before = database.tables()
        path = database.attach(chain(write)).write(tmp_path / "load.ktr")
        with pytest.raises(StepError, match=rf"(?is)step 'WRITE'.*connection 'db'.*({cause})") as caught:
            list(Transformation.load(path, variables=database.variables | variables).run_batches(batches))
        assert PASSWORD not in str(caught.value)
        if database.server and database.server.process.poll() is not None:
            database.server.start()
        assert database.tables() == before
        return str(caught.value)

    return fails


def test_a_wrong_password(server_database, fails):
    server_database.run(TABLE)
    message = fails(server_database, table_output(), [batch(0)], "password", DB_PASSWORD="not-the-right-one")
    assert "not-the-right-one" not in message


@each_write
def test_a_missing_table(database, fails, write):
    fails(database, write, [batch(0)], "does not exist|doesn't exist|no such table")


@each_write
def test_a_missing_column(database, fails, write):
    database.run(TABLE.replace("v integer CHECK (v >= 0)", "w integer"))
    fails(database, write, [batch(0)], r"column\W+(named )?v\b")


@each_write
def test_a_constraint_broken_in_the_last_batch(server_database, fails, write):
    server_database.run(TABLE)
    fails(server_database, write, [batch(0), batch(20), batch(40, v=-1)], "constraint")


def test_the_row_that_breaks_a_constraint_is_named(database, fails):
    database.run(TABLE)
    assert "k='59', v='-1'" in fails(database, WRITES["Insert/Update"], [batch(0), batch(40, v=-1)], "constraint")


def test_truncating_on_the_mariadb_type_is_undone(mariadb, fails, monkeypatch):
    mariadb.run("CREATE TABLE t (id {serial}, k integer, v integer CHECK (v >= 0)); INSERT INTO t VALUES (9, 9, 9)")
    connection = mariadb.connection(type="MARIADB")
    monkeypatch.setattr(mariadb, "connection", lambda: connection)
    fails(mariadb, WRITES["Table Output"], [batch(0), batch(20, v=-1)], "constraint")


def test_a_constraint_that_is_checked_at_the_commit(postgresql, fails):
    postgresql.run("CREATE TABLE t (k integer, v integer UNIQUE DEFERRABLE INITIALLY DEFERRED)")
    fails(postgresql, table_output(), [batch(0)], "duplicate key")


@each_write
def test_a_lock_held_by_another_client(database, fails, write):
    database.run(TABLE)
    with closing(database.connect()) as other:
        for statement in ("BEGIN", "UPDATE t SET v = 8", "INSERT INTO t (tk) VALUES (2)"):
            other.cursor().execute(statement)
        fails(database, write, [batch(0)], "another client held a lock", KETTLE_BRIDGE_LOCK_TIMEOUT="1")


def test_the_server_killed_midway(server_database, fails):
    def batches():
        yield from (batch(0), batch(20))
        server_database.server.kill()
        yield batch(40)

    # The tests' MariaDB does not wait for its log.
    server_database.run(TABLE + "; FLUSH LOGS" * (server_database.kind == "mariadb"))
    fails(server_database, WRITES["Table Output"], batches(), "connection|server")


def test_the_process_killed_midway(database, tmp_path):
    database.run(TABLE)
    before = database.tables()
    script = f"""
import os, signal, pyarrow as pa
from kettle_bridge import Transformation
rows = [pa.record_batch({{"k": list(range(20)), "v": [1] * 20}})] * 3
for _ in Transformation.load("load.ktr", variables={database.variables!r}).run_batches(rows):
    os.kill(os.getpid(), signal.SIGKILL)
"""
    database.attach(chain(WRITES["Table Output"])).write(tmp_path / "load.ktr")
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -9
    assert database.tables() == before
