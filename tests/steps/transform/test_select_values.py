import pyarrow as pa
import pytest

from kettle_bridge import StepError, Transformation
from tests.support.ktr import chain, step
from tests.support.samples import (
    BOTH_OUTPUTS,
    FAILS,
    NUMBER_TEXTS,
    as_text,
    assert_refused,
    change,
    changing,
    rejecting,
    rows_of,
)
from tests.support.spanning import awkward

ROWS = awkward("text", "digits", "whole", "flag", rows=6)


def selecting(**fields):
    return step("SelectValues", "X", fields=fields)


@pytest.mark.parametrize(
    "fields",
    [
        {"field": [{"name": "WHOLE", "rename": "w"}, {"name": "text"}, {"name": "text", "rename": "W"}]},
        {"field": [{"name": "text", "rename": "id"}], "select_unspecified": True},
        {"field": [{"name": "text", "rename": "t"}, {"name": "id"}], "remove": [{"name": "T"}]},
        {"remove": [{"name": "id"}], "meta": [change("digits", "Integer", rename="id")]},
        {"meta": [change("whole", rename="text"), change("digits", "Number", "0.00", rename="flag")]},
    ],
)
def test_names_and_order(oracle, fields):
    assert rows_of(oracle.check(chain(selecting(**fields)), ROWS))


def test_formats_stay_with_the_field(oracle):
    sized = selecting(
        field=[{"name": "flag", "length": 5}, *({"name": "digits", "rename": name} for name in "abcd")],
        meta=[
            change("a", "Integer", length=4),
            change("b", "Number", length=5, precision=2),
            change("c", "BigNumber", length=3),
            change("d", "Number", "0.0", decimal_symbol=","),
        ],
    )
    assert rows_of(oracle.check(chain(sized, as_text("flag", *"abcd")), ROWS))


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"field": [{"name": "nothing"}]},
        {"field": [{"name": "id"}, {"name": "text", "rename": "id"}]},
        {"remove": [{"name": "id"}, {"name": "id"}]},
        {"meta": [change("id"), change("id")]},
        {"meta": [change("text", "Integer")]},
    ],
)
def test_failures(oracle, fields):
    assert oracle.check(chain(selecting(**fields)), ROWS) == FAILS


@pytest.mark.parametrize(("kind", "lenient"), [("Integer", "false"), ("Number", "true"), ("BigNumber", "false")])
def test_error_descriptions(oracle, kind, lenient):
    texts = [text for text in NUMBER_TEXTS if text != "1E-2x"] + ["x" * 19, "error"]
    parse = selecting(
        field=[{"name": "v", "length": 9}], meta=[change("v", kind, "#", rename="w", lenient_string_to_number=lenient)]
    )
    assert rows_of(oracle.check(rejecting(parse), {"v": texts}, **BOTH_OUTPUTS), "REJECTED")


def test_a_rejected_row_is_unchanged_and_names_its_first_error(oracle):
    ktr = rejecting(changing(change("b", "Integer"), change("a", "Date", "yyyy")))
    outcome = oracle.check(ktr, {"a": ["2020", "x", "x"], "b": ["1", "1", "y"]}, **BOTH_OUTPUTS)
    assert [row[:2] + row[4:5] for row in rows_of(outcome, "REJECTED")] == [["x", "1", "a"], ["x", "y", "b"]]


def test_an_error_hop_with_nothing_to_reject(oracle):
    assert not rows_of(oracle.check(rejecting(changing(change("id", "String"))), ROWS, **BOTH_OUTPUTS), "REJECTED")


def test_an_error_names_field_value_and_mask(tmp_path):
    path = chain(changing(change("price", "Number", "0.00"))).write(tmp_path / "parse.ktr")
    with pytest.raises(StepError, match=r"parse.ktr: step 'X': field 'price'.*'12x'.*'0.00', at character 3"):
        Transformation.load(path, engine="arrow").run(pa.table({"price": ["1", "12x"]}))


def test_refusals(tmp_path):
    assert_refused(chain(changing(change("text", storage_type="binary-string"))), tmp_path, "storage")
    assert_refused(chain(changing(change("text", "Binary", encoding="Shift_JIS"))), tmp_path, "Shift_JIS")
    back = changing(change("moment", "Timestamp"), name="Back")
    assert_refused(chain(changing(change("moment", "Date")), back), tmp_path, "and back")
