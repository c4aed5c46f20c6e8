"""Insert/Update, Update, Delete and Synchronize After Merge."""

import random

import pyarrow as pa
import pytest

from kettle_bridge import Transformation, UnsupportedError
from tests.support.ktr import chain
from tests.support.table_steps import BOTH_OUTPUTS, days, keyed, rejecting, synchronize, values_sql

NUMBERS = [None, *range(24)]
TEXTS = [None, "", *"abcdefghijkl", *"ABC", "a ", "é", "e"]
TABLE = "CREATE TABLE t (id {serial}, k integer, name varchar(6), s varchar(4), x decimal(6, 2))"


def case(seed, rows=90, table=TABLE):
    """A table with some rows, and rows whose keys repeat, are null or differ only in case."""
    pick = random.Random(seed).choice

    def row():
        return pick(NUMBERS), pick(TEXTS), pick([None, "", "p", "q", "P"]), pick([None, 1.0, 1.5, 1.505, 2.25])

    old = {each[0]: each for each in (row() for _ in range(12))}
    old = {(each[1] or "").lower().strip().replace("é", "e"): each for each in old.values()}
    sql = f"{table}; INSERT INTO t (k, name, s, x) VALUES {values_sql(old.values())}"
    columns = dict(zip(("k", "name", "s", "x"), zip(*(row() for _ in range(rows)), strict=True), strict=True))
    return sql, {**columns, "flag": [pick(["new", "changed", "changed", "deleted", "identical"]) for _ in range(rows)]}


KEYS = {
    "number": ["k"],
    "text": ["name"],
    "both": ["k", "name"],
    "null safe": [("k", "= ~NULL", "k"), ("name", "= ~NULL", "name")],
    "rounded": ["x", "k"],
    "with a test for null": ["k", ("s", "IS NULL")],
    "range": [("k", "BETWEEN", "k", "k"), ("name", "<>", "name")],
}


@pytest.mark.parametrize("keys", KEYS)
def test_insert_update(database, oracle, keys):
    write = keyed("InsertUpdate", KEYS[keys], ["k", "!name", "s", "x"])
    assert database.check(oracle, chain(write), *case(keys))["tables"]["t"]


def test_insert_update_without_updates(database, oracle):
    write = keyed("InsertUpdate", ["name"], ["name", "s"], update_bypassed=True)
    assert database.check(oracle, chain(write), *case(1))["tables"]["t"]


def test_a_key_that_is_not_inserted_can_be_found_later(database, oracle):
    data = {"id": [5, 1, 7, 2, 3, 3, 9, 1, 12, 4], "s": [*"abcdefghij"]}
    assert database.check(oracle, chain(keyed("InsertUpdate", ["id"], ["s"])), TABLE, data)["tables"]["t"]


def test_a_null_key_takes_a_generated_one(mariadb, oracle):
    data = {"id": [None, 1, 0, 2, 7, None, 8, 3, 20, 4], "s": [*"abcdefghij"]}
    assert mariadb.check(oracle, chain(keyed("InsertUpdate", ["id"], ["!id", "s"])), TABLE, data)["tables"]["t"]


def test_keys_of_other_types(server_database, oracle):
    sql = "CREATE TABLE t (day date, code char(3), n integer); INSERT INTO t VALUES ('2024-01-02', 'a', -1)"
    for hour in (0, 13):
        data = {"day": days([1, 2, 3] * 8, hour), "code": ["a", "a ", "b", "c"] * 6, "n": list(range(24))}
        write = keyed("InsertUpdate", ["day", "code"], ["day", "code", "n"])
        assert server_database.check(oracle, chain(write), sql, data)["tables"]["t"]


def test_a_unique_value_passes_from_row_to_row(server_database, oracle):
    old = values_sql((n, n) for n in range(12))
    sql = f"CREATE TABLE t (k integer PRIMARY KEY, u integer UNIQUE); INSERT INTO t VALUES {old}"
    write = chain(keyed("InsertUpdate", ["k"], ["k", "u"]))
    downwards = {"k": list(range(11, -2, -1)), "u": list(range(12, -1, -1))}
    assert len(server_database.check(oracle, write, sql, downwards)["tables"]["t"]) == 13
    upwards = {name: values[::-1] for name, values in downwards.items()}
    assert server_database.check(oracle, write, sql, upwards) == {"fails_in": "WRITE"}


@pytest.mark.parametrize("first_column", ["id {serial}", "id integer"])
def test_insert_update_error_hop(database, oracle, first_column):
    table = f"CREATE TABLE t ({first_column}, k integer, s varchar(4), x decimal(6, 2), CHECK (k < 20 OR x < 2))"
    data = case(3)[1]
    ktr = rejecting(keyed("InsertUpdate", ["k"], ["k", "s", "x"], commit=0))
    assert database.check(oracle, ktr, table, data, output_step=BOTH_OUTPUTS)["outputs"]["REJECTED"]["rows"]


def test_postgresql_error_in_a_transaction_is_refused(postgresql, tmp_path):
    ktr = postgresql.attach(rejecting(keyed("InsertUpdate", ["k"], ["k", "s"]))).write(tmp_path / "load.ktr")
    load = Transformation.load(ktr, output_step=BOTH_OUTPUTS, variables=postgresql.reset(TABLE))
    with pytest.raises(UnsupportedError, match=r"step 'WRITE'.*too long.*Set its commit size to 0"):
        load.run(pa.table({"k": [1, 2], "s": ["a", "too long"]}))
    assert postgresql.tables() == {"t": []}


@pytest.mark.parametrize(
    "options",
    [
        {"error_ignored": True, "ignore_flag_field": "found"},
        {"skip_lookup": True, "ignore_flag_field": "found"},
        {"error_ignored": True, "use_batch": True, "commit": 7},
    ],
)
def test_update(database, oracle, options):
    write = keyed("Update", [("name", "= ~NULL", "name")], ["s", "x"], **options)
    assert database.check(oracle, chain(write), *case(4))["tables"]["t"]


def test_update_changes_its_own_key(database, oracle):
    write = keyed("Update", [("k", "=", "old")], ["k"], error_ignored=True)
    data = {"old": list(range(12)), "k": list(range(1, 13))}
    ending = database.check(oracle, chain(write), f"{TABLE}; INSERT INTO t (k) VALUES (0)", data)
    assert ending["tables"]["t"][0][1] == 12


def test_update_of_a_missing_row(database, oracle):
    write = keyed("Update", ["k", ("name", "= ~NULL", "name")], ["s"])
    assert database.check(oracle, chain(write), *case(5)) == {"fails_in": "WRITE"}
    ending = database.check(oracle, rejecting(write), *case(5), output_step=BOTH_OUTPUTS)
    assert ending["outputs"]["REJECTED"]["rows"]


@pytest.mark.parametrize("keys", [["name"], ["k", ("s", "IS NOT NULL")], [("k", ">", "k"), "s"]])
def test_delete(database, oracle, keys):
    assert "tables" in database.check(oracle, chain(keyed("Delete", keys)), *case(6, rows=16))


def test_delete_knows_no_null_safe_comparator(postgresql, oracle):
    ktr = chain(keyed("Delete", [("k", "= ~NULL", "k")]))
    assert postgresql.check(oracle, ktr, "CREATE TABLE t (k integer)", {"k": [1, None]}) == {"fails_in": "WRITE"}


def test_delete_error_hop(server_database, oracle):
    sql = (
        f"CREATE TABLE t (k integer PRIMARY KEY); INSERT INTO t VALUES {values_sql([n] for n in range(40))}; "
        "CREATE TABLE child (k integer, FOREIGN KEY (k) REFERENCES t (k)); INSERT INTO child VALUES (7), (33)"
    )
    ktr = rejecting(keyed("Delete", ["k"], commit=0))
    ending = server_database.check(oracle, ktr, sql, {"k": list(range(39))}, output_step=BOTH_OUTPUTS)
    assert ending["tables"]["t"] == [[7], [33], [39]]


@pytest.mark.parametrize("distinct, options", [(True, {}), (False, {"use_batch": True, "commit": 4})])
def test_synchronize(database, oracle, distinct, options):
    sql, data = case(7, rows=60)
    data["k"] = list(range(60)) if distinct else data["k"]
    assert database.check(oracle, chain(synchronize(["k"], ["!k", "s", "x"], **options)), sql, data)["tables"]["t"]


def test_synchronize_with_a_lookup(database, oracle):
    sql, data = case(8, rows=40)
    write = synchronize(["k"], ["!k", "s", "x"], perform_lookup=True)
    assert database.check(oracle, chain(write), sql, data) == {"fails_in": "WRITE"}
    ending = database.check(oracle, rejecting(write), sql, data | {"k": list(range(40))}, output_step=BOTH_OUTPUTS)
    assert len(ending["outputs"]["OUTPUT"]["rows"]) == 40


def test_synchronize_tables_from_a_field(database, oracle):
    write = synchronize(["k"], ["!k", "s"], tablename_in_field=True, tablename_field="place")
    data = case(9, rows=30)[1] | {"place": [*"ut" * 5, *"u" * 20]}
    assert database.check(oracle, chain(write), f"{TABLE}; {TABLE.replace(' t ', ' u ')}", data)["tables"]["u"]
