"""Generated keys and changes, against real PDI."""

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.ktr import chain
from tests.support.table_steps import combination, days, dimension, keyed, values_sql

pytestmark = pytest.mark.pdi
few = settings(max_examples=8)

KEYS = st.tuples(st.none() | st.integers(0, 5), st.sampled_from([None, "", "a", "A", "a ", "b", "é", "e"]))
VALUES = st.tuples(st.sampled_from([None, "", "p", "P", "q"]), st.sampled_from([None, 1.0, 1.25, 1.255]))
ROWS = st.lists(st.builds(tuple.__add__, KEYS, VALUES), min_size=10, max_size=70)
COLUMNS = "k integer, name varchar(4), s varchar(4), x decimal(6, 2)"
SCHEMA = pa.schema({"k": pa.int64(), "name": pa.string(), "s": pa.string(), "x": pa.float64()})


def table(rows):
    return pa.table(list(map(list, zip(*rows, strict=True))), SCHEMA)


@few
@given(
    old=st.dictionaries(st.integers(0, 5), VALUES, min_size=1), rows=ROWS, condition=st.sampled_from(["=", "= ~NULL"])
)
def test_insert_update(server_database, oracle, old, rows, condition):
    existing = values_sql((key, "a", *values) for key, values in old.items())
    sql = f"CREATE TABLE t (id {{serial}}, {COLUMNS}); INSERT INTO t (k, name, s, x) VALUES {existing}"
    write = keyed("InsertUpdate", [(name, condition, name) for name in ("k", "name")], SCHEMA.names)
    assert server_database.check(oracle, chain(write), sql, table(rows), live=True)["tables"]["t"]


@few
@given(
    rows=ROWS,
    kinds=st.tuples(*[st.sampled_from(["Insert", "Update", "Punch through"])] * 2),
    cache_size=st.sampled_from([-1, 0, 2, 5, 12]),
    method=st.sampled_from(["tablemax", "autoinc"]),
    pace=st.integers(3, 40),
)
def test_dimension(server_database, oracle, rows, kinds, cache_size, method, pace):
    key = "tk {serial}" if method == "autoinc" else "tk bigint PRIMARY KEY"
    sql = f"CREATE TABLE t ({key}, version integer, date_from {{timestamp}}, date_to {{timestamp}}, {COLUMNS})"
    write = dimension(dict(zip("sx", kinds, strict=True)), ["k", "name"], method=method, cache_size=cache_size)
    data = table(rows).append_column("at", days([1 + at // pace for at in range(len(rows))]))
    assert server_database.check(oracle, chain(write), sql, data, live=True)["tables"]["t"]


@few
@given(rows=ROWS, keys=st.sampled_from([["k", "name"], ["name", "s", "x"]]), cache_size=st.sampled_from([-1, 0, 4]))
def test_combination(server_database, oracle, rows, keys, cache_size):
    ktr, sql = chain(combination(keys, cache_size=cache_size)), f"CREATE TABLE t (tk bigint PRIMARY KEY, {COLUMNS})"
    assert server_database.check(oracle, ktr, sql, table(rows), live=True)["tables"]["t"]
