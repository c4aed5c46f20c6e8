import pytest

from tests.support.ktr import chain, step
from tests.support.samples import ABROAD, BOTH_OUTPUTS, PROPERTIES, as_text, change, changing, rejecting, rows_of
from tests.support.spanning import awkward

POSSIBLE = {
    "digits": "Integer Number BigNumber Boolean Binary",
    "text": "Boolean Binary",
    "whole": "String Number BigNumber Boolean",
    "small": "Date",
    "number": "String Integer Boolean",
    "amount": "BigNumber Date",
    "big": "String Integer Number Boolean",
    "day": "String Integer Number BigNumber Timestamp",
    "moment": "String Integer Number BigNumber Date",
    "flag": "String Integer Number BigNumber",
    "bytes": "String",
}


def every_conversion():
    pairs = [(source, kind) for source, kinds in POSSIBLE.items() for kind in kinds.split()]
    copies = [{"name": source, "rename": f"{source}_{kind}"} for source, kind in pairs]
    changes = [change(f"{source}_{kind}", kind) for source, kind in pairs]
    return step("SelectValues", "X", fields={"field": copies, "meta": changes})


@pytest.mark.parametrize("settings", [{}, ABROAD, PROPERTIES])
def test_between_all_types(oracle, settings):
    assert rows_of(oracle.check(chain(every_conversion()), awkward(rows=30), **settings))


def test_kettle_properties(oracle):
    data = {"n": ["1.5x", "", None], "d": ["2020-01-02", "", None], "t": [1_500, 0, None], "s": ["", " ", None]}
    filled = step("IfNull", selectFields=True, fields={"field": [{"name": "s", "value": "null"}]})
    converted = changing(
        change("n", "Number", lenient_string_to_number="true"), change("d", "Date"), change("t", "Timestamp")
    )
    outcome = oracle.check(chain(converted, filled, as_text("n", "d", "t")), data, **PROPERTIES)
    assert rows_of(outcome)[0][:2] == ["1.5", "2020-01-02"]


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("flag", "Date"),
        ("day", "Boolean"),
        ("moment", "Boolean"),
        ("bytes", "Integer"),
        ("whole", "Binary"),
        ("flag", "Timestamp"),
        ("number", "BigNumber"),
    ],
)
def test_impossible_conversions(oracle, source, kind):
    ktr = rejecting(changing(change(source, kind)), described=False)
    assert rows_of(oracle.check(ktr, awkward(source, rows=30), **BOTH_OUTPUTS), "REJECTED")


@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1", "windows-1252", "US-ASCII", "UTF-16BE"])
def test_encodings(oracle, encoding):
    ktr = chain(changing(change("s", "Binary", encoding=encoding), change("b", "String", encoding=encoding)))
    assert rows_of(oracle.check(ktr, {"s": ["é€😀", ""], "b": [b"\xe9\x80\x81a\xc3\xa9", b""]}))
