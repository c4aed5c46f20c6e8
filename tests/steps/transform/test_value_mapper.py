import pytest

from tests.support.ktr import chain, step
from tests.support.samples import FAILS, rows_of
from tests.support.spanning import awkward


def mapper(field, pairs, **options):
    listed = [{"source_value": source, "target_value": target} for source, target in pairs]
    return chain(step("ValueMapper", "X", field_to_use=field, fields={"field": listed}, **options))


@pytest.mark.parametrize("target", [None, "code"])
@pytest.mark.parametrize("default", [None, "other"])
@pytest.mark.parametrize("for_empty", [[], [(None, "empty")]])
def test_text(oracle, target, default, for_empty):
    ktr = mapper(
        "code", [("x", "first"), ("x", "last"), ("X", None), *for_empty], target_field=target, non_match_default=default
    )
    assert rows_of(oracle.check(ktr, {"code": ["x", "X", "y", "", " ", None]}))


@pytest.mark.parametrize("target", [None, "mapped"])
@pytest.mark.parametrize(
    ("field", "pairs"),
    [
        ("small", [("1", "1,000"), ("2", None), ("3", "never read")]),
        ("amount", [("1", "5"), ("1.0", "6"), ("1.0E16", "7")]),
        ("flag", [("Y", "N"), (None, "Y")]),
        ("day", [("1970/01/01 00:00:00.000", "2020/01/02 03:04:05.006")]),
    ],
)
def test_other_types(oracle, field, pairs, target):
    assert rows_of(oracle.check(mapper(field, pairs, target_field=target), awkward(field)))


@pytest.mark.parametrize("pairs", [[(None, "1"), (None, "2")], [(None, None)], [("1", "one")]])
def test_failures(oracle, pairs):
    assert oracle.check(mapper("small", pairs), awkward("small")) == FAILS
