import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.ktr import step
from tests.support.readers import check_read, fields, write_files

FILES = {"a.xml": "<?xml version='1.0' encoding='ISO-8859-1'?><r><a>é</a></r>".encode("latin-1"), "a.json": '{"a":"é"}'}
READERS = {
    "a.xml": step("getXMLData", XmlField="url", loopxpath="/r", fields=fields(a={"xpath": "a"})),
    "a.json": step("JsonInput", valueField="url", fields=fields(a={"path": "$.a"})),
}


@pytest.fixture
def site(tmp_path):
    write_files(tmp_path / "site", FILES)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.pdi
@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize(("start", "rows"), [("${SITE}/", [["é"]]), ("file://${DIR}/", [["é"]]), ("${SITE}/no-", None)])
def test_urls(oracle, site, name, start, rows):
    steps = [
        step("GetVariable", fields={"field": {"name": "url", "variable": start + name, "type": "String"}}),
        READERS[name] | {"IsInFields": True, "readurl": True},
        step("SelectValues", fields={"field": {"name": "a"}}),
    ]
    assert check_read(oracle, steps, FILES, live=True, variables={"SITE": site}) == rows
