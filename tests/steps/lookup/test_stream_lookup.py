import pytest

from kettle_bridge import UnsupportedError
from tests.support.spanning import (
    awkward,
    check_meeting,
    meeting,
    on_arrow,
    stream_lookup,
)

INDEXES = pytest.mark.parametrize(
    "index", [{}, {"preserve_memory": True}, {"preserve_memory": True, "sorted_list": True}], ids=str
)
ID = [("id", "found", None, "Integer")]


@INDEXES
@pytest.mark.parametrize("key", ["~text", "code", "number", "big", "moment", "bytes"])
def test_each_index_has_its_own_equality_and_the_last_row_wins(oracle, index, key):
    name = key.lstrip("~")
    tables = awkward(name, rows=16), awkward(name, rows=12, seed=1)
    check_meeting(oracle.check, stream_lookup([(name, name)], ID, **index), [[], [key]], *tables)


@pytest.mark.parametrize(
    ("field", "key"), [("small", "digits"), ("digits", "small"), ("amount", "small"), ("small", "big")]
)
def test_a_field_is_converted_to_the_type_of_its_key(oracle, field, key):
    check_meeting(oracle.check, stream_lookup([(field, key)], ID), [[], []], awkward(field, rows=10), awkward(key))


@pytest.mark.parametrize("default", [None, "7", "2.50", "y"])
@pytest.mark.parametrize("rows", [0, 6])
def test_defaults(oracle, default, rows):
    types = {
        "text": "String",
        "whole": "Integer",
        "amount": "Number",
        "big": "BigNumber",
        "flag": "Boolean",
        "day": "Date",
    }
    lookup = stream_lookup(
        [("small", "small"), ("code", "code")], [(name, None, default, kind) for name, kind in types.items()]
    )
    tables = awkward("small", "code", rows=10), awkward("small", "code", *types, rows=rows)
    check_meeting(oracle.check, lookup, [[], []], *tables)


@pytest.mark.parametrize("default", ["2/31/2020 1:05 PM", "2020-01-01 10:00:00"])
def test_a_default_date_is_in_javas_short_format(oracle, default):
    lookup = stream_lookup([("id", "id")], [("day", None, default, "Date")])
    check_meeting(oracle.check, lookup, [[], []], {"id": [0, 9]}, awkward("day", rows=2))


@pytest.mark.parametrize(("key", "value"), [(3, 6), (None, 6), (3, None)])
def test_integer_pairs(oracle, key, value):
    lookup = stream_lookup(
        [("key", "key")], [("value", None, "-1", "Integer")], preserve_memory=True, integer_pair=True
    )
    check_meeting(oracle.check, lookup, [[], []], {"key": [1, key]}, {"key": [1, 2], "value": [5, value]})


def test_a_default_of_another_type_is_refused_only_where_a_row_needs_it(tmp_path):
    ktr = meeting(stream_lookup([("id", "id")], [("small", None, "none", "String")]), L=[], R=[])

    def run(rows):
        tables = {"L": awkward("code", rows=rows), "R": awkward("small", rows=3)}
        return on_arrow(ktr, tables, tmp_path, input_step=["L", "R"])

    assert run(3).num_rows == 3
    with pytest.raises(UnsupportedError, match=r"field 'small'.*default"):
        run(4)
