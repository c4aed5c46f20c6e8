from datetime import datetime, timedelta

import pyarrow as pa
import pytest

from kettle_bridge import Transformation, UnsupportedError
from tests.support.ktr import chain, injector, step
from tests.support.table_steps import BOTH_OUTPUTS, days, rejecting, table_output

NUMBERED = "CREATE TABLE t (id {serial}, n integer UNIQUE, s varchar(5) NOT NULL)"
PLAIN = "CREATE TABLE t (n integer UNIQUE, s varchar(5) NOT NULL)"
GOOD = {"n": list(range(40)), "s": [f"s{n}" for n in range(40)]}
BAD = {"n": [*range(20), 3, *range(21, 39), 38], "s": [*"abcdefghij", None, "too long", *"x" * 28]}


def test_every_type(database, oracle):
    binary = "bytea" if database.kind == "postgresql" else "blob"
    sql = (
        "CREATE TABLE t (i bigint, x double precision, d decimal(20, 4), s text, b boolean, "
        f"at {{timestamp}}, ts {{timestamp}}, data {binary})"
    )
    moments = [datetime(2024, 3, 31, 0, 30, 1, 250_000) + timedelta(hours=n) for n in range(9)]
    data = {
        "i": [0, -1, 2**63 - 1, -(2**63), None, 5, 6, 7, 8],
        "x": [0.1, -2.5, 1e300, 1e-7, None, 1 / 3, 1e7, 12345678.9, 0.0],
        "d": ["1.5", "-0.00005", "123456789012.12345", "1E+3", None, "0", "7", "8", "9"],
        "s": ["", "a'b\"c", "x\\N\\", "line\nbreak\r\t", None, "é,😀", "\\.", "NULL", "? %s {a}"],
        "b": [True, False, None] * 3,
        "at": pa.array([*moments[:8], None], pa.timestamp("ms", "UTC")),
        "ts": pa.array([None, *moments[1:]], pa.timestamp("us", "UTC")),
        "data": [b"\x00\xff", b"'\\", None] * 3,
    }
    types = "Integer Number BigNumber String Boolean Date Timestamp Binary".split()
    ktr = chain(table_output(), input=injector(**dict(zip(data, types, strict=True))))
    assert len(database.check(oracle, ktr, sql, data, timezone="Europe/Berlin")["tables"]["t"]) == 9


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin", "Asia/Kolkata"])
def test_moments_in_text_columns(server_database, oracle, zone):
    millis = [0, 1_709_208_000_250, 1_719_835_200_001, -12_300_000_000_000]
    data = {"at": pa.array(millis, pa.timestamp("ms", "UTC")), "ts": pa.array(millis, pa.timestamp("ms", "UTC"))}
    ktr = chain(table_output(), input=injector(at="Date", ts="Timestamp"))
    sql = "CREATE TABLE t (at varchar(40), ts varchar(40))"
    assert len(server_database.check(oracle, ktr, sql, data, timezone=zone)["tables"]["t"]) == 4


def test_the_database_converts_values(database, oracle):
    sql = "CREATE TABLE t (a integer, b decimal(30, 20), c varchar(30), d date, e real, f char(4))"
    data = {
        "a": [0.5, 1.5, 2.5, -2.5, None] * 2,
        "b": [0.1 + 0.2, 1 / 3, 2.0, 1e-9, None] * 2,
        "c": [1, -2, 3, 4, None] * 2,
        "d": days([1, 2, 3, 4, None] * 2, hour=23),
        "e": [1, 2, 3, 4, None] * 2,
        "f": ["a", "b ", "abcd  ", " ", None] * 2,
    }
    assert database.check(oracle, chain(table_output()), sql, data)["tables"]


def test_text_is_no_number_for_postgresql(postgresql, oracle):
    data = {"n": list(map(str, range(10))), "s": ["a"] * 10}
    assert postgresql.check(oracle, chain(table_output()), PLAIN, data) == {"fails_in": "WRITE"}


@pytest.mark.parametrize("rows", [0, 12])
def test_truncate(database, oracle, rows):
    sql = f"{NUMBERED}; INSERT INTO t (n, s) VALUES (1, 'old'), (99, 'old')"
    ending = database.check(oracle, chain(table_output(truncate=True)), sql, pa.table(GOOD).slice(0, rows))
    assert len(ending["tables"]["t"]) == rows


@pytest.mark.parametrize("write", [table_output(truncate=True), table_output(truncate=True, ignore_errors=True)])
def test_mariadb_type_restarts_the_counter_as_truncate_does(mariadb, tmp_path, write):
    rows = pa.table(BAD if "ignore_errors" in write else GOOD)
    mariadb.run(f"{NUMBERED}; INSERT INTO t VALUES (500, 1, 'old')")
    ktr = chain(write, connections=[mariadb.connection(type="MARIADB")]).write(tmp_path / "load.ktr")
    Transformation.load(ktr, variables=mariadb.variables).run(rows)
    got = mariadb.run("INSERT INTO t (s) VALUES ('next'); SELECT * FROM t")
    mariadb.run("TRUNCATE t")
    with mariadb.connect() as client:
        for row in rows.to_pylist():
            try:
                client.cursor().execute("INSERT INTO t (n, s) VALUES (%(n)s, %(s)s)", row)
            except client.Error:
                continue
    assert got == mariadb.run("INSERT INTO t (s) VALUES ('next'); SELECT * FROM t")


def test_chosen_fields_and_returned_keys(database, oracle):
    fields = {"field": [{"column_name": "order", "stream_name": "N"}, {"column_name": "a b", "stream_name": "s"}]}
    write = table_output(specify_fields=True, fields=fields, return_keys=True, return_field="key")
    columns = '"order" integer, "a b" text'.replace('"', "`" if database.kind == "mariadb" else '"')
    if database.kind == "sqlite":  # PDI knows no reserved words there
        fields["field"][0]["column_name"] = '"order"'
    ending = database.check(oracle, chain(write), f"CREATE TABLE t (id {{serial}}, {columns})", GOOD)
    assert [row[2] for row in ending["outputs"]["OUTPUT"]["rows"]] == list(range(1, 41))


@pytest.mark.parametrize("stored", [False, True])
def test_table_from_a_field(database, oracle, stored):
    columns = "(n integer, name text)" if stored else "(id {serial}, n integer)"
    write = table_output(tablename_in_field=True, tablename_field="name", tablename_in_table=stored, truncate=True)
    sql = f"CREATE TABLE a {columns}; CREATE TABLE b {columns}; INSERT INTO a (n) VALUES (-1)"
    ending = database.check(oracle, chain(write), sql, {"name": [*"ab" * 10, *"a" * 10], "n": list(range(30))})
    assert len(ending["tables"]["a"]) == 21


@pytest.mark.parametrize("unit, suffixes", [("monthly", ["202401", "202402"]), ("daily", ["20240131", "20240201"])])
def test_partitioning_over_tables(postgresql, oracle, unit, suffixes):
    write = table_output(partitioning_enabled=True, partitioning_field="at", **{f"partitioning_{unit}": True})
    sql = [f"CREATE TABLE t_{suffix} (at timestamp)" for suffix in suffixes]
    data = {"at": pa.concat_arrays([days([31] * 9, 10), days([31], 23)])}
    assert len(postgresql.check(oracle, chain(write), sql, data, timezone="Europe/Berlin")["tables"]) == 2
    assert postgresql.check(oracle, chain(write), sql, {"at": days([31, None])}) == {"fails_in": "WRITE"}


@pytest.mark.parametrize("sql", [PLAIN, NUMBERED])
@pytest.mark.parametrize("batches", [False, True])
def test_error_hop(server_database, oracle, sql, batches):
    ktr = rejecting(table_output(use_batch=batches, commit=15))
    ending = server_database.check(oracle, ktr, sql, BAD, output_step=BOTH_OUTPUTS)
    assert [row[0] for row in ending["outputs"]["REJECTED"]["rows"]] == [10, 11, 3, 38]


def test_a_value_that_cannot_be_sent_fails_its_own_row(server_database, oracle):
    data = {"x": [1.0, float("nan"), *[2.0] * 10], "s": [*"abcde", "a\0b", *"fghijk"]}
    ktr, sql = rejecting(table_output(), describes=False), "CREATE TABLE t (x double precision, s text)"
    assert len(server_database.check(oracle, ktr, sql, data, output_step=BOTH_OUTPUTS)["tables"]["t"]) == 11


def test_ignored_errors(database, oracle, tmp_path):
    write = table_output(ignore_errors=True, return_keys=True, return_field="key")
    if database.kind != "postgresql":
        assert len(database.check(oracle, chain(write), NUMBERED, BAD)["outputs"]["OUTPUT"]["rows"]) == 40
        return
    ktr = database.attach(chain(write)).write(tmp_path / "load.ktr")
    with pytest.raises(UnsupportedError, match=r"n='10', s=null\. PDI would fail on every later row"):
        Transformation.load(ktr, variables=database.reset(NUMBERED)).run(pa.table(BAD))
    assert database.tables() == {"t": []}


def test_batch_updates_ignore_no_errors(mariadb, oracle):
    ktr = chain(table_output(ignore_errors=True, use_batch=True, commit=15))
    assert mariadb.check(oracle, ktr, PLAIN, BAD) == {"fails_in": "WRITE"}


def test_a_row_cannot_refer_to_a_later_one(server_database, oracle):
    sql = "CREATE TABLE t (n integer PRIMARY KEY, parent integer, FOREIGN KEY (parent) REFERENCES t (n))"
    data = {"n": list(range(12)), "parent": [None, 0, 5, *range(3, 12)]}
    ending = server_database.check(oracle, rejecting(table_output()), sql, data, output_step=BOTH_OUTPUTS)
    assert len(ending["outputs"]["REJECTED"]["rows"]) == 1


def test_a_trigger_sees_the_rows_so_far(postgresql, oracle):
    sql = [
        PLAIN,
        "CREATE TABLE seen (rows bigint)",
        "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS "
        "'BEGIN INSERT INTO seen SELECT count(*) FROM t; RETURN NULL; END'",
        "CREATE TRIGGER note AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION note()",
    ]
    assert postgresql.check(oracle, chain(table_output()), sql, GOOD)["tables"]["seen"] == [[n] for n in range(1, 41)]


def test_several_copies(postgresql, oracle):
    assert postgresql.check(oracle, chain(table_output() | {"copies": 3}), PLAIN, GOOD, ordered=False)["tables"]


def test_two_steps_write_one_table(database, tmp_path):
    shift = step("Calculator", calculation={"field_name": "m", "calc_type": "SQUARE", "field_a": "n"})
    second = table_output(specify_fields=True, fields={"field": {"column_name": "n", "stream_name": "m"}})
    ktr = database.attach(chain(table_output(truncate=True), shift, second | {"name": "AGAIN"}))
    variables = database.reset("CREATE TABLE t (n integer, s text)")
    Transformation.load(ktr.write(tmp_path / "twice.ktr"), variables=variables).run(pa.table(GOOD))
    assert database.run("SELECT count(*), count(s) FROM t") == [(80, 40)]


def as_date():
    return step("SelectValues", "As date", fields={"meta": {"name": "at", "rename": "at", "type": "Date"}})


def test_a_date_made_from_a_timestamp(postgresql, oracle):
    data = {"at": pa.array([1_700_000_000_123_000, None], pa.timestamp("us", "UTC"))}
    assert postgresql.check(oracle, chain(as_date(), table_output()), "CREATE TABLE t (at timestamp)", data)["tables"]


def test_microseconds_in_such_a_date_are_refused(postgresql, tmp_path):
    postgresql.reset("CREATE TABLE t (at timestamp)")
    path = postgresql.attach(chain(as_date(), table_output())).write(tmp_path / "load.ktr")
    with pytest.raises(UnsupportedError, match=r"'at'.*microseconds"):
        rows = pa.table({"at": pa.array([0, 1_700_000_000_123_456], pa.timestamp("us", "UTC"))})
        Transformation.load(path, variables=postgresql.variables, engine="arrow").run(rows)
    assert postgresql.run("SELECT * FROM t") == []


@pytest.mark.pdi
def test_pdi_keeps_the_microseconds_in_such_a_date(postgresql, tmp_path):
    postgresql.reset("CREATE TABLE t (at timestamp)")
    path = postgresql.attach(chain(as_date(), table_output())).write(tmp_path / "load.ktr")
    rows = pa.table({"at": pa.array([1_700_000_000_123_456], pa.timestamp("us", "UTC"))})
    Transformation.load(path, variables=postgresql.variables, engine="pdi").run(rows)
    assert postgresql.run("SELECT * FROM t")[0][0].microsecond == 123_456
