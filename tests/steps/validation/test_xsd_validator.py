import pyarrow as pa
import pytest

from kettle_bridge import UnsupportedError
from tests.support.ktr import Ktr, chain, step
from tests.support.sinks import check_written, grid, text_file
from tests.support.spanning import on_arrow

SCHEMA = """<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:include schemaLocation="types.xsd"/>
<xs:element name="a"><xs:complexType><xs:sequence><xs:element name="n" type="small" maxOccurs="2"/></xs:sequence>
<xs:attribute name="d" type="xs:date"/></xs:complexType></xs:element></xs:schema>"""
TYPES = """<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:simpleType name="small">
<xs:restriction base="xs:int"><xs:maxInclusive value="9"/></xs:restriction></xs:simpleType></xs:schema>"""
DOCUMENTS = [
    "<a><n>1</n></a>",
    "<?xml version='1.0' encoding='UTF-16'?><a d='2024-02-29'><n> 9 </n><!-- é --></a>",
    *("<a><n>10</n></a>", "<a d='2023-02-29'><n>1</n></a>", "<a/>", "<b/>", "<a>"),
]


def validator(**options):
    settings = {"xmlstream": "xml", "resultfieldname": "ok", "xsdsource": "filename", "xdsfilename": "${DIR}/a.xsd"}
    return step("XSDValidator", **settings | options)


@pytest.mark.parametrize("options", [{}, {"outputstringfield": True, "ifxmlvalid": "good", "ifxmlunvalid": "bad"}])
def test_validity(oracle, options):
    steps = [grid([[each] for each in DOCUMENTS], xml="String"), validator(**options), text_file("out")]
    ktr = Ktr(steps, [("Grid", "XSDValidator"), ("XSDValidator", "out")])
    check_written(oracle, ktr, {"a.xsd": SCHEMA, "types.xsd": TYPES})


def test_the_message_is_refused_where_it_is_used(tmp_path):
    with pytest.raises(UnsupportedError, match="Xerces's own messages"):
        on_arrow(
            chain(validator(addvalidationmsg=True, validationmsgfield="why")), pa.table({"xml": ["<a/>"]}), tmp_path
        )
