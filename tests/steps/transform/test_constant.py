import pytest

from tests.support.ktr import chain, step
from tests.support.samples import FAILS, as_text, assert_refused, rows_of

ROWS = {"f0": [1, 2]}


def adding(*constants):
    fields = [
        {"name": f"F{at}", "type": kind, "nullif": text, **more} for at, (kind, text, more) in enumerate(constants)
    ]
    return step("Constant", "X", fields={"field": fields})


def test_every_type(oracle):
    constants = adding(
        ("String", " a ", {}),
        ("Integer", "+007", {"length": 5}),
        ("Number", "1,234.5 kg", {"length": 6, "precision": 2}),
        ("BigNumber", "1.50e3", {}),
        ("Boolean", "yes", {}),
        ("Boolean", "true", {"length": 5}),
        ("Date", "1/32/20 3:04 PM", {}),
        ("Timestamp", "2020-01-02 03:04:05.25", {}),
        ("Binary", "é", {}),
        ("Integer", None, {}),
        (None, "ignored", {"set_empty_string": True}),
    )
    assert rows_of(oracle.check(chain(constants), ROWS))
    assert rows_of(oracle.check(chain(constants, as_text(*(f"F{at}" for at in range(11)))), ROWS))


def test_a_format_carries_over_to_later_constants(oracle):
    constants = adding(
        ("Number", "1.000,5", {"decimal": ",", "group": "."}),
        ("Number", "2,5", {}),
        ("Date", "2020-01-02", {"format": "yyyy-MM-dd"}),
        ("Date", "2021-02-03", {}),
    )
    assert rows_of(oracle.check(chain(constants), ROWS))[0][2] == "2.5"


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("Integer", "1.0"),
        ("Number", "x"),
        ("BigNumber", "1,5"),
        ("Date", "2020-01-02"),
        ("Timestamp", "2020-01-02"),
        (None, "a"),
    ],
)
def test_unreadable_constants(oracle, kind, text):
    assert oracle.check(chain(adding((kind, text, {}))), ROWS) == FAILS


def test_empty_text_in_a_number_is_refused(tmp_path):
    assert_refused(chain(adding(("Integer", None, {"set_empty_string": True}))), tmp_path, "empty text")
