"""Execute SQL Script and Execute Row SQL Script against PDI."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa
import pytest

from tests.support.ktr import Ktr, chain, step, with_error_hop
from tests.support.queries import lookup, table_input

TABLE = "CREATE TABLE t (n integer PRIMARY KEY, s varchar(20)); INSERT INTO t VALUES (1, 'a'), (2, 'b')"
COUNTS = {f"{name}_field": name for name in ("insert", "update", "delete", "read")}
BOTH = {"output_step": ["OUTPUT", "REJECTED"]}


def script(sql, *fields, name="SQL", **options):
    arguments = {"argument": [{"name": field} for field in fields]}
    return step(
        "ExecSQL", name, connection="db", sql=sql, arguments=arguments, execute_each_row=bool(fields), **options
    )


def test_once(database, oracle):
    sql = """INSERT INTO t VALUES (${N}, 'x;y'), (4, '--'); /* a; note */ UPDATE t SET s = s WHERE n < 3;
    -- another; note
    DELETE FROM t WHERE n = 1; SELECT * FROM t;;"""
    saving = script("INSERT INTO t VALUES (9, '? ? ? ?')", *COUNTS.values(), name="Save")
    ktr = Ktr([script(sql, replace_variables=True, **COUNTS), saving], [("SQL", "Save")])
    assert [9, "2 2 1 3"] in database.check_whole(oracle, ktr, TABLE, variables={"N": "3"})["left"]["t"]


@pytest.mark.parametrize("style", [{"set_params": True}, {"quoteString": True}, {}], ids=["bound", "quoted", "pasted"])
def test_for_each_row(database, oracle, style):
    sql = "INSERT INTO t VALUES (?, ?)" if style else "INSERT INTO t VALUES (?, '?'); SELECT * FROM t"
    ktr = with_error_hop(chain(script(sql, "n", "s", **style, **COUNTS)), "SQL")
    rows = {"n": [3, 1, 4, 5, 6], "s": ["x", "taken", "it's", None, "a\nb"]}
    assert database.check(oracle, ktr, TABLE, rows, **BOTH)["outputs"]


@pytest.mark.parametrize("has_booleans", [True, False])
def test_values_are_bound_as_pdi_binds_them(database, oracle, has_booleans):
    flag = "boolean" if has_booleans else "char(1)"
    sql = (
        f"CREATE TABLE t (s varchar(9), x double precision, b decimal(30,5), f {flag}, d "
        f"{{timestamp}}, at {{timestamp}})"
    )
    moments = [dt.datetime(2024, 7, 1, 1, 2, 3, 456000), None, dt.datetime(1950, 1, 1)]
    rows = {
        "s": ["a\\'b", None, ""],
        "x": [1.005, None, 2.675e10],
        "b": [Decimal("1.123456"), None, Decimal("1E+3")],
        "f": [True, None, False],
        "d": pa.array(moments, pa.timestamp("ms")),
        "at": pa.array(moments, pa.timestamp("us")),
    }
    rounding = step("SelectValues", fields={"meta": {"name": "x", "type": "Number", "length": 9, "precision": 2}})
    ktr = chain(rounding, script("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", *rows, set_params=True))
    ktr.connections = [database.connection(attributes={"SUPPORTS_BOOLEAN_DATA_TYPE": has_booleans})]
    assert database.check(oracle, ktr, sql, rows, timezone="Asia/Tokyo")["tables"]


@pytest.mark.parametrize("single", [True, False])
def test_sql_from_a_field(database, oracle, single):
    running = step("ExecSQLRow", "SQL", connection="db", sql_field="q", commit=0, sendOneStatement=single, **COUNTS)
    rows = {
        "q": [
            "UPDATE t SET s = 'z';",
            "INSERT INTO t VALUES (1, 'again')",
            "SELECT * FROM t",
            "DELETE FROM t WHERE n = 2",
        ]
    }
    assert database.check(oracle, with_error_hop(chain(running), "SQL"), TABLE, rows, **BOTH)["outputs"]


def test_sql_from_a_file(sqlite, oracle):
    running = step("ExecSQLRow", "SQL", connection="db", sql_field="q", sqlFromfile=True, sendOneStatement=False)
    ktr = Ktr([table_input("SELECT '${DIR}/a.sql' AS q", variables_active=True), running], [("Read", "SQL")])
    assert sqlite.check_whole(oracle, ktr, TABLE, {"a.sql": "DELETE FROM t;\r\nINSERT INTO t VALUES (7, 'a\r\nb')"})[
        "left"
    ]


def test_other_steps_use_the_table_that_it_makes(database, oracle):
    making = script("CREATE TABLE made (n integer, s varchar(9)); INSERT INTO made VALUES (2, 'new')", name="Make")
    steps = [
        table_input("SELECT n FROM made"),
        lookup([("n", "=", "n")], [("s", "s", "String")], table="made"),
        script("INSERT INTO t VALUES (? + 10, ?)", "n", "s", set_params=True),
        making,
    ]
    ktr = Ktr(steps, [("Read", "Look up"), ("Look up", "SQL")])
    assert [12, "new"] in database.check_whole(oracle, ktr, TABLE)["left"]["t"]


def test_a_table_is_read_while_it_is_written(server_database, oracle):
    writing = script("INSERT INTO t VALUES (? + 10, ?)", "n", "s", set_params=True)
    ktr = Ktr([table_input("SELECT * FROM t"), writing], [("Read", "SQL")])
    assert len(server_database.check_whole(oracle, ktr, TABLE)["left"]["t"]) == 4


def test_a_setting_holds_only_for_its_own_step(postgresql, oracle):
    sql = f"{TABLE}; CREATE SCHEMA other; CREATE TABLE other.t (n integer, s text)"
    steps = [
        script("SET search_path = other; INSERT INTO t VALUES (8, 'there')", name="Set"),
        table_input("SELECT * FROM t"),
    ]
    ktr = Ktr([*steps, script("INSERT INTO t VALUES (? + 10, ?)", "n", "s", set_params=True)], [("Read", "SQL")])
    assert postgresql.check_whole(oracle, ktr, sql)["left"]["other.t"] == [[8, "there"]]
