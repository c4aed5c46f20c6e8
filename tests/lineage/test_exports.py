import json
import os
import threading
import uuid
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlparse

import networkx
import pytest

from kettle_bridge import KettleBridgeError
from kettle_bridge.cli.main import main
from kettle_bridge.lineage import Lineage
from tests.lineage.projects import (
    DATABASE,
    EXAMPLE,
    VERSION_1,
    analyzed,
    csv,
    kjb,
    ktr,
    query,
    runs,
    starts,
    table,
    written,
)
from tests.support.ktr import step


def events_of(lineage, folder):
    lineage.write(folder / "events.jsonl")
    return [json.loads(line) for line in (folder / "events.jsonl").read_text("utf-8").splitlines()]


def test_networkx_opens_the_graphml(example, tmp_path):
    example.write(tmp_path / "graph.graphml")
    graph = networkx.read_graphml(tmp_path / "graph.graphml", force_multigraph=True)
    assert (len(graph), graph.size()) == (len(example.graph.nodes), len(example.graph.edges))
    derived = [
        (graph.nodes[source]["name"], data["operation"], graph.nodes[target]["label"])
        for source, target, data in graph.edges(data=True)
        if data["label"] == "derives" and "operation" in data
    ]
    assert ("Middle Name", "substring[0, 1]", "MI") in derived


def test_markup_stays_text_in_graphml(tmp_path):
    name = '<html><b>"&]]>'
    analyzed(tmp_path, csv(name, name=name), table(), parameters={name: name}).write(tmp_path / "graph.graphml")
    nodes = dict(networkx.read_graphml(tmp_path / "graph.graphml").nodes(data=True))
    assert nodes["n0"][f"parameter_{name}"] == nodes["n1"]["name"] == name
    assert not nodes["n1"]["label"].startswith("<html>")


def test_json_opens_again_as_it_was(example, tmp_path):
    example.write(tmp_path / "first.json")
    Lineage.load(tmp_path / "first.json").write(tmp_path / "second.json")
    assert (tmp_path / "first.json").read_bytes() == (tmp_path / "second.json").read_bytes()


def test_version_1_still_opens(tmp_path):
    """Never write this file again: it stands for those that users have kept."""
    lineage = Lineage.load(VERSION_1)
    assert [str(origin) for origin in lineage.origins("b", of="out.csv")] == ["a -> upper -> b"]
    assert [each.name for each in lineage.impact("a", of="in.csv").datasources] == ["out.csv"]
    assert lineage.profile["steps"]["Upper"] == {"read": 2, "written": 2, "rejected": 0}
    assert all("out.csv" in text for text in written(lineage, tmp_path).values())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 99', "Upgrade kettle-bridge"),
        ('"format"', '"form"', "not a lineage file"),
        ('"source": 0', '"source": 999', "is damaged"),
        ('"identity": "/', '"name": "/', "is damaged"),
    ],
)
def test_other_json_is_refused(tmp_path, old, new, message):
    (tmp_path / "other.json").write_text(VERSION_1.read_text().replace(old, new))
    with pytest.raises(KettleBridgeError, match=message):
        Lineage.load(tmp_path / "other.json")


def test_openlineage_has_column_lineage_through_a_mapping(example, tmp_path):
    events = {event["job"]["name"]: event for event in events_of(example, tmp_path)}
    assert set(events) == {"nightly.kjb", "load_customers.ktr", "load_orders.ktr", "sales_report.ktr"}
    (customers,) = events["load_customers.ktr"]["outputs"]
    assert {
        "namespace": "file",
        "name": (EXAMPLE / "data" / "customers.csv").as_posix(),
        "field": "Middle Name",
        "transformations": [
            {"type": "DIRECT", "subtype": "TRANSFORMATION", "description": "substring[0, 1] -> concat[' ']"}
        ],
    } in customers["facets"]["columnLineage"]["fields"]["name"]["inputFields"]
    report = events["sales_report.ktr"]
    assert (customers["namespace"], customers["name"]) in [
        (each["namespace"], each["name"]) for each in report["inputs"]
    ]
    facet = report["outputs"][0]["facets"]["columnLineage"]
    assert facet["fields"]["revenue"]["inputFields"][0]["transformations"][0]["subtype"] == "AGGREGATION"
    deciding = {each["field"]: {way["subtype"] for way in each["transformations"]} for each in facet["dataset"]}
    assert deciding == {"customer_id": {"JOIN", "GROUP_BY", "SORT"}, "id": {"JOIN"}}


def test_events_have_all_that_the_specification_requires(example, tmp_path):
    for event in (*events_of(example, tmp_path), *events_of(Lineage.load(VERSION_1), tmp_path)):
        assert datetime.fromisoformat(event["eventTime"]).tzinfo
        assert urlparse(event["producer"]).scheme
        assert event["schemaURL"].endswith("RunEvent" if "run" in event else "JobEvent")
        assert "run" not in event or uuid.UUID(event["run"]["runId"])
        for part in (event["job"], *event["inputs"], *event["outputs"]):
            assert part["namespace"] and part["name"]
            assert all(facet["_producer"] and facet["_schemaURL"] for facet in part["facets"].values())


def test_tables_have_openlineage_names(tmp_path):
    (event,) = events_of(analyzed(tmp_path, csv("a"), table()), tmp_path)
    assert [event["outputs"][0][key] for key in ("namespace", "name")] == [
        "postgres://db.example.org:5432",
        "shop.public.out",
    ]


@pytest.fixture
def catalogue(monkeypatch, tmp_path):
    """A server on loopback that keeps what it is sent, and answers with its `status`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.status)
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    for name in [name for name in os.environ if name.startswith("OPENLINEAGE")]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.status, server.url = [], 201, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_events_are_sent_only_when_asked_and_configured(catalogue, monkeypatch, capsys):
    assert main(["lineage", str(EXAMPLE), "--send"]) == 1
    assert "Set OPENLINEAGE_URL" in capsys.readouterr().err
    monkeypatch.setenv("OPENLINEAGE_URL", catalogue.url)
    assert main(["lineage", str(EXAMPLE), "--output", "events.jsonl"]) == 0
    assert catalogue.received == []
    assert main(["lineage", str(EXAMPLE), "--send", "--namespace", "shop"]) == 0
    assert [event["job"]["namespace"] for event in catalogue.received] == ["shop"] * 4
    catalogue.status = 400
    assert main(["lineage", str(EXAMPLE), "--send"]) == 1
    assert "sending failed after 0 of 4" in capsys.readouterr().err


def test_no_secret_is_in_any_output(tmp_path, caplog):
    constant = {"field": {"name": "key", "type": "String", "nullif": "hunter-constant"}}
    secret_variable = {"field": {"variable_name": "API_KEY", "variable_value": "hunter-set"}}
    replace = {"field": {"in_stream_name": "a", "replace_string": "${PASSED}", "replace_by_string": "${LOGIN}"}}
    ktr(
        tmp_path / "t.ktr",
        query("select a from t where k = '${API_KEY}' and p = '${DB_PASSWORD}' and q = 'hunter-database'"),
        step("Constant", fields=constant),
        step("ReplaceString", fields=replace),
        step("Constant", "Blank", fields={"field": {"name": "password", "type": "String"}}),
        step("IfNull", selectFields=True, fields={"field": {"name": "password", "value": "hunter-fallback"}}),
        step("ExecSQL", connection="db", sql="create user u identified by 'hunter-user'"),
        step("ExecSQL", "Role", connection="db", sql="alter role r with password 'hunter-role'"),
        step("Rest", url="https://me:hunter-url@example.org/x?key=hunter-query", httpPassword="${LOGIN}"),
        step("TextFileOutput", file={"name": "sftp://me:hunter-sftp@example.org/out"}),
        table(),
        parameters={"DB_PASSWORD": "hunter-default", "LOGIN": "hunter-login", "TOKEN": "", "PASSED": ""},
        connection=DATABASE | {"password": "hunter-database"},
    )
    for number, url in enumerate(("jdbc:x://h/d?password=hunter-jdbc", "jdbc:oracle:thin:me/hunter-oracle@h")):
        attributes = {"attribute": {"code": "CUSTOM_URL", "attribute": url}}
        generic = {"name": "db", "type": "GENERIC", "attributes": attributes}
        ktr(tmp_path / f"{number}.ktr", csv("a"), table(), connection=generic)
    assign = {"name": "Set", "type": "SET_VARIABLES", "fields": secret_variable}
    kjb(tmp_path / "j.kjb", assign, runs("t.ktr", TOKEN="hunter-entry", PASSED="${SECRET}"))
    lineage = Lineage.analyze(tmp_path, variables={"SECRET": "hunter-given"})
    assert starts(lineage, "a", "shop.public.out") == {"t: a"}
    for text in (*written(lineage, tmp_path).values(), caplog.text):
        assert "hunter" not in text


def test_static_lineage_can_be_run_events(example, tmp_path):
    assert main(["lineage", str(EXAMPLE), "--run-events", "--output", str(tmp_path / "runs.jsonl")]) == 0
    events = [json.loads(line) for line in (tmp_path / "runs.jsonl").read_text().splitlines()]
    starts, ends = events[::2], events[1::2]
    assert {(start["eventType"], end["eventType"]) for start, end in zip(starts, ends, strict=True)} == {
        ("START", "COMPLETE")
    }
    assert [each["run"]["runId"] for each in starts] == [each["run"]["runId"] for each in ends]
    assert len({each["run"]["runId"] for each in ends}) == 4
    assert [each["outputs"] for each in ends] == [each["outputs"] for each in events_of(example, tmp_path)]
