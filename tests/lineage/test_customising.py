import json
from pathlib import Path

import pytest

from kettle_bridge import KettleBridgeError
from kettle_bridge.cli.main import main
from kettle_bridge.lineage import Lineage, definitions_in_force
from kettle_bridge.lineage.analyzers import registry
from tests.lineage.projects import DATABASE, EXAMPLE, analyzed, csv, kjb, ktr, named, query, starts, table, ways
from tests.support.ktr import step

QUEUE = {
    "processorType": "QueueOutput",
    "datasourcePropertyKeys": ["{connection:server}", "queue"],
    "datasourceType": "QueueDatasource",
    "connectionType": "DESTINATION",
    "identityString": "${server}/${queue}",
    "title": "${queue}",
    "description": "Queue on ${server}",
}
GUIDE = (EXAMPLE.parents[1] / "docs" / "lineage-analyzers.md").read_text("utf-8")


def saved(folder, content):
    path = folder / "own.json"
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return path


def guide_block(language):
    return GUIDE.split(f"```{language}\n")[1].split("```")[0]


def test_definitions_connect_steps_that_no_analyzer_knows(tmp_path):
    ktr(tmp_path / "a.ktr", csv("a"), step("QueueOutput", connection="db", queue="q"))
    ktr(tmp_path / "b.ktr", step("QueueInput", connection="db", queue="q", fields=named("a")), table())
    own = saved(tmp_path, [QUEUE, QUEUE | {"processorType": "QueueInput", "connectionType": "SOURCE"}])
    lineage = Lineage.analyze(tmp_path, definitions=own)
    assert lineage.feeds["a.ktr"].downstream == ["b.ktr"]
    assert starts(lineage, "a") == {"in.csv: a?"}
    assert lineage.datasources[1].properties["description"] == "Queue on db.example.org"


def test_the_listed_definitions_can_be_edited_to_override_the_built_in_ones(tmp_path, capsys):
    ktr(tmp_path / "a.ktr", csv("a"), table("t"))
    ktr(tmp_path / "b.ktr", query("select a from t"), connection=DATABASE | {"server": "replica.example.org"})
    assert main(["lineage", "--list-definitions"]) == 0
    own = saved(tmp_path, capsys.readouterr().out.replace("${server}/", "${connection}/"))
    assert Lineage.analyze(tmp_path).feeds["a.ktr"].downstream == []
    assert Lineage.analyze(tmp_path, definitions=own).feeds["a.ktr"].downstream == ["b.ktr"]
    assert len(definitions_in_force(own)) == len(definitions_in_force())


def test_a_definition_that_fits_no_step_is_reported(tmp_path):
    (problem,) = Lineage.analyze(EXAMPLE, definitions=saved(tmp_path, [QUEUE])).problems
    assert "a definition is for 'QueueOutput', but no step or entry has that type" in problem


def test_only_what_is_tracked_is_a_datasource():
    assert [each.name for each in Lineage.analyze(EXAMPLE, track=["DatabaseDatasource"]).datasources] == [
        "customers",
        "orders",
    ]
    assert [each["processorType"] for each in definitions_in_force(track=["csvinput"])] == ["CsvInput"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[{]", "not valid JSON: .* line 1 column 3"),
        ('[{"title": "a", "title": "b"}]', "'title' stands twice"),
        ("[" * 200_000, "nested too deeply"),
        (QUEUE, "must hold a list"),
        ([{"identifyString": "x"}], "definition 1: has the unknown key 'identifyString'"),
        ([QUEUE, QUEUE | {"identityString": None}], "definition 2: lacks 'identityString'"),
        ([QUEUE | {"connectionType": "SINK"}], "Use SOURCE or DESTINATION"),
        ([QUEUE | {"title": "${topic}"}], "uses 'topic'. Add it to datasourcePropertyKeys"),
        ([QUEUE | {"title": 5}], "'title' must be a string"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_faulty_definitions_file_is_refused(tmp_path, content, message):
    with pytest.raises(KettleBridgeError, match=message):
        definitions_in_force(saved(tmp_path, content))


@pytest.mark.parametrize(
    ("style", "message"),
    [
        ({"colour": "red"}, "not 'colour'"),
        ({"shape": "blob"}, "there is no shape 'blob'"),
        ({"color": "url(picture.png)"}, "Make it a CSS colour"),
        ({"size": "big"}, "Make it a number"),
    ],
)
def test_a_faulty_styles_file_is_refused_and_no_page_is_left(tmp_path, example, style, message):
    with pytest.raises(KettleBridgeError, match=message):
        example.write(tmp_path / "page.html", styles=saved(tmp_path, {"feed": style}))
    assert not (tmp_path / "page.html").exists()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a distribution with these entry points on the path, as pip would."""

    def with_entry_points(text):
        folder = tmp_path / "site" / "acme-1.0.dist-info"
        folder.mkdir(parents=True)
        (folder / "METADATA").write_text("Name: acme\nVersion: 1.0\n")
        (folder / "entry_points.txt").write_text(text)
        monkeypatch.syspath_prepend(folder.parent)
        monkeypatch.syspath_prepend(EXAMPLE.parent)
        registry._plugins.cache_clear()

    yield with_entry_points
    registry._plugins.cache_clear()


def test_the_worked_example_of_the_guide(tmp_path, install):
    assert guide_block("python") in Path(EXAMPLE.parent / "lineage_analyzer.py").read_text()
    install(guide_block("toml").replace("project.entry-points.", "").replace('"', ""))
    options = {"street_field": "street", "city_field": "city", "latitude_field": "lat", "longitude_field": "lon"}
    geocode = step("Geocode", **options, gazetteer="/maps/world.db", drop_address=True)
    output = step("TextFileOutput", file={"name": "/out/places", "extention": "csv"})
    ktr(tmp_path / "t.ktr", csv("id", "street", "city"), geocode, output)
    kjb(tmp_path / "j.kjb", {"name": "Publish", "type": "PUBLISH", "folder": "/out", "file": "places.csv"})
    lineage = Lineage.analyze(tmp_path, definitions=saved(tmp_path, guide_block("json")))
    assert ways(lineage, "lat", "places.csv") == {"street -> geocode -> lat", "city -> geocode -> lat"}
    assert starts(lineage, "region", "places.csv") == {"/maps/world.db: region_name"}
    assert list(lineage.column_sources("places.csv")) == ["id", "lat", "lon", "region"]
    assert lineage.feeds["t.ktr"].downstream == ["j.kjb"]
    assert lineage.coverage["assumed"] == 0


def test_a_plugin_that_fails_is_reported_and_its_step_assumed(tmp_path, install):
    install("[kettle_bridge.step_analyzers]\nAcme = no_such_module:analyze")
    lineage = analyzed(tmp_path, csv("a"), step("Acme"), table())
    assert "step 'Acme': its analyzer failed: ModuleNotFoundError" in lineage.problems[0]
    assert starts(lineage, "a") == {"in.csv: a?"}
