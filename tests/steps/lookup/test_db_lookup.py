"""Database Lookup against PDI, on real databases."""

import datetime as dt
import random
from decimal import Decimal

import pyarrow as pa
import pytest

from tests.support.ktr import Ktr, chain, step, with_error_hop
from tests.support.queries import lookup, side_by_side, table_input

TABLE = """
CREATE TABLE t (id integer, code varchar(10), price decimal(8,2), big decimal(25,3), label varchar(20), \
seen {timestamp});
INSERT INTO t VALUES (1, 'a', 1.5, 1.5, 'first', '2024-01-01 00:00:00'), (2, 'B', 2.25, 2, 'second', \
'2024-03-31 02:30:00'),
  (2, 'b', 3, 3, 'third', NULL), (NULL, NULL, NULL, NULL, 'nulls', NULL), (5, '', 5, 5, '', '1999-12-31 23:59:59'),
  (7, 'it''s', 7, 7, 'quote', '2024-01-01 10:00:00')
"""
ROWS = {
    "n": [1, 2, 3, None, 5, 2, 7, 0, 1],
    "m": [1, 5, 4, 3, None, 1, 9, 1, 2],
    "s": ["a", "b", "A", None, "", "a ", "it's", 'x\\"{', "%"],
    "digits": ["1", "2", "9", None, "", "02", "7", "5", "1"],
    "x": [1.5, 2.25, 3.0, None, 5.0, 1.499, 7.0, -0.0, 1e9],
}
LABEL = [("label", "found", "String", "none")]
COMPARATORS = ["=", "<>", "<", "<=", ">", ">="]


def every_condition(**options):
    keys = [[(column, sign, field)] for sign in COMPARATORS for column, field in (("id", "n"), ("code", "s"))]
    keys += [
        [("id", "BETWEEN", "n", "m")],
        [("code", "LIKE", "s")],
        [("id", "IS NULL")],
        [("id", "=", "n"), ("seen", "IS NOT NULL")],
        [("id", "=", "n"), ("code", "=", "s")],
        [("code", "=", "s"), ("id", "<=", "m"), ("price", ">", "n")],
        [("id", "BETWEEN", "n", "m"), ("id", "<>", "m")],
        [("id", "=", "digits")],
        [("code", "=", "n")],
        [("price", "=", "x")],
        [("big", "=", "n")],
    ]
    return [lookup(each, LABEL, f"{at} {each[0][1]}", orderby="label desc", **options) for at, each in enumerate(keys)]


@pytest.mark.parametrize(
    "cache", [{}, {"cache": True, "cache_size": 2}, {"cache": True, "cache_load_all": True}], ids=["no", "some", "all"]
)
def test_every_condition(database, oracle, cache):
    steps = every_condition(**cache)
    if database.kind == "sqlite" and "cache_load_all" in cache:  # whole decimals come as Integers, on which PDI fails
        steps = [each for each in steps if not {key["field"] for key in each["lookup"]["key"]} & {"price", "big"}]
    ktr, outputs = side_by_side(*steps)
    assert database.check(oracle, ktr, TABLE, ROWS, **outputs)["outputs"]


def test_a_loaded_table_of_one_row(sqlite, oracle):
    loaded = {"cache": True, "cache_load_all": True}
    ktr, outputs = side_by_side(*(lookup([("id", sign, "n")], LABEL, sign, **loaded) for sign in COMPARATORS))
    assert sqlite.check(oracle, ktr, f"{TABLE}; DELETE FROM t WHERE label <> 'second'", ROWS, **outputs)["outputs"]


def test_returned_types_and_defaults(server_database, oracle):
    values = [
        ("id", "n", "String", "-1"),
        ("price", "cost", "Number", "0.5"),
        ("big", None, "Integer"),
        ("seen", "when", "Date", "2000/01/02 03:04:05.000000000"),
        ("label", None, "-"),
    ]
    ktr, outputs = side_by_side(
        lookup([("id", "=", "n")], values, "all", orderby="cost"),
        lookup([("id", "=", "n")], LABEL, "in the table's order"),
        lookup([("id", "=", "n")], LABEL, "dropping", eats=True),
    )
    assert server_database.check(oracle, ktr, TABLE, ROWS, timezone="Europe/Berlin", **outputs)["outputs"]


def test_the_chosen_types_can_be_kept(postgresql, oracle):
    looking = lookup([("code", "=", "code")], [("id", "n", "String"), ("price", "cost", "Integer", "3")])
    fields = {"argument": [{"name": "n"}, {"name": "cost"}]}
    saving = step(
        "ExecSQL", connection="db", execute_each_row=True, sql="INSERT INTO u VALUES ('? ?')", arguments=fields
    )
    ktr = Ktr([table_input("SELECT code FROM t"), looking, saving], [("Read", "Look up"), ("Look up", "ExecSQL")])
    variables = {"KETTLE_COMPATIBILITY_DB_LOOKUP_USE_FIELDS_RETURN_TYPE_CHOSEN_IN_UI": "Y"}
    assert postgresql.check_whole(oracle, ktr, f"{TABLE}; CREATE TABLE u (s text)", variables=variables)["left"]["u"]


def test_dates_and_other_keys(server_database, oracle):
    sql = """CREATE TABLE t (d date, at {timestamp}, b decimal(20,2), f boolean, c char(3), label varchar(9));
    INSERT INTO t VALUES ('2024-01-01', '2024-01-01 10:00:00', 1.5, true, 'a', 'one'), ('2024-07-01', \
'2024-07-01', 2, false, 'b', 'two')"""
    moments = [dt.datetime(2024, 1, 1, 10), dt.datetime(2024, 7, 1), None, dt.datetime(2024, 1, 1)]
    rows = {
        "day": pa.array(moments, pa.timestamp("ms")),
        "cut": pa.array(moments, pa.timestamp("ms")),
        "big": [Decimal("1.50"), Decimal(2), None, Decimal("1.51")],
        "flag": [True, False, None, True],
        "s": ["a", "b  ", "A", "abcd"],
    }
    masked = step(
        "SelectValues", "Mask", fields={"meta": {"name": "cut", "type": "Date", "conversion_mask": "yyyy-MM-dd"}}
    )
    keys = [
        ("d", "=", "day"),
        ("d", "=", "cut"),
        ("d", "<", "day"),
        ("at", "=", "day"),
        ("b", "=", "big"),
        ("f", "=", "flag"),
        ("c", "=", "s"),
    ]
    steps = [lookup([key], LABEL, str(at), orderby="label") for at, key in enumerate(keys)]
    assert server_database.check(oracle, chain(masked, *steps), sql, rows, timezone="America/New_York")["outputs"]


def test_several_results_fail_the_step(database, oracle):
    assert database.check(oracle, chain(lookup([("id", "=", "n")], LABEL, several=True)), TABLE, ROWS)["fails_in"]


@pytest.mark.parametrize("eats", [False, True])
def test_error_hop(database, oracle, eats):
    ktr = chain(lookup([("id", "=", "digits")], LABEL, several=True, eats=eats))
    outputs = {"output_step": ["OUTPUT", "REJECTED"]}
    rows = {"digits": ["1", "x", "2", "4", None, "7"]}
    assert database.check(oracle, with_error_hop(ktr, "Look up"), TABLE, rows, **outputs)["outputs"]
    described = with_error_hop(ktr, "Look up", descriptions_valuename="why")
    assert database.check(oracle, described, TABLE, {"digits": ["1", "2", "4"]}, **outputs)["outputs"]


def test_many_keys_with_duplicates(database, oracle):
    chance = random.Random(17)

    def word():
        return "".join(chance.choices("aAbB ", k=chance.randrange(4)))

    table = ", ".join(f"({chance.randrange(60)}, '{word()}', 'row {at}')" for at in range(80))
    sql = f"CREATE TABLE t (id integer, code varchar(5), label varchar(9)); INSERT INTO t VALUES {table}"
    rows = {"n": [chance.randrange(70) for _ in range(60)], "s": [word() for _ in range(60)]}
    keys = [[("id", "=", "n")], [("code", "=", "s")], [("code", "=", "s"), ("id", ">", "n")]]
    steps = [
        lookup(each, LABEL, f"{at}{order}", orderby=order)
        for at, each in enumerate(keys)
        for order in ("", "label desc")
    ]
    assert database.check(oracle, chain(*steps), sql, rows)["outputs"]
