from tests.support.ktr import chain, step
from tests.support.samples import FAILS, as_text, generating, rows_of

VARIABLES = {"variables": {"NAME": " padded ", "COUNT": "42", "DAY": "2020-01-02"}}
GET = step(
    "GetVariable",
    "X",
    fields={
        "field": [
            {"name": "a", "variable": "<${NAME}>%%COUNT%%"},
            {"name": "trimmed", "variable": "${NAME}", "type": "String", "trim_type": "both"},
            {"name": "unset", "variable": "${UNSET}"},
            {"name": "nothing", "type": "Number"},
            {"name": "count", "variable": "${COUNT}", "type": "Integer"},
            {"name": "day", "variable": "${DAY}", "type": "Date", "format": "yyyy-MM-dd"},
        ]
    },
)


def test_every_row_gets_them(oracle):
    assert len(rows_of(oracle.check(chain(GET, as_text("count", "day")), {"a": [1, 2]}, **VARIABLES))) == 2


def test_without_input_it_makes_one_row(oracle):
    assert len(rows_of(oracle.check(generating(GET), {"a": [1, 2]}, **VARIABLES))) == 1


def test_an_unset_variable_is_no_number(oracle):
    assert oracle.check(chain(GET), {"a": [1]}) == FAILS
