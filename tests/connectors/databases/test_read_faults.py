"""Each fault ends promptly, names the step, the connection and the cause, and leaves the tables as they were."""

from contextlib import closing

import pyarrow as pa
import pytest

from kettle_bridge import StepError, Transformation, UnsupportedError, execute
from kettle_bridge.connectors.databases import transaction
from tests.support.database_servers import MariaDB, PostgreSQL
from tests.support.databases import NAME, Database
from tests.support.ktr import Ktr, chain, step, with_error_hop
from tests.support.queries import lookup, table_input

TABLE = "CREATE TABLE t (n integer, s varchar(9)); INSERT INTO t VALUES (1, 'a'); CREATE TABLE log (n integer)"
LOGGING = step("ExecSQL", "Log", connection="db", sql="INSERT INTO log VALUES (1)")
LOOKUP = lookup([("n", "=", "n")], [("s", "found", "String")])


def failure_of(database, tmp_path, *steps, **variables):
    hops = [(steps[0]["name"], each["name"]) for each in steps[1:]]
    path = database.attach(Ktr([*steps, LOGGING], hops)).write(tmp_path / "t.ktr")
    with pytest.raises(StepError) as caught:
        execute(path, variables=database.variables | variables, engine="arrow")
    assert "connection 'db'" in str(caught.value) and database.run("SELECT * FROM log") == []
    return caught.value


def test_a_wrong_password(server_database, tmp_path):
    server_database.run(TABLE)
    error = failure_of(server_database, tmp_path, table_input("SELECT * FROM t"), DB_PASSWORD="not-this-one")
    assert error.step == "Log" and "password" in str(error) and "not-this-one" not in str(error)


@pytest.mark.parametrize(
    "steps",
    [
        [table_input("SELECT * FROM absent")],
        [table_input("SELECT absent FROM t")],
        [table_input("SELECT n FROM t"), lookup([("n", "=", "n")], [("s",)], table="absent")],
        [table_input("SELECT n FROM t"), lookup([("absent", "=", "n")], [("s",)])],
        [table_input("SELECT n FROM t"), lookup([("n", "=", "n")], [("absent", "a", "String")])],
    ],
)
def test_a_missing_table_or_column(database, tmp_path, steps):
    database.run(TABLE)
    error = failure_of(database, tmp_path, *steps)
    assert error.step == steps[-1]["name"] and "absent" in str(error)


def test_a_lock_held_by_another_client_is_no_row_error(database, tmp_path):
    database.run(TABLE)
    joining = step("DBJoin", connection="db", sql="SELECT s FROM t WHERE n = ?", parameter={"field": {"name": "n"}})
    path = database.attach(with_error_hop(chain(joining), "DBJoin")).write(tmp_path / "t.ktr")
    locks = {"postgresql": ["BEGIN", "LOCK TABLE t"], "mariadb": ["LOCK TABLES t WRITE"], "sqlite": ["BEGIN EXCLUSIVE"]}
    loaded = Transformation.load(path, variables=database.variables | {"KETTLE_BRIDGE_LOCK_TIMEOUT": "1"})
    with closing(database.connect()) as other:
        for statement in locks[database.kind]:
            other.cursor().execute(statement)
        with pytest.raises(StepError, match=r"step 'DBJoin': connection 'db': .*another client held a lock"):
            loaded.run(pa.table({"n": [1]}))


@pytest.mark.server
@pytest.mark.parametrize(("kind", "server_type"), [("postgresql", PostgreSQL), ("mariadb", MariaDB)])
def test_the_server_killed_midway(kind, server_type, tmp_path):
    with server_type() as server:
        with closing(server.connect()) as connection:
            connection.cursor().execute(f"CREATE DATABASE {NAME}")
        database = Database(kind, server)
        database.run(TABLE)
        batch = pa.record_batch({"n": [1, 2]})

        def batches():
            yield batch
            server.kill()
            yield batch

        path = database.attach(with_error_hop(chain(LOOKUP), "Look up")).write(tmp_path / "t.ktr")
        loaded = Transformation.load(path, variables=database.variables)
        with pytest.raises(StepError, match="step 'Look up': connection 'db'"):
            loaded.run(pa.RecordBatchReader.from_batches(batch.schema, batches())).read_all()


def test_a_missing_driver_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setattr(transaction, "find_spec", lambda _: None)
    path = Ktr([table_input("SELECT 1")], []).write(tmp_path / "t.ktr")
    with pytest.raises(UnsupportedError, match=r"pip install 'kettle-bridge\[mysql\]'"):
        execute(path, connections={"db": "mysql://127.0.0.1/none"}, engine="arrow")
