import random

import pyarrow as pa
import pytest

from kettle_bridge import Transformation
from tests.support.ktr import chain
from tests.support.table_steps import days, dimension

KINDS = {"a": "Insert", "b": "Update", "c": "Punch through"}
COLUMNS = "version integer, date_from {timestamp}, date_to {timestamp}, k varchar(9), a varchar(9), b integer, c text"
TABLE = f"CREATE TABLE t (tk bigint PRIMARY KEY, {COLUMNS})"
HISTORY = f"""{TABLE}; INSERT INTO t VALUES
    (1, 1, '1900-01-01', '2024-01-10', 'a', 'old', 1, 'x'), (2, 2, '2024-01-10', '2199-12-31', 'a', 'p', 1, 'x'),
    (7, 1, '2024-01-05', '2199-12-31', 'b', 'q', 2, NULL), (8, 1, '1900-01-01', '2199-12-31', NULL, 'q', 2, NULL)"""


def changes(seed, rows=80, keys=(None, *"abcdefghijklmn", "A", "B"), in_order=True):
    pick = random.Random(seed).choice
    dates = [pick(range(1, 29)) for _ in range(rows)]
    return {
        "k": [pick(keys) for _ in range(rows)],
        "at": days(sorted(dates) if in_order else dates),
        "a": [pick(["p", "p", "q", "", None]) for _ in range(rows)],
        "b": [pick([1, 1, 2, None]) for _ in range(rows)],
        "c": [pick(["x", "x", "x", "y"]) for _ in range(rows)],
    }


def test_versions_on_sqlite(sqlite, oracle):
    assert len(sqlite.check(oracle, chain(dimension(KINDS, cache_size=-1)), TABLE, changes(0))["tables"]["t"]) > 20


@pytest.mark.parametrize("cache_size, in_order", [(-1, True), (0, False), (4, True)])
def test_versions(server_database, oracle, cache_size, in_order):
    # After a commit PostgreSQL reuses space, which changes the first of overlapping versions.
    ktr = chain(dimension(KINDS, cache_size=cache_size, commit=1000))
    assert len(server_database.check(oracle, ktr, TABLE, changes(cache_size, in_order=in_order))["tables"]["t"]) > 20


def test_existing_history(server_database, oracle):
    write = dimension(KINDS | {"latest": "LastVersion"}, min_year=1950, max_year=2100)
    sql = f"{HISTORY}; ALTER TABLE t ADD latest boolean"
    data = changes(1, keys=[*"acdefghij"])
    assert server_database.check(oracle, chain(write), sql, data, timezone="Europe/Berlin")["tables"]["t"]


@pytest.mark.parametrize(
    "size, keys", [(10, range(40)), (30, [f"key {n}" for n in range(50)] + ["é", "😀"]), (3, range(9))]
)
def test_the_cache_hides_that_values_were_rounded(postgresql, oracle, size, keys):
    """So each entry that is dropped brings another version."""
    data = changes(size, rows=300, keys=keys) | {"a": [1.005] * 300}
    sql = TABLE.replace("a varchar(9)", "a decimal(5, 1)").replace(
        "k varchar(9)", "k text" if size == 30 else "k integer"
    )
    assert postgresql.check(oracle, chain(dimension({"a": "Insert"}, cache_size=size)), sql, data)["tables"]["t"]


@pytest.mark.parametrize("size", [0, 20])
def test_unchanged_rows_pass_through_the_cache(postgresql, oracle, size):
    """Keys come again only in later batches, and a rounded value brings a version unless it is still cached."""
    old = "INSERT INTO t SELECT n, 1, '1900-01-01', '2199-01-01', n, 1, 1, 'x' FROM generate_series(1, 90) AS n"
    sql = f"{TABLE.replace('a varchar(9)', 'a decimal(5, 1)')}; {old}"
    keys = [str(n * 37 % 90 + 1) for n in range(30)] * 7
    data = {"k": keys, "at": days([5] * 210), "a": [1.04 if int(key) % 4 == 0 else 1.0 for key in keys]}
    assert postgresql.check(oracle, chain(dimension({"a": "Insert"}, cache_size=size)), sql, data)["tables"]["t"]


def test_generated_keys(database, oracle):
    sql = f"CREATE TABLE t (tk {{serial}}, {COLUMNS})"
    assert database.check(
        oracle,
        chain(dimension(KINDS, method="autoinc", cache_size=-1 if database.kind == "sqlite" else 50)),
        sql,
        changes(2),
    )["tables"]["t"]


@pytest.mark.parametrize("method", ["sequence", "tablemax"])
def test_keys_from_a_sequence(server_database, oracle, method):
    ktr = chain(dimension(KINDS, method=method, sequence="keys_of_t"))
    sql = f"{TABLE}; CREATE SEQUENCE keys_of_t START WITH 1000 INCREMENT BY 10"
    assert server_database.check(oracle, ktr, sql, changes(3))["tables"]["t"]


@pytest.mark.parametrize("choice, cache_size", [("null", -1), ("column_value", 0), ("none", 0)])
def test_other_start_dates(server_database, oracle, choice, cache_size):
    options = {"use_start_date_alternative": True, "start_date_alternative": choice, "start_date_field_name": "since"}
    data = changes(4, rows=40) | {"since": days([1 + n // 2 for n in range(40)])}
    assert server_database.check(oracle, chain(dimension(KINDS, cache_size=cache_size, **options)), TABLE, data)


@pytest.mark.parametrize("choice", ["none", "sysdate", "trans_start"])
def test_dates_from_the_clock(server_database, oracle, choice):
    kinds = KINDS | {"made": "DateInserted", "changed": "DateUpdated", "touched": "DateInsertedOrUpdated"}
    write = dimension(kinds, date=None, use_start_date_alternative=True, start_date_alternative=choice)
    sql = f"{HISTORY}; ALTER TABLE t ADD made {{timestamp}}, ADD changed {{timestamp}}, ADD touched {{timestamp}}"
    data = changes(5, rows=12) | {"k": [*"abcdefghijkl"]}

    def with_the_clock_hidden(database):
        def hidden(cell):
            return "now" if isinstance(cell, str) and "2025" < cell < "2199" else cell

        return [list(map(hidden, row)) for row in database.tables()["t"]]

    assert "now" in str(server_database.check(oracle, chain(write), sql, data, observe=with_the_clock_hidden))


@pytest.mark.parametrize(
    "options", [{"cache_size": -1}, {"cache_size": 2}, {"preload_cache": True}, {"method": "autoinc"}]
)
def test_lookup(server_database, oracle, options):
    write = dimension({"a": "String", "b": "String"}, update=False, **options)
    data = {name: changes(6, rows=30, keys=[None, *"aabAz"], in_order=False)[name] for name in ("k", "at")}
    write["fields"]["field"] = [{"name": "k", "lookup": "a"}, {"name": "amount", "lookup": "b"}]
    ktr = chain(write, connections=[server_database.connection(attributes={"SUPPORTS_TIMESTAMP_DATA_TYPE": False})])
    rows = server_database.check(oracle, ktr, HISTORY, data)["outputs"]["OUTPUT"]["rows"]
    assert {1, 2, 7} <= {row[2] for row in rows}


def test_lookup_in_a_replaced_table(tmp_path):
    write = dimension({"a": "String"}, update=False)
    ktr = chain(write, connections=[{"name": "db", "type": "ORACLE", "access": "Native"}]).write(tmp_path / "x.ktr")
    history = {"tk": [1, 2, 7], "k": [*"aab"], "date_from": days([1, 10, 5]), "date_to": days([10, 31, 31])}
    lookup = Transformation.load(ktr, tables={"t": pa.table(history | {"a": ["old", "p", "q"]})})
    found = lookup.run(pa.table({"k": ["a", "a", "b", "b", None], "at": days([9, 10, 4, 5, 6])}))
    assert found.select(["tk", "a"]).to_pydict() == {"tk": [1, 2, 0, 7, 0], "a": ["old", "p", None, "q", None]}


def test_a_null_date_fails(sqlite, oracle):
    data = changes(7, rows=2) | {"at": days([1, None])}
    assert sqlite.check(oracle, chain(dimension(KINDS)), TABLE, data) == {"fails_in": "WRITE"}


@pytest.mark.parametrize("cache_size, fails", [(-1, False), (100, True)])
def test_fields_of_other_types_than_their_columns(postgresql, oracle, cache_size, fails):
    sql = TABLE.replace("b integer", "b double precision")
    ending = postgresql.check(oracle, chain(dimension(KINDS, cache_size=cache_size)), sql, changes(8))
    assert ("fails_in" in ending) is fails
