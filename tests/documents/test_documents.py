import pyarrow as pa
import pytest

from kettle_bridge import KettleBridgeError, Transformation
from kettle_bridge.documents import xml
from kettle_bridge.documents.transformation import load_transformation
from kettle_bridge.documents.variables import substitute
from tests.support.ktr import Ktr, chain, step

GREETING = chain(step("Constant", fields={"field": [{"name": "größe", "type": "String", "nullif": "é"}]})).xml()
BODY = GREETING.partition("\n")[2]


def declared(encoding):
    return f'<?xml version="1.0" encoding="{encoding}"?>\n{BODY}'.encode(encoding)


@pytest.mark.parametrize(
    "source",
    [
        GREETING.encode("utf-8-sig"),
        GREETING.replace("\n", "\r\n").encode(),
        b"\n\n" + GREETING.encode(),
        BODY.encode(),
        declared("utf-16"),
        declared("windows-1252"),
        GREETING.replace("é", "<![CDATA[é]]>").replace("<order>", "<!-- hops --><order>").encode(),
        GREETING.replace("nullif>", "NullIf>").replace(">Y<", ">y<").encode(),
    ],
    ids=["bom", "crlf", "blank lines", "no declaration", "utf-16", "windows-1252", "cdata", "letter case"],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, source):
    (tmp_path / "x.ktr").write_bytes(source)
    assert Transformation.load(tmp_path / "x.ktr").run(pa.table({"n": [1]})).to_pylist() == [{"n": 1, "größe": "é"}]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "empty"),
        (GREETING[:200].encode(), "not well-formed XML at line"),
        (GREETING.encode("cp1252"), "encoding"),
        (b"<job><name>j</name></job>", "its root element is <job>"),
        (b"<transformation>" + b"<a>" * 150 + b"</a>" * 150 + b"</transformation>", "limit of 100 levels"),
        (b"<transformation>" + b"<step/>" * 5001 + b"</transformation>", "the limit is 5,000"),
        (Ktr([step("Dummy"), step("Dummy")], []).xml().encode(), "several steps are called 'Dummy'"),
    ],
    ids=["empty", "cut off", "wrong encoding", "job", "deep", "many steps", "twins"],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, source, cause):
    (tmp_path / "x.ktr").write_bytes(source)
    with pytest.raises(KettleBridgeError, match=cause) as raised:
        load_transformation(tmp_path / "x.ktr")
    assert "x.ktr" in str(raised.value)


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    with (tmp_path / "x.ktr").open("wb") as file:
        file.truncate(xml.MAX_BYTES + 1)
    with pytest.raises(KettleBridgeError, match="limit of 32 MB"):
        load_transformation(tmp_path / "x.ktr")


def test_external_entities_are_not_followed(tmp_path):
    (tmp_path / "private.txt").write_text("private words")
    doctype = f'<!DOCTYPE transformation [<!ENTITY e SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>'
    (tmp_path / "x.ktr").write_text(doctype + "<transformation><info><name>&e;</name></info></transformation>")
    with pytest.raises(KettleBridgeError, match="DOCTYPE"):
        load_transformation(tmp_path / "x.ktr")


def test_variables_that_multiply_are_refused():
    doubling = {f"v{n}": f"${{v{n + 1}}}" * 2 for n in range(45)} | {"v45": "x"}
    with pytest.raises(KettleBridgeError, match="expands past the limit"):
        substitute("${v0}", doubling)
    with pytest.raises(KettleBridgeError, match="in terms of itself"):
        substitute("${a}", {"a": "x${b}", "b": "y${a}"})
