import pyarrow as pa
import pytest
from hypothesis import given, settings

from tests.steps.row_samples import GENERATED_TEXTS, awkward, text_column, with_lines
from tests.support.samples import FAILS, assert_refused

TEXT_TWICE = [{"name": "s"}, {"name": "s", "attribute": True}]


def add_xml(*lines, header=False, omit_nulls=False, **options):
    switches = {"omitXMLheader": not header, "omitNullValues": omit_nulls}
    return with_lines("AddXML", *lines, **{"valueName": "xml", "xml_repeat_element": "Row", "file": switches} | options)


@pytest.mark.parametrize("encoding", [None, "utf-8", "ISO-8859-1", "US-ASCII"])
def test_escaping(oracle, encoding):
    texts = [None, "", "<&>\"']]>", "\x00\t\n\r\x1f\x7f\x85", "é€\u2028😀"]
    oracle.check(add_xml(*TEXT_TWICE, header=True, encoding=encoding), {"s": texts})


def test_formats(oracle):
    lines = [{"name": name} for name in "ingbdpy"] + [
        {"name": "n", "format": "0.00", "decimal": ",", "nullif": "nil"},
        {"name": "p", "format": "dd MMM yyyy"},
    ]
    oracle.check(add_xml(*lines), awkward("i n g b d p y", 13))


@pytest.mark.parametrize("omit_nulls", [False, True])
def test_places(oracle, omit_nulls):
    lines = [
        {"name": "k", "element": "z", "attribute": True, "attributeParentName": "child"},
        {"name": "s", "element": "child"},
        {"name": "b", "element": "Row"},
        *({"name": "b", "element": name, "attribute": True, "attributeParentName": "child"} for name in "zB"),
    ]
    oracle.check(add_xml(*lines, omit_nulls=omit_nulls), awkward("s b k", 6))


def test_a_name_that_xml_forbids_fails(oracle):
    assert oracle.check(add_xml({"name": "s", "element": "a b"}), {"s": ["x"]}) == FAILS


@pytest.mark.parametrize(
    "options", [{"encoding": "UTF-16"}, {"xml_repeat_element": "html"}, {"xml_repeat_element": "a:b"}]
)
def test_refusals(tmp_path, options):
    assert_refused(add_xml(**options), tmp_path, "not supported", pa.table({"s": ["x"]}))


@pytest.mark.pdi
@settings(max_examples=5)
@given(GENERATED_TEXTS)
def test_generated_text(oracle, texts):
    oracle.check_live(add_xml(*TEXT_TWICE), text_column(texts))
