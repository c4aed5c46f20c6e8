"""Split Fields and Split Field to Rows."""

import pytest
from hypothesis import given, settings

from tests.steps.row_samples import GENERATED_TEXTS, text_column, with_lines
from tests.support.samples import FAILS, rows_of

LISTS = [None, "", "a", "a,b,c,d", ",a,,", " a , ", '"a,b",c', '"a,b', 'a"b"c"d,e', "a;;b😀"]


def splitter(*lines, **options):
    named = [{"name": f"f{at}", "type": "String", **line} for at, line in enumerate(lines)]
    return with_lines("FieldSplitter", *named, **{"splitfield": "s", "delimiter": ","} | options)


def to_rows(**options):
    return with_lines("SplitFieldToRows3", **{"splitfield": "s", "newfield": "o", "rownum_field": "nr"} | options)


@pytest.mark.parametrize("options", [{}, {"enclosure": '"'}, {"delimiter": ";;"}, {"delimiter": "$[20]"}])
def test_fields_by_position(oracle, options):
    lines = [{"name": "s"}, {"trimtype": "both", "name": "after"}, {"nullif": "c", "ifnull": "none"}]
    oracle.check(splitter(*lines, **options), {"before": range(10), "s": LISTS, "after": range(10)})


def test_fields_are_converted(oracle):
    lines = [
        {"type": "Integer", "ifnull": "-1"},
        {"type": "Number", "format": "#,##0.0", "decimal": ",", "group": ".", "trimtype": "both"},
        {"type": "Date", "format": "dd.MM.yyyy", "nullif": "never"},
        {"type": "Boolean"},
    ]
    oracle.check(splitter(*lines, delimiter="|"), {"s": ["1| 1.234,5 |29.02.2020|Y", "||never|n", None]})
    assert oracle.check(splitter(*lines), {"s": ["x"]}) == FAILS


def test_fields_by_id(oracle):
    ktr = splitter({"id": "B=", "idrem": True}, {"id": "A="})
    assert rows_of(oracle.check(ktr, {"s": ["A=1,B=2,B=3", ""]})) == [["2", "A=1"], [None, None]]
    assert oracle.check(ktr, text_column([None])) == FAILS


def test_nothing_but_delimiters_fails_with_an_enclosure(oracle):
    assert oracle.check(splitter({}, enclosure='"'), {"s": [",,"]}) == FAILS


@pytest.mark.parametrize(
    "options",
    [
        {"delimiter": ","},
        {"delimiter": ",", "rownum": True},
        {"delimiter": "[,;]", "delimiter_is_regex": True, "rownum": True, "resetrownumber": True},
        {"delimiter": r"\s*", "delimiter_is_regex": True},
        {"delimiter": "[,;]", "newfield": "s"},
        {"delimiter": None},
    ],
)
def test_rows(oracle, options):
    oracle.check(to_rows(**options), {"s": LISTS})


@pytest.mark.pdi
@settings(max_examples=5)
@given(GENERATED_TEXTS)
def test_generated_text(oracle, texts):
    oracle.check_live(splitter({}, {"trimtype": "left"}, {}, delimiter="a"), text_column(texts))
    oracle.check_live(to_rows(delimiter=r"\b|,", delimiter_is_regex=True), text_column(texts))
