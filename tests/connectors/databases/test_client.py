"""The client's transaction, binding and streaming, on real databases."""

from decimal import Decimal

import pytest

from kettle_bridge.connectors.databases.client import Database, ScriptCounts
from kettle_bridge.connectors.databases.driver import DatabaseError
from kettle_bridge.documents.connections import find_connection
from kettle_bridge.documents.settings import settings_for
from kettle_bridge.documents.transformation import load_transformation
from kettle_bridge.plan.session import Session
from kettle_bridge.values.fields import FieldHolder
from tests.support.ktr import chain


@pytest.fixture
def connect(database, tmp_path):
    def connect(session, name="db", attributes=None, **options):
        ktr = chain(connections=[database.connection(name, attributes, **options)])
        document = load_transformation(ktr.write(tmp_path / "t.ktr"))
        settings = settings_for(document, variables=database.variables, timezone="UTC")
        return Database(session, find_connection(document, settings, name))

    return connect


def test_values_come_back_as_they_were_bound(database, connect):
    binary = "bytea" if database.kind == "postgresql" else "blob"
    database.run(
        "CREATE TABLE t (s varchar(30), i integer, n double precision, b decimal(30,2), "
        f"f boolean, d {{timestamp}}, x {binary})"
    )
    kinds = ["String", "Integer", "Number", "BigNumber", "Boolean", "Timestamp", "Binary"]
    holders = [FieldHolder(kind, kind) for kind in kinds]
    rows = [("it's a \\ ? %s $1", -5, 1e21, Decimal("12.25"), True, 1_700_000_000_000_000, b"\0\xff'"), (None,) * 7]
    with Session() as session:
        client = connect(session)
        assert client.execute_many("INSERT INTO t VALUES (?,?,?,?,?,?,?)", [client.row(holders, r) for r in rows]) == [
            1,
            1,
        ]
        assert client.rows("SELECT * FROM t /* ? */")[1] == rows
        meta, batches = client.stream("SELECT * FROM t;")
        assert meta == client.describe("SELECT * FROM t")
        assert [column.to_pylist() for column in next(batches).columns] == [
            column.to_pylist() for column in client.query("SELECT * FROM t")[1]
        ]


def test_a_failed_run_leaves_nothing(database, connect):
    database.run("CREATE TABLE t (id {serial}, n integer)")
    with pytest.raises(DatabaseError, match=r"connection 'db': .*missing"), Session() as session:
        client = connect(session)
        assert client.insert("INSERT INTO t (n) VALUES (1)") == 1
        client.run_script("BEGIN; INSERT INTO t (n) VALUES (2); COMMIT; SELECT * FROM missing")
    assert database.tables() == {"t": []}


def test_a_savepoint_undoes_only_its_own_work(database, connect):
    database.run("CREATE TABLE t (n integer PRIMARY KEY)")
    with Session() as session:
        client = connect(session)
        script = "INSERT INTO t VALUES (1), (2); -- a;b\n UPDATE t SET n = n WHERE n = 1; select ';' from t"
        assert client.run_script(script) == ScriptCounts(read=2, inserted=2, updated=1)
        with pytest.raises(DatabaseError) as caught, client.savepoint():
            client.execute("INSERT INTO t VALUES (3)")
            client.execute("INSERT INTO t VALUES (1)")
        assert not caught.value.fatal
        assert client.exists("t", "n") and not client.exists("t", "m") and not client.exists("u")
    assert database.tables() == {"t": [[1], [2]]}


def test_two_names_for_one_database_share_the_transaction(database, connect):
    database.run("CREATE TABLE t (n integer PRIMARY KEY); INSERT INTO t VALUES (1)")
    connect_sql = {"postgresql": "SET search_path = public", "mariadb": "SET unique_checks = 1"}.get(database.kind)
    with Session() as session:
        first, second = connect(session), connect(session, "other", {"SQL_CONNECT": connect_sql}, server="localhost")
        first.execute("UPDATE t SET n = 2")
        second.execute("UPDATE t SET n = n + 1")
        assert first.rows("SELECT n FROM t")[1] == [(3,)]


def test_a_query_does_not_see_rows_written_while_it_is_read(database, connect):
    database.run(["CREATE TABLE t (n integer)", "INSERT INTO t VALUES (1)", *["INSERT INTO t SELECT * FROM t"] * 15])
    with Session() as session:
        client, seen = connect(session), 0
        for batch in client.stream("SELECT n FROM t WHERE n > ?", client.row([FieldHolder("n", "Integer")], [0]))[1]:
            seen += batch.num_rows
            client.execute("INSERT INTO t VALUES (2)")
    assert seen == 2**15


def test_values_of_every_length_are_streamed(database, connect):
    lengths = [0, 250, 251, 65_535, 65_536, 2**24 - 1000]
    if database.kind == "mariadb":  # it sends these rows in two packets
        lengths += [2**24 - 9, 2**24 - 8, 2**24 - 7, 2**24]
    text = "replace(hex(zeroblob(n)), '00', 'x')" if database.kind == "sqlite" else "repeat('x', n)"
    database.run(f"CREATE TABLE t (n integer); INSERT INTO t VALUES {', '.join(f'({n})' for n in lengths)}, (NULL)")
    with Session() as session:
        client = connect(session)
        batches = client.stream(f"SELECT CASE WHEN n >= 0 THEN {text} END AS s, 'end' AS e FROM t")[1]
        rows = [(row["s"] and len(row["s"]), row["e"]) for batch in batches for row in batch.to_pylist()]
        assert rows == [*((n or "", "end") for n in lengths), (None, "end")]
        assert client.exists("t")
