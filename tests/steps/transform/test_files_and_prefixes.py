import pytest

from tests.support.ktr import Ktr, chain, step
from tests.support.sinks import grid, text_file
from tests.support.steps import calculate
from tests.support.whole import check_whole


@pytest.mark.parametrize("needs_file", [False, True])
def test_calculator_reads_the_file_that_a_field_names(oracle, needs_file):
    codes = ["CRC32", "ADLER32", "MD5", "SHA1", "LOAD_FILE_CONTENT_BINARY"]
    lines = [{"field_name": code, "calc_type": code, "field_a": "path", "value_type": "None"} for code in codes]
    steps = [
        grid([["a"], ["empty"], ["lost"]], name="String"),
        step("GetVariable", fields={"field": [{"name": "folder", "variable": "${DIR}/", "type": "String"}]}),
        calculate("path", "ADD", "folder", "name", "String"),
        step("Calculator", failIfNoFile=needs_file, calculation=lines),
        text_file("out", fields=[{"name": code} for code in codes]),
    ]
    ktr = Ktr(steps, [(steps[at]["name"], steps[at + 1]["name"]) for at in range(4)])
    assert ("fails_in" in check_whole(oracle, ktr, {"a": "é\n", "empty": ""})) == needs_file


def test_add_xml_with_prefixes_that_the_root_declares(oracle):
    attributes = [("s", "z"), ("one", "xmlns:xsi"), ("s", "xsi:type"), ("two", "xmlns:p"), ("s", "a")]
    fields = [{"name": name, "element": tag, "attribute": True} for name, tag in attributes]
    fields.append({"name": "s", "element": "p:e"})
    ktr = chain(step("AddXML", valueName="xml", xml_repeat_element="r", fields={"field": fields}))
    assert "outputs" in oracle.check(ktr, {"s": ["x", None], "one": ["urn:a&b"] * 2, "two": ["urn:p"] * 2})
