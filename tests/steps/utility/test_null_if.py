from tests.support.ktr import chain, step
from tests.support.samples import FAILS, rows_of
from tests.support.spanning import awkward


def nulling(**values):
    return chain(step("NullIf", "X", fields={"field": [{"name": key, "value": text} for key, text in values.items()]}))


def test_every_type(oracle):
    values = {"text": "a", "code": None, "whole": "-1", "number": "0", "big": "1.5", "day": "1970/01/01 00:00:00.000"}
    values |= {"moment": "1970-01-01 00:00:00.000001", "flag": "N", "bytes": "ab"}
    assert rows_of(oracle.check(nulling(**values), awkward(*values, rows=40)))


def test_an_unreadable_value_fails(oracle):
    assert oracle.check(nulling(small="x"), awkward("small")) == FAILS


def test_no_value_means_empty_text_where_that_differs_from_null(oracle):
    differs = {"variables": {"KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL": "Y"}}
    assert rows_of(oracle.check(nulling(s=None), {"s": ["a", "", None, " "]}, **differs))[1] == [None]
    for name in ("text", "whole", "number", "big", "day", "moment", "flag", "bytes"):
        oracle.check(nulling(**{name: None}), awkward(name, rows=20), **differs)
    oracle.check(nulling(b=None), {"b": [b"a", b"", None]}, **differs)
