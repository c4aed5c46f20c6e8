import zipfile

import pytest

from kettle_bridge import StepError, execute
from tests.support.ktr import Ktr
from tests.support.sinks import check_written, fan_out, grid, sink, text_file

LISTED = [
    {"name": "s", "element": "text", "content_type": "Attribute"},
    {"name": "i", "length": 5, "precision": 0},
    {"name": "s", "element": "x:y", "nullif": "unused"},
    {"name": "n", "format": "0.00", "decimal": ",", "content_type": "Attribute"},
    {"name": "d", "format": "yyyy"},
]


def xml_output(name, /, **options):
    return sink("XMLOutput", name, xml_main_element="Rows", xml_repeat_element="Row", **options)


@pytest.mark.parametrize("rows", [grid(), grid([])])
def test_layouts(oracle, rows):
    sinks = [
        xml_output("all", name_space="http://a/?b&c"),
        xml_output("listed", fields=LISTED, file={"do_not_open_newfile_init": True, "extention": "xml"}),
        xml_output("omitted", fields=LISTED, file={"omit_null_values": True}),
        xml_output("one", fields=LISTED[1:2], file={"omit_null_values": True}),
        xml_output("attribute", fields=LISTED[:1]),
        xml_output("split", file={"splitevery": 2, "split": True}),
    ]
    check_written(oracle, fan_out(rows, *sinks))


def test_escapes(oracle):
    texts = [">a>]>]]>&>>€><&<'\"\t\n\r", "é€\x85\x7f\xa0\u2028😀", ">" * 1100, "a" * 511 + "😀>", "]" * 512 + ">>"]
    fields = [{"name": "s", "content_type": "Attribute"}, {"name": "s"}]
    names = ("UTF-8", "ISO-8859-1", "US-ASCII", "windows-1252", "ISO-8859-15", "UTF-16", "UTF-16LE")
    sinks = [xml_output(name, encoding=name, fields=fields) for name in names]
    check_written(oracle, fan_out(grid([[text] for text in texts], s="String"), *sinks))


def test_zip_and_the_lengths_that_go_on(oracle):
    def observe(folder):
        with zipfile.ZipFile(folder / "x.zip") as archive:
            return [archive.namelist(), archive.read("x.xml").decode(), (folder / "after").read_text("utf-8")]

    steps = [grid(), xml_output("x", fields=LISTED, file={"zipped": True, "extention": "xml"}), text_file("after")]
    check_written(oracle, Ktr(steps, [("Grid", "x"), ("x", "after")]), observe=observe)


def test_a_control_character_is_an_error(tmp_path):
    source = grid([["a"]], s="String") | {"type": "GetVariable"}
    source["fields"] = {"field": [{"name": "s", "variable": "${V}", "type": "String"}]}
    path = fan_out(source, xml_output("x")).write(tmp_path / "x.ktr")
    with pytest.raises(StepError, match=r"step 'x'.*which XML cannot"):
        execute(path, variables={"DIR": tmp_path, "V": "a\x01b"}, engine="arrow")
