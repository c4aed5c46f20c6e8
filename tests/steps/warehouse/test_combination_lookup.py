import random

import pytest

from tests.support.ktr import chain
from tests.support.table_steps import BOTH_OUTPUTS, combination, days, rejecting

COLUMNS = "a varchar(3), b integer, x decimal(4, 1), at {timestamp}, crc bigint"
TABLE = f"""CREATE TABLE t (tk bigint PRIMARY KEY, {COLUMNS});
    INSERT INTO t (tk, a, b) VALUES (5, 'a', 1), (9, NULL, NULL), (11, 'b', 2)"""


def combinations(seed, rows=70):
    pick = random.Random(seed).choice
    return {
        "a": [pick([None, "", "a", "A", "b", "é"]) for _ in range(rows)],
        "b": [pick([None, 1, 2, -3]) for _ in range(rows)],
        "x": [pick([None, 0.5, 0.25, 1.25]) for _ in range(rows)],
        "at": days([pick([None, 1, 2]) for _ in range(rows)]),
    }


@pytest.mark.parametrize(
    "options", [{"replace": True}, {"cache_size": -1}, {"preloadCache": True}, {"crc": True, "crcfield": "crc"}]
)
def test_combinations(database, oracle, options):
    keys = ["a", "b", "at"] if "crc" in options else ["a", "b"]
    assert database.check(oracle, chain(combination(keys, **options)), TABLE, combinations(1))["tables"]["t"]


@pytest.mark.parametrize("size", [-1, 0, 3, 10])
def test_a_rounded_value_is_found_only_in_the_cache(postgresql, oracle, size):
    ktr = chain(combination(["a", "x"], cache_size=size))
    assert postgresql.check(oracle, ktr, TABLE, combinations(2, rows=150))["tables"]["t"]


@pytest.mark.parametrize("method", ["autoinc", "sequence"])
def test_other_keys(database, oracle, method):
    sql = f"CREATE TABLE t (tk {{serial}}, {COLUMNS})"
    sql += "; CREATE SEQUENCE numbers START WITH 50" * (database.kind == "postgresql")
    ktr = chain(combination(["a", "b"], method, sequence="numbers"))
    assert database.check(oracle, ktr, sql, combinations(3))["tables"]["t"]


def test_date_of_last_update(postgresql, oracle):
    ktr = chain(combination(["a"], last_update_field="at"))
    recent = "SELECT tk FROM t WHERE at > now() - interval '1 hour' ORDER BY tk"
    ending = postgresql.check(
        oracle, ktr, TABLE, combinations(4), observe=lambda db: [row[0] for row in db.run(recent)]
    )
    assert ending["tables"] == [12, 13]


def test_error_hop(server_database, oracle):
    data = combinations(5, rows=20) | {"a": ["a", "too long", "c", "d"] * 5}
    ktr = rejecting(combination(["a", "b"], commit=0), describes=False)
    ending = server_database.check(oracle, ktr, TABLE, data, output_step=BOTH_OUTPUTS)
    assert len(ending["outputs"]["REJECTED"]["rows"]) == 5
