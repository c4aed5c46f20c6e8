import pyarrow as pa
import pytest

from tests.steps.row_samples import awkward, with_lines
from tests.support.samples import FAILS, assert_refused


def normaliser(*lines):
    """Each line is a field, its type value and its new field."""
    named = [dict(zip(("name", "value", "norm"), line.split(), strict=True)) for line in lines]
    return with_lines("Normaliser", *named, typefield="kind")


@pytest.mark.parametrize(
    "lines",
    [
        ["s x text", "S2 y text"],
        ["s x text", "g x amount", "s2 y text", "g2 y amount"],
        ["s x text", "g x amount", "s2 y text"],
        ["s x one", "s2 x two", "s2 y two", "s y one"],
        ["s x s", "s y s"],
        [],
    ],
)
def test_layouts(oracle, lines):
    oracle.check(normaliser(*lines), awkward("k s s2 g g2", 6))


def test_too_many_fields_for_a_type_fail(oracle):
    assert oracle.check(normaliser("s x text", "s2 x text"), awkward("s s2", 1)) == FAILS


def test_mixed_types_are_refused(tmp_path):
    assert_refused(normaliser("s x value", "k y value"), tmp_path, "unconverted", pa.table(awkward("s k")))
