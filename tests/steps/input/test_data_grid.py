import pytest

from tests.support.ktr import chain, step
from tests.support.samples import FAILS, as_text, generating, rows_of

FIELDS = [
    {"name": "s", "type": None, "field_null_if": "n/a"},
    {"name": "t", "type": "String"},
    {"name": "i", "type": "Integer", "field_null_if": "-1", "length": 3},
    {"name": "n", "type": "Number", "format": "0.00", "decimal": ","},
    {"name": "d", "type": "Date", "format": "yyyy-MM-dd"},
    {"name": "e", "type": "String", "set_empty_string": True},
]


def grid(*lines):
    return step("DataGrid", "X", fields={"field": FIELDS}, data={"line": [{"item": list(line)} for line in lines]})


def test_rows(oracle):
    source = grid(
        (" a ", "é", "1,000", "1,5", "2020-01-02", "x"),
        ("N/A  ", "  ", "-1", " ", None, None),
        (None,) * 6 + ("extra",),
    )
    assert len(rows_of(oracle.check(generating(source), {"a": [1]}))) == 3
    assert rows_of(oracle.check(generating(source, as_text("i", "n", "d")), {"a": [1]}))


@pytest.mark.parametrize("line", [("a",), ("a", "b", "one", None, None, None)])
def test_failures(oracle, line):
    assert oracle.check(generating(grid(line)), {"a": [1]}) == FAILS


def test_as_input_step_it_declares_its_fields(oracle):
    data = {"d": ["2020-02-03", " "], "n": ["2,5", None], "i": [1, 2], "s": ["a", ""], "t": [1, 2], "e": ["x", None]}
    assert rows_of(oracle.check(chain(as_text("i", "n"), input=grid()), data, input_step="X"))[0][2:4] == [
        " 001",
        "2,50",
    ]
