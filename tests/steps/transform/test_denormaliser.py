import pytest

from kettle_bridge import UnsupportedError
from tests.support.ktr import chain
from tests.support.spanning import awkward, denormaliser, on_arrow, sort_by

KINDS = ["-", "SUM", "AVERAGE", "MIN", "MAX", "COUNT_ALL"]


@pytest.mark.parametrize("source", ["digits", "whole", "amount"])
@pytest.mark.parametrize("type", ["Integer", "Number"])
def test_aggregations_convert_to_the_target_type(oracle, source, type):
    pivot = denormaliser("code", ["flag"], *((source, key, type, kind) for kind in KINDS for key in "xX"))
    oracle.check(chain(sort_by("flag"), pivot), awkward("flag", "code", source, rows=50))


@pytest.mark.parametrize("sort", ["id", "~text", "-text"])
def test_text(oracle, sort):
    targets = [("text", "Y", "String", kind) for kind in ("-", "SUM", "MIN", "MAX", "COUNT_ALL", "CONCAT_COMMA")]
    pivot = denormaliser("flag", ["small"], *targets, ("text", "N", "String", "-", {"target_null_string": "A"}))
    oracle.check(chain(sort_by("small", sort), pivot), awkward("small", "flag", "text", rows=40))


@pytest.mark.parametrize("values", [[1, 2], [1, 1, 2]])
def test_a_bignumber_average_must_end(oracle, values):
    pivot = denormaliser("key", [], ("value", "k", "BigNumber", "AVERAGE"))
    oracle.check(chain(pivot), {"key": ["k"] * len(values), "value": values})


def test_other_fields_come_from_the_last_row_of_each_run(oracle):
    pivot = denormaliser("small", ["code"], ("text", "1", "String", "-"), ("text", "10", "String", "-"))
    oracle.check(chain(pivot), awkward("code", "small", "text"))


def test_dates_are_read_with_the_target_format(oracle):
    pivot = denormaliser("key", ["id"], ("value", "day", "Date", "-", {"target_format": "dd.MM.yyyy"}))
    oracle.check(chain(pivot), {"id": [1, 1, 2], "key": ["day", "other", "day"], "value": ["03.02.2001", "junk", ""]})


@pytest.mark.parametrize(
    "target", [("code", "x", "String", "-"), ("text", None, "String", "-"), ("text", "x", "Integer", "-")]
)
def test_failures(oracle, target):
    outcome = oracle.check(chain(denormaliser("code", [], target)), {"code": ["x"], "text": ["a"]})
    assert outcome == {"fails_in": "Denormaliser"}


def test_a_concatenation_into_a_number_is_refused(tmp_path):
    with pytest.raises(UnsupportedError, match="field 't0'"):
        on_arrow(chain(denormaliser("code", [], ("small", "x", "Number", "CONCAT_COMMA"))), awkward(), tmp_path)
