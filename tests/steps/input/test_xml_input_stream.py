import pytest

from tests.support.ktr import Ktr, chain, step
from tests.support.sinks import check_written, text_file
from tests.support.whole import check_whole

NAMES = {
    "rowNumber": "xml_row_number",
    "dataTypeNumeric": "code",
    "dataTypeDescription": "event",
    "xmlElementID": "xml_element_id",
    "xmlParentElementID": "xml_parent_element_id",
    "xmlElementLevel": "xml_element_level",
    "xmlPath": "xml_path",
    "xmlParentPath": "xml_parent_path",
    "xmlDataName": "xml_data_name",
    "xmlDataValue": "xml_data_value",
}
DOCUMENT = """<?xml version="1.0"?>\r
<!-- a --><r xmlns="urn:a" z="1" xmlns:p="urn:p" p:a="x\ty&#10;">\r
 <p:b> é &amp; &#128512;<!-- c -->d<![CDATA[ <e> ]]><![CDATA[f]]>g<?pi?>h</p:b><c xmlns=""><d k=""/></c>
</r>
"""


def stream(**options):
    fields = {f"{tag}Field": name for tag, name in NAMES.items()} | {
        f"include{tag[0].upper()}{tag[1:]}Field": True for tag in NAMES
    }
    return step("XMLInputStream", "Read", **fields | options)


def copying(**options):
    return Ktr(
        [stream(filename="${DIR}/in.xml", **options), text_file("out", file={"fast_dump": True})], [("Read", "out")]
    )


@pytest.mark.parametrize(
    "options",
    [
        {"includeFilenameField": True, "filenameField": "file"},
        {"enableNamespaces": True, "enableTrim": True},
        {"nrRowsToSkip": 1, "rowLimit": 2},
        {"rowLimit": 9, "includeXmlDataValueField": False},
    ],
)
def test_events(oracle, options):
    check_written(oracle, copying(**options), {"in.xml": DOCUMENT})


def test_encodings_and_long_text(oracle):
    def lengths(folder):
        return [len(line) for line in (folder / "out").read_text("utf-8").splitlines()]

    check_written(oracle, copying(encoding="ISO-8859-1"), {"in.xml": "<a>é</a>".encode("latin-1")})
    check_written(oracle, copying(), {"in.xml": "\ufeff<a>é</a>"})
    long = "<r>" + f"<a>{'é&lt;' * 3000}</a><b><![CDATA[{'x' * 9000}]]></b>" * 12 + "</r>"
    check_written(oracle, copying(), {"in.xml": long}, observe=lengths)


@pytest.mark.parametrize("content", [b"<a><b></a>", b"<a>\xe9</a>", b"<a><b/>", b""])
def test_damaged_files_fail(oracle, content):
    assert "fails_in" in check_whole(oracle, copying(), {"in.xml": content})


def test_xml_from_a_field(oracle):
    ktr = chain(stream(sourceFromInput=True, sourceFieldName="xml", enableTrim=True))
    assert "outputs" in oracle.check(ktr, {"xml": ["<a b='1'>c</a>", "<?xml version='1.0' encoding='UTF-16'?><é/>"]})
