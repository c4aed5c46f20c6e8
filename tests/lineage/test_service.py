"""The service, started by its command and asked over HTTP."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlparse

import pytest

from kettle_bridge.cli.main import main
from kettle_bridge.lineage import Lineage, definitions_in_force
from tests.lineage.browser import Page
from tests.lineage.projects import UNSET, clinic, csv, kjb, ktr, query, runs, table

DEFINITIONS = "/proxy/v1/metadata/datasource/datasource-definitions"
STYLES = "/proxy/v1/metadata/datasource/datasource-styles"
RENAMING = {
    "processorType": "CsvInput",
    "connectionType": "SOURCE",
    "datasourceType": "FileDatasource",
    "datasourcePropertyKeys": ["path"],
    "identityString": "${path}",
    "title": "Landed ${path}",
}


class Service:
    def __init__(self, folder, address):
        self.folder, self.address, self.port = folder, address, urlparse(address).port
        self.token = address.partition("token=")[2]

    def ask(self, path, body=None, method=None, **headers):
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            headers = {"Authorization": f"Bearer {self.token}", **headers}
            connection.request(method or ("GET" if body is None else "POST"), path, content, headers)
            response = connection.getresponse()
            text = response.read().decode()
        return response.status, json.loads(text) if response.getheader("Content-Type") == "application/json" else text

    def get(self, path):
        status, answer = self.ask(path)
        assert status == 200, answer
        return answer

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}


@contextmanager
def serving(folder, *options):
    start = "import sys; from kettle_bridge.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", start, "lineage", str(folder), "--serve", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[2]) as process:
        try:
            yield Service(folder, process.stdout.readline().removeprefix("Serving at ").strip())
        finally:
            process.send_signal(signal.SIGTERM)
            process.wait(60)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """For the tests that change nothing."""
    with serving(clinic(tmp_path_factory.mktemp("clinic"))) as started:
        yield started


def test_it_answers_questions(service):
    assert "<title>Lineage</title>" in service.get("/")
    assert [feed["path"] for feed in service.get("/api/feeds")] == list(Lineage.analyze(service.folder).feeds)
    assert service.get("/api/feeds/marts/copy.ktr")["upstream"] == ["load/import.ktr"]
    (visits,) = [each for each in service.get("/api/datasources") if each["name"] == "visits"]
    assert (visits["written_by"], visits["read_by"]) == (
        ["load/import.ktr"],
        ["marts/copy.ktr", "marts/daily/count.ktr"],
    )
    (origin,) = service.get("/api/origins?field=day&of=copied")
    assert (origin["source"]["full_name"], origin["assumed"]) == ("in.csv: day", True)
    impact = service.get("/api/impact?name=visits.day")
    assert "marts/daily/count.ktr" in impact["feeds"] and impact["stops"]
    assert "absent.ktr" in service.get("/api/status")["problems"][0]
    assert service.get(DEFINITIONS) == definitions_in_force()


@pytest.mark.parametrize(
    ("path", "body"), [("/", None), ("/api/feeds", None), ("/absent", None), (DEFINITIONS, [RENAMING]), (STYLES, {})]
)
def test_it_needs_the_token_and_its_own_host_name(service, path, body):
    before = service.files()
    for header in ("", "Bearer wrong", "Bearer é", f"Basic {service.token}"):
        assert service.ask(path, body, Authorization=header)[0] == 401
    for host in ("example.org", f"localhost.example.org:{service.port}"):
        assert service.ask(path, body, Host=host) == (
            403,
            {"error": "the Host header must name 127.0.0.1 or localhost."},
        )
    assert service.files() == before


def test_the_token_may_be_in_the_address(service):
    assert service.address.startswith("http://127.0.0.1:")
    assert (
        service.ask(f"/api/feeds?token={service.token}", Authorization="", Host=f"localhost:{service.port}")[0] == 200
    )


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/api/origins", None, 400, "'field' is missing"),
        ("/api/impact?name=day&table=visits", None, 400, "no parameter 'table'"),
        ("/api/impact?name=day&name=id", None, 400, "more than once"),
        ("/api/impact?name=dya", None, 404, "Did you mean 'day'"),
        ("/api/feeds/absent.ktr", None, 404, "no feed 'absent.ktr'"),
        ("/api/feeds", {}, 405, "not allowed"),
        (DEFINITIONS, b"[{", 400, "not valid JSON"),
        (DEFINITIONS, b"\xff\xfe\xfd", 400, "not valid JSON"),
        (DEFINITIONS, b"[" * 200_000, 400, "nested too deeply"),
        (DEFINITIONS, b" " * (2**20 + 1), 413, "larger than the limit"),
        (DEFINITIONS, "text", 400, "must hold a list"),
        (DEFINITIONS, [RENAMING, RENAMING | {"identifyString": "x"}], 400, "definition 2: has the unknown key"),
        (DEFINITIONS, RENAMING | {"identityString": " "}, 400, "'identityString' is blank"),
        (STYLES, {"feed": {"color": "red"}, "job": {"shape": "blob"}}, 400, "no shape 'blob'"),
        (STYLES, b'{"feed": {"color": {"hover": NaN}}}', 400, "NaN"),
        (STYLES, [], 400, "must hold an object"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_bad_input_is_named_and_changes_nothing(service, path, body, status, cause):
    before = service.files()
    found, answer = service.ask(path, body)
    assert found == status and cause in answer["error"]
    assert service.files() == before


def test_definitions_and_styles_take_effect_at_once_and_are_saved(tmp_path):
    own, queue = tmp_path / "own.json", RENAMING | {"processorType": "QueueInput"}
    with serving(clinic(tmp_path / "clinic"), "--definitions", own) as service:
        assert service.ask(DEFINITIONS, [RENAMING, queue])[0] == 200
        assert "Landed /data/in.csv" in [each["name"] for each in service.get("/api/datasources")]
        status, listed = service.ask(DEFINITIONS, RENAMING | {"title": "Raw"})
        assert "Raw" in [each["name"] for each in service.get("/api/datasources")]
        assert (status, listed, len(listed)) == (200, definitions_in_force(own), len(definitions_in_force()) + 1)
        assert service.ask(STYLES, {"feed": {"color": "#123456"}})[0] == 200
        assert service.ask("/proxy/v1/feedmgr/feeds/update-feed-lineage-styles", {"job": {"size": 30}})[0] == 200
        assert "#123456" in service.get("/")
        assert set(json.loads((service.folder / "datasource-styles.json").read_text())) == {"feed", "job"}
        own.write_text("[{")
        status, answer = service.ask(DEFINITIONS, RENAMING)
        assert (status, own.read_text()) == (409, "[{") and "own.json: not valid JSON" in answer["error"]
    assert not list(tmp_path.rglob("*.partial"))


def test_it_follows_changes_to_the_files(tmp_path):
    def feeds():
        return {feed["path"]: [each["name"] for each in feed["destinations"]] for feed in service.get("/api/feeds")}

    ktr(tmp_path / "etl" / "a.ktr", csv("a"), table("one"))
    kjb(tmp_path / "etl" / "j.kjb", runs("../outside.ktr"))
    with serving(tmp_path / "etl") as service:
        assert service.get("/api/status")["revision"] == service.get("/api/status")["revision"]
        ktr(tmp_path / "etl" / "a.ktr", csv("a"), table("two"))
        assert feeds() == {"a.ktr": ["two"], "j.kjb": []}
        ktr(tmp_path / "outside.ktr", csv("a"), table("far"))
        assert feeds()["../outside.ktr"] == ["far"]
        (tmp_path / "etl" / "a.ktr").rename(tmp_path / "etl" / "b.ktr")
        assert set(feeds()) == {"b.ktr", "j.kjb", "../outside.ktr"}


@pytest.mark.server
def test_the_open_page_follows_changes(driver, tmp_path):
    with serving(clinic(tmp_path)) as service:
        page = Page(driver, service.address)
        page.click(".card .title", "visits")
        ktr(tmp_path / "late.ktr", query("select id from visits"), connection=UNSET)
        page.wait_until(lambda: "late.ktr" in page.texts('section[aria-label="Read by"] small'))
        assert page.errors() == []
        driver.get("about:blank")


def test_a_mistake_in_starting_it_is_one_message(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["lineage", str(clinic(tmp_path)), "--serve", "--port", str(taken.getsockname()[1])]) == 1
    assert "Name another with --port" in capsys.readouterr().err
    assert main(["lineage", str(tmp_path / "absent"), "--serve"]) == 1
    assert main(["lineage", str(tmp_path), "--port", "1"]) == 1
    assert "Add --serve" in capsys.readouterr().err
