"""H2 through its JDBC jar, against PDI."""

from itertools import pairwise

import pytest

from kettle_bridge import StepError, UnsupportedError, execute
from tests.runtimes import jars
from tests.support.ktr import Ktr, step, with_error_hop
from tests.support.queries import lookup, saving, table_input
from tests.support.whole import check_whole

pytestmark = pytest.mark.server

CONNECTION = {
    "name": "db",
    "type": "H2",
    "access": "Native",
    "database": "${DIR}/h2/db",
    "username": "sa",
    "password": "${SECRET}",
    "attributes": {
        "attribute": [{"code": f"SUPPORTS_{kind}_DATA_TYPE", "attribute": "Y"} for kind in ("BOOLEAN", "TIMESTAMP")]
    },
}
TABLES = """CREATE TABLE t (n int PRIMARY KEY, s varchar_ignorecase(9), x double, b decimal(20,2), f \
boolean, d date, m timestamp);
INSERT INTO t VALUES (1, 'é', 1.5, 2.25, true, '2024-02-29', '2024-07-01 12:00:00.123456'), (2, 'B', \
NULL, NULL, NULL, NULL, NULL);
CREATE TABLE copy AS SELECT * FROM t WHERE n = 2; ALTER TABLE copy ADD UNIQUE (n); CREATE ALIAS bigger \
FOR 'java.lang.Math.abs(long)'"""


def run_steps(folder, *steps, secret="the-password"):
    variables = {"DIR": str(folder), "SECRET": secret, "KETTLE_BRIDGE_JDBC_JARS": jars("h2")}
    ktr = Ktr(list(steps), list(pairwise(each["name"] for each in steps)), connections=[CONNECTION])
    execute(ktr.write(folder / "sql.ktr"), variables=variables, engine="arrow")
    return variables


def run_sql(folder, sql, secret="the-password"):
    return run_steps(folder, step("ExecSQL", connection="db", sql=sql), secret=secret)


def written(folder):
    run_steps(folder, table_input("SELECT * FROM copy ORDER BY n"), saving("copy"))
    return "".join((folder / name).read_text(encoding="utf-8") for name in ("out", "copy"))


def test_reading_writing_and_calling(oracle):
    copied = ["n", "s", "x", "b", "f", "d", "m"]
    steps = [
        table_input("SELECT *, lower(s) AS low FROM t ORDER BY n"),
        lookup([("s", "=", "low")], [("b", "found", "Number", "0")]),
        step(
            "DBProc",
            connection="db",
            procedure="bigger",
            lookup={"arg": {"name": "n", "direction": "IN", "type": "Integer"}},
            result={"name": "r", "type": "Integer"},
        ),
        step(
            "TableOutput",
            "Copy",
            connection="db",
            table="copy",
            commit=0,
            specify_fields=True,
            fields={"field": [{"column_name": name, "stream_name": name} for name in copied]},
        ),
        step(
            "DBJoin",
            connection="db",
            sql="SELECT m, d, x FROM t WHERE n = ?",
            parameter={"field": {"name": "n", "type": "Integer"}},
        ),
        saving("out"),
    ]
    names = [each["name"] for each in steps]
    ktr = Ktr(steps, list(pairwise(names)), connections=[CONNECTION])
    left = check_whole(
        oracle,
        with_error_hop(ktr, "Copy"),
        observe=written,
        set_up=lambda folder: run_sql(folder, TABLES),
        key=TABLES,
        timezone="Europe/Berlin",
    )
    assert left["left"].count("\n") == 5


def test_a_failed_run_is_rolled_back_and_shows_no_password(tmp_path):
    run_sql(tmp_path, "CREATE TABLE t (n int PRIMARY KEY)")
    with pytest.raises(StepError, match=r"connection 'db': Table .ABSENT"):
        run_sql(tmp_path, "INSERT INTO t VALUES (1); DELETE FROM absent")
    run_sql(tmp_path, "INSERT INTO t VALUES (1)")
    with pytest.raises(StepError, match="cannot connect: Wrong user name or password") as caught:
        run_sql(tmp_path, "SELECT 1", "another-one")
    assert "another-one" not in str(caught.value)


def test_a_missing_jar_names_the_variable(tmp_path, monkeypatch):
    monkeypatch.delenv("CLASSPATH", raising=False)
    path = Ktr([table_input("SELECT 1")], [], connections=[CONNECTION]).write(tmp_path / "t.ktr")
    with pytest.raises(UnsupportedError, match=r"org\.h2\.Driver; set the variable KETTLE_BRIDGE_JDBC_JARS"):
        execute(path, engine="arrow")
