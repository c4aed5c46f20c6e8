"""Lookups and writes in real databases, in DataFrames and in the session's catalog."""

from datetime import date
from decimal import Decimal
from itertools import pairwise

import pyarrow as pa
import pytest

from kettle_bridge import StepError, Transformation, UnsupportedError, execute
from kettle_bridge.udfs.spark import RunKettleTrans
from tests.engines.spark import shapes
from tests.engines.spark.support import comparable, failing_once, frame_of, physical_plan, table_of
from tests.support.ktr import Ktr, chain, step
from tests.support.table_steps import keyed, table_output

pytestmark = pytest.mark.spark

NAMES = "CREATE TABLE names (id BIGINT, label VARCHAR(9)); INSERT INTO names VALUES (1, 'one'), (2, 'two'), (4, NULL)"
ROWS = pa.table({"n": [2, None, 1, 3, 2, 4, 1] * 3})
LABELS = ["two", "?", "one", "?", "two", None, "one"] * 3
DWH = [{"name": "db", "type": "POSTGRESQL", "access": "Native", "server": "127.0.0.1", "database": "unused"}]


def lookup(table="names", key="id", value="label"):
    entries = {
        "key": {"name": "n", "field": key, "condition": "="},
        "value": {"name": value, "rename": "found", "default": "?", "type": "String"},
    }
    return step("DBLookup", "Lookup", connection="db", lookup={"table": table, **entries})


def function_on(database, tmp_path, *steps):
    return RunKettleTrans(database.attach(chain(*steps)).write(tmp_path / "db.ktr"), variables=database.variables)


def test_a_database_lookup_with_a_bounded_number_of_connections(spark, setting, postgresql, tmp_path):
    postgresql.reset(NAMES + "; CREATE VIEW clients AS SELECT id, CAST(pg_backend_pid() AS TEXT) AS pid FROM names")
    frame = frame_of(spark, ROWS, 3)
    result = function_on(postgresql, tmp_path, lookup()).transform(frame)
    assert [row.found for row in result.collect()] == LABELS
    with setting("spark.kettle.maxConnections", "1"):
        rows = function_on(postgresql, tmp_path, lookup("clients", value="pid")).transform(frame).collect()
    assert [row.n for row in rows] == ROWS["n"].to_pylist()
    assert len({row.found for row in rows} - {"?"}) == 1


def test_a_write_survives_failed_tasks_with_no_row_doubled(spark, postgresql, tmp_path):
    postgresql.reset("CREATE TABLE t (nr {serial}, id BIGINT)")
    function = function_on(postgresql, tmp_path, table_output(return_keys=True, return_field="nr"))
    result = function.transform(failing_once(spark.range(0, 40, 1, 3)))
    expected = [(at + 1, at) for at in range(40)]
    assert [(row.nr, row.id) for row in failing_once(result).collect()] == expected
    assert list(map(tuple, postgresql.run("SELECT nr, id FROM t ORDER BY nr"))) == expected


def test_microseconds_that_an_executor_reads_into_a_date_are_not_written_without_them(spark, postgresql, tmp_path):
    postgresql.reset("CREATE TABLE t (at timestamp)")

    def copy(moment):
        connection = postgresql.connection(attributes={"SUPPORTS_TIMESTAMP_DATA_TYPE": False})
        ktr = Ktr(
            [query(f"SELECT timestamp '{moment}' AS at"), table_output()], [("Read", "WRITE")], connections=[connection]
        )
        execute(ktr.write(tmp_path / "copy.ktr"), variables=postgresql.variables, spark=spark)

    copy("2024-02-29 12:00:00.123")
    with pytest.raises(UnsupportedError, match="'at' is a Date that was read with microseconds"):
        copy("2024-02-29 12:00:00.123456")
    assert [at.microsecond for (at,) in postgresql.run("SELECT at FROM t")] == [123_000]


def test_a_lookup_after_a_write_sees_its_rows(spark, postgresql, tmp_path):
    postgresql.reset("CREATE TABLE t (n BIGINT, s VARCHAR(9)); INSERT INTO t VALUES (1, 'old')")
    function = function_on(postgresql, tmp_path, table_output(truncate=True), lookup("t", "n", "s"))
    result = function.transform(frame_of(spark, {"n": [1, 2], "s": ["a", "b"]}, 2))
    assert [row.found for row in result.collect()] == ["a", "b"]


def test_a_dataframe_in_place_of_a_table_is_a_broadcast_join(spark, tmp_path):
    names = pa.table({"id": pa.array([1, 2, 2, 4], pa.int32()), "label": ["one", "two", "again", None]})
    ktr = chain(lookup())
    path = Ktr(ktr.steps, ktr.hops, connections=DWH).write(tmp_path / "lookup.ktr")
    result = RunKettleTrans(path, tables={"names": frame_of(spark, names, 2)}).transform(frame_of(spark, ROWS, 2))
    assert "BroadcastHashJoin" in physical_plan(result)
    assert table_of(result)["found"].to_pylist() == LABELS
    assert comparable(table_of(result)) == comparable(Transformation.load(path, tables={"names": names}).run(ROWS))


@pytest.fixture
def catalog(spark, tmp_path):
    """Runs steps whole, with the session's catalog as their connection."""
    spark.sql("CREATE OR REPLACE TEMP VIEW names AS SELECT * FROM VALUES (1L, 'one'), (2L, 'three') names(id, label)")
    spark.sql("CREATE TABLE t (day DATE, N DECIMAL(3, 1), found VARCHAR(4), other INT) USING parquet")

    def run(*steps):
        names = [each["name"] for each in steps]
        path = Ktr(list(steps), list(pairwise(names)), connections=DWH).write(tmp_path / "c.ktr")
        return execute(path, spark=spark, connections={"db": spark}, timezone="Asia/Tokyo")

    yield run
    spark.sql("DROP TABLE t")


def query(sql):
    return step("TableInput", "Read", connection="db", sql=sql)


def test_the_catalog_in_place_of_a_database(spark, catalog):
    def rows():
        return sorted(map(tuple, spark.table("t").collect()))

    read = query("""SELECT "id"::int AS n, DATE '2024-02-29' AS day FROM names WHERE label ILIKE 'O%'""")
    row = (date(2024, 2, 29), Decimal("1.0"), "one", None)
    assert catalog(read, lookup(), table_output()).steps["WRITE"].written == 1
    catalog(read, lookup(), table_output())
    assert rows() == [row, row]
    with pytest.raises(StepError, match=r"step 'WRITE': column 'found'.*varchar\(4\).*'three'"):
        catalog(query("SELECT id AS n FROM names"), lookup(), table_output(truncate=True))
    assert rows() == [row, row]
    catalog(query("SELECT DISTINCT day, n, found FROM t"), table_output(truncate=True))
    assert rows() == [row]


def test_what_a_catalog_cannot_do_is_refused(spark, catalog):
    read = query("SELECT id AS n FROM names")
    for steps in (
        [read, keyed("InsertUpdate", ["n"], ["n"])],
        [read, lookup("t", "n", "found"), shapes.drop("found"), table_output()],
        [query("DROP TABLE t")],
    ):
        with pytest.raises(UnsupportedError, match="step '"):
            catalog(*steps)
    with pytest.raises(StepError, match=r"step 'Read'.*`missing`"):
        catalog(query("SELECT * FROM missing"))
    with pytest.raises(StepError, match=r"step 'WRITE'.*no column 'id'"):
        catalog(query("SELECT id FROM names"), table_output())
    assert spark.table("t").count() == 0
