import pytest

from kettle_bridge.cli.main import main
from kettle_bridge.lineage import Lineage
from tests.lineage.projects import csv, kjb, ktr, named, query, runs, starts, table, upper, ways
from tests.support.ktr import step


def mapping(file, type="Mapping"):
    into = {"mapping": {"connector": {"parent": "a", "child": "text"}, "rename_on_output": True}}
    back = {"mapping": {"connector": {"parent": "loud", "child": "b"}}}
    return step(type, filename=file, mappings={"input": into, "output": back})


def shout(path):
    ktr(path, step("MappingInput", fields=named("text")), upper("text", "loud"), step("MappingOutput"))


@pytest.mark.parametrize("type", ["Mapping", "SimpleMapping"])
def test_callers_of_one_mapping_are_kept_apart(tmp_path, type):
    shout(tmp_path / "shout.ktr")
    for name in ("one", "two"):
        ktr(tmp_path / f"{name}.ktr", csv("a", "c", file=f"/{name}.csv"), mapping("shout.ktr", type), table(name))
    lineage = Lineage.analyze(tmp_path)
    assert lineage.column_sources("one") == {"a": ["a"], "c": ["c"], "b": ["a"]}
    assert starts(lineage, "b", "shop.public.two") == {"two.csv: a"}
    assert ways(lineage, "b", "shop.public.two") == {"a -> text -> upper -> loud -> b"}
    assert list(lineage.feeds) == ["one.ktr", "shout.ktr", "two.ktr"]


def test_an_executor_hands_rows_in_and_takes_results_back(tmp_path):
    ktr(tmp_path / "child.ktr", step("RowsFromResult", fields=named("a")), upper("a"), step("RowsToResult"))
    executor = step(
        "TransExecutor", filename="child.ktr", result_rows_target_step="Write", result_rows_field={"name": "b"}
    )
    lineage = Lineage.analyze(ktr(tmp_path / "t.ktr", csv("a"), executor, table()))
    assert ways(lineage, "b") == {"a -> upper -> a -> b"}
    assert lineage.feeds["t.ktr"].runs == ["child.ktr"]


def test_result_rows_and_variables_cross_a_job(tmp_path):
    variable = {"field": {"field_name": "b", "variable_name": "B", "variable_type": "ROOT_JOB"}}
    ktr(tmp_path / "first.ktr", csv("a", "b"), step("SetVariable", fields=variable), step("RowsToResult"))
    get = step("GetVariable", fields={"field": {"name": "v", "variable": "${B}"}})
    ktr(tmp_path / "second.ktr", step("RowsFromResult", fields=named("a")), get, table())
    kjb(tmp_path / "inner.kjb", runs("second.ktr"))
    kjb(tmp_path / "outer.kjb", runs("first.ktr"), runs("inner.kjb"))
    lineage = Lineage.analyze(tmp_path)
    assert (starts(lineage, "a"), ways(lineage, "v")) == ({"in.csv: a"}, {"b -> variable[B] -> v"})


def test_a_file_is_analysed_for_each_set_of_parameters(tmp_path):
    ktr(tmp_path / "copy.ktr", query("select a from ${FROM}"), table("${TO}"), parameters={"FROM": "", "TO": "x"})
    assign = {
        "name": "Set",
        "type": "SET_VARIABLES",
        "fields": {"field": {"variable_name": "TO", "variable_value": "q"}},
    }
    kjb(tmp_path / "j.kjb", runs("copy.ktr", "One", FROM="m", TO="n"), assign, runs("copy.ktr", "Two", FROM="p"))
    lineage = Lineage.analyze(tmp_path)
    assert (starts(lineage, "a", "n"), starts(lineage, "a", "q")) == ({"m: a"}, {"p: a"})
    assert [each.name for each in lineage.datasources] == ["m", "n", "p", "q"]


def test_a_variable_that_depends_on_the_way_through_a_job_is_unresolved(tmp_path):
    def assign(value):
        return {
            "name": value,
            "type": "SET_VARIABLES",
            "fields": {"field": {"variable_name": "T", "variable_value": value}},
        }

    ktr(tmp_path / "t.ktr", csv("a"), table("${T}"))
    hops = [("Start", "x"), ("Start", "y"), ("x", "t.ktr"), ("y", "t.ktr")]
    lineage = Lineage.analyze(kjb(tmp_path / "j.kjb", assign("x"), assign("y"), runs("t.ktr"), hops=hops))
    assert lineage.datasources[1].properties["unresolved"] == "T"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("${X}", {}),
        ("%%X%%", {}),
        ("${X}", {"parameters": {"X": ""}}),
    ],
)
def test_an_unknown_table_name_never_merges_two_datasources(tmp_path, name, options):
    ktr(tmp_path / "a.ktr", csv("a"), table(name), **options)
    ktr(tmp_path / "b.ktr", query(f"select a from {name}"), **options)
    assert Lineage.analyze(tmp_path).feeds["a.ktr"].downstream == []
    assert Lineage.analyze(tmp_path, variables={"X": "x"}).feeds["a.ktr"].downstream == ["b.ktr"]


def test_a_dependency_passes_other_entries_but_no_disabled_hop(tmp_path):
    for name in "abc":
        ktr(tmp_path / f"{name}.ktr", csv("a"))
    hops = [("Start", "a.ktr"), ("a.ktr", "Wait"), ("Wait", "b.ktr"), ("b.ktr", "Wait"), ("b.ktr", "c.ktr", False)]
    kjb(tmp_path / "j.kjb", {"name": "Wait", "type": "DELAY"}, *(runs(f"{name}.ktr") for name in "abc"), hops=hops)
    feeds = Lineage.analyze(tmp_path).feeds
    assert [feeds[f"{name}.ktr"].depends_on for name in "abc"] == [[], ["a.ktr"], []]


def test_broken_and_missing_files_are_reported_and_the_rest_is_analysed(tmp_path, capsys):
    (tmp_path / "broken.ktr").write_text("<transformation><step>")
    ktr(tmp_path / "good.ktr", csv("a"), mapping("absent.ktr"), table())
    kjb(tmp_path / "j.kjb", runs("broken.ktr"), runs("good.ktr"), runs("j.kjb"))
    lineage = Lineage.analyze(tmp_path)
    assert lineage.problems[0].startswith("broken.ktr: not well-formed XML")
    assert lineage.problems[1:] == [
        "good.ktr: step 'Mapping': the file that it runs is missing: absent.ktr. Check the path."
    ]
    assert starts(lineage, "a") == {"in.csv: a?"}
    assert (main(["lineage", str(tmp_path)]), main(["lineage", str(tmp_path), "--strict"])) == (0, 1)
    assert "warning: broken.ktr" in capsys.readouterr().err


@pytest.mark.parametrize(
    "location",
    [
        {"filename": "${ETL_HOME}/load/t.ktr"},
        {"filename": "D:\\etl\\load\\t.ktr"},
        {"specification_method": "rep_name", "directory": "/etl/load", "transname": "t"},
    ],
)
def test_a_file_on_another_machine_is_found_by_name_and_marked(tmp_path, location):
    for folder in ("load", "other"):
        ktr(tmp_path / folder / "t.ktr", csv("a"))
    kjb(tmp_path / "j.kjb", {"name": "Run", "type": "TRANS", **location})
    calls = [edge for edge in Lineage.analyze(tmp_path).graph.edges if edge.label == "executes"]
    assert [(str(call.target), call.assumed) for call in calls] == [("load/t.ktr", True)]


def test_nesting_past_the_limit_is_reported(tmp_path):
    for level in range(40):
        kjb(tmp_path / f"{level}.kjb", *([runs(f"{level + 1}.kjb")] if level < 39 else []))
    lineage = Lineage.analyze(tmp_path)
    assert "past the limits of 30 levels" in lineage.problems[0]
    assert len(lineage.feeds) == 40
