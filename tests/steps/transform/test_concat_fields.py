import pyarrow as pa
import pytest

from tests.steps.row_samples import awkward, with_lines
from tests.support.samples import assert_refused, rows_of

ALL_TYPES = "s i n g b d p"


def concat(*lines, target="o", remove=False, **options):
    named = [{"name": line} if isinstance(line, str) else line for line in lines]
    target_options = {"targetFieldName": target, "removeSelectedFields": remove}
    return with_lines(
        "ConcatFields", *named, **{"separator": ";", "enclosure": '"'} | options, ConcatFields=target_options
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"enclosure_forced": True},
        {"enclosure_forced": True, "file": {"pad": True}},
        {"enclosure_fix_disabled": False},
        {"enclosure_fix_disabled": False, "separator": "$[09]", "enclosure": "&l"},
        {"separator": None, "enclosure": None, "encoding": "ISO-8859-1"},
        {"file": {"fast_dump": True}, "enclosure_forced": True},
    ],
)
def test_every_field(oracle, options):
    oracle.check(concat(remove=True, **options), awkward(ALL_TYPES))


def test_formats(oracle):
    lines = [
        {"name": "s", "length": 4, "trim_type": "left"},
        {"name": "s", "length": 0},
        {"name": "s", "nullif": "N;A", "trim_type": "both"},
        {"name": "i", "length": 5},
        {"name": "n", "format": "#,##0.00", "decimal": ",", "group": ".", "nullif": "?"},
        {"name": "g", "length": 6, "precision": 2},
        {"name": "b", "length": 5},
        {"name": "d", "format": "d MMM yy"},
        {"name": "y"},
    ]
    oracle.check(concat(*lines, remove=True, enclosure_fix_disabled=False), awkward("s i n g b d y"))


def test_a_null_is_padded_to_its_length(oracle):
    outcome = oracle.check(concat({"name": "s", "length": 3}, "k", remove=True), awkward("s k", 1))
    assert rows_of(outcome) == [["   ;1"]]


def test_a_target_that_exists_is_overwritten(oracle):
    assert rows_of(oracle.check(concat("s", "s", target="s"), {"s": ["a"]})) == [["a;a", None]]


@pytest.mark.parametrize("rows", [0, 3])
def test_header_and_footer(oracle, rows):
    oracle.check(concat("s", "i", header=True, footer=True, enclosure_forced=True), awkward("s i", rows))


def test_an_ending_line(oracle):
    assert rows_of(oracle.check(concat("s", endedLine="end"), {"s": ["a"]})) == [["a", "a"], [None, "end"]]


def test_utf16_is_refused(tmp_path):
    assert_refused(concat("s", encoding="UTF-16"), tmp_path, "encoding", pa.table({"s": ["a"]}))
