"""Database Join, Dynamic SQL Row, Table Exists, Column Exists and Call DB Procedure against PDI."""

from tests.support.ktr import chain, step, with_error_hop
from tests.support.queries import side_by_side

TABLE = "CREATE TABLE t (n integer, s varchar(9)); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (2, 'c'), (NULL, 'd')"
BOTH = {"output_step": ["OUTPUT", "REJECTED"]}


def join(name, sql, *fields, **options):
    listed = [{"name": field, "type": "Integer"} for field in fields]
    return step("DBJoin", name, connection="db", sql=sql, parameter={"field": listed}, **options)


def dynamic(name, **options):
    return step("DynamicSQLRow", name, connection="db", sql="SELECT s FROM t", sql_fieldname="q", **options)


def call(procedure, *arguments, result=None, **options):
    listed = [dict(zip(("name", "direction", "type"), each, strict=True)) for each in arguments]
    returned = {"name": "result", "type": result} if result else {}
    return step(
        "DBProc", procedure, connection="db", procedure=procedure, lookup={"arg": listed}, result=returned, **options
    )


def test_join(database, oracle):
    sql = "SELECT n, s FROM t WHERE n = ? ORDER BY s DESC"
    ktr, outputs = side_by_side(
        join("inner", sql, "n"),
        join("outer", sql, "n", outer_join=True),
        join("first", sql, "n", outer_join=True, rowlimit=1),
        join("variables", "SELECT s FROM t WHERE n BETWEEN ? AND ? + ${MORE}", "n", "n", replace_vars=True),
        join("no parameters", "SELECT s FROM t WHERE n = 2"),
    )
    rows = {"n": [2, 5, 1, None, 2, 7, 7, 1, 2, 0]}
    assert database.check(oracle, ktr, TABLE, rows, variables={"MORE": "1"}, **outputs)["outputs"]


def test_join_with_an_error_hop(server_database, oracle):
    ktr = with_error_hop(chain(join("join", "SELECT (SELECT s FROM t WHERE n = ?) AS s", "n")), "join")
    assert server_database.check(oracle, ktr, TABLE, {"n": [1, 2, 3, 1, 1, 2, 1]}, **BOTH)["outputs"]


def test_dynamic_sql(database, oracle):
    ktr, outputs = side_by_side(
        dynamic("inner", replace_vars=True),
        dynamic("outer", replace_vars=True, outer_join=True),
        dynamic("on change", replace_vars=True, query_only_on_change=True, rowlimit=1),
    )
    rows = {"q": [f"SELECT s FROM t WHERE n = {n}" for n in (2, 2, 5, 5, "${ONE}")]}
    assert database.check(oracle, ktr, TABLE, rows, variables={"ONE": "1"}, **outputs)["outputs"]


def test_dynamic_sql_with_an_error_hop(database, oracle):
    rows = {"q": ["SELECT n FROM t", "SELECT s FROM t WHERE n = 1", "SELECT s, s FROM t", "SELECT nothing_ FROM t"]}
    if database.kind == "mariadb":  # there PDI rejects all rows after a result of other types
        rows = {"q": ["SELECT nothing_ FROM t", "SELECT s FROM t WHERE n = 1", "SELECT n FROM t"]}
    assert database.check(oracle, with_error_hop(chain(dynamic("query")), "query"), TABLE, rows, **BOTH)["outputs"]


def test_tables_and_columns_exist(database, oracle):
    shared = {"connection": "db", "resultfieldname": "is_there", "tablenamefield": "table", "columnnamefield": "column"}
    ktr = chain(
        step("TableExists", **shared),
        step("ColumnExists", "by field", istablenameInfield=True, **shared),
        step("ColumnExists", "by name", tablename="t", **shared),
    )
    rows = {"table": ["t", "u", "t", None, "T"], "column": ["n", "n", "missing", "s", None]}
    assert database.check(oracle, ktr, TABLE, rows)["outputs"]


def test_functions_on_postgresql(postgresql, oracle):
    sql = [
        "CREATE TABLE log (n bigint CHECK (n <> 3))",
        "CREATE FUNCTION twice(n bigint) RETURNS bigint AS 'INSERT INTO log VALUES (n); SELECT n * 2' LANGUAGE sql",
        "CREATE FUNCTION parts(INOUT n bigint, OUT s text, OUT d timestamp) AS $$SELECT n + 1, 'n=' || "
        "n, timestamp '2024-01-02'$$ LANGUAGE sql",
        "CREATE FUNCTION note() RETURNS void AS 'INSERT INTO log VALUES (0)' LANGUAGE sql",
    ]
    ktr = chain(
        call("twice", ("n", "IN", "Integer"), result="Integer"),
        call("parts", ("n", "INOUT", "Integer"), ("s", "OUT", "String"), ("d", "OUT", "Date")),
        call("note", auto_commit=False),
    )
    assert postgresql.check(oracle, with_error_hop(ktr, "twice"), sql, {"n": [1, 3, None, 4]}, **BOTH)["outputs"]
    assert postgresql.check(oracle, chain(call("twice", ("n", "IN", "Integer"), result="Number")), sql, {"n": [1]})[
        "fails_in"
    ]


def test_procedures_on_mariadb(mariadb, oracle):
    sql = [
        "CREATE TABLE log (n bigint CHECK (n <> 3))",
        "CREATE FUNCTION twice(n bigint) RETURNS bigint RETURN n * 2",
        "CREATE PROCEDURE parts(INOUT n bigint, OUT s text, OUT x double, OUT d datetime) "
        "BEGIN INSERT INTO log VALUES (n); SELECT 1; SET s = concat('n=', n), x = n / 2, n = n + 1, d = "
        "'2024-01-02'; END",
    ]
    ktr = chain(
        call("twice", ("n", "IN", "Integer"), result="Integer"),
        call("parts", ("n", "INOUT", "Integer"), ("s", "OUT", "String"), ("x", "OUT", "Number"), ("d", "OUT", "Date")),
    )
    assert mariadb.check(oracle, with_error_hop(ktr, "parts"), sql, {"n": [1, 3, None, 4]}, **BOTH)["outputs"]


def test_a_database_sequence(postgresql, oracle):
    ktr = chain(step("Sequence", valuename="id", use_database=True, connection="db", schema="public", seqname="ids"))
    assert postgresql.check(oracle, ktr, "CREATE SEQUENCE ids START 5 INCREMENT 2", {"n": [1, 2, 3, 4, 5]})["outputs"]
