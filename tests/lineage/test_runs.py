import json
import sqlite3
from contextlib import closing

import pyarrow as pa
import pytest

from kettle_bridge import KettleBridgeError, StepError, Transformation, execute
from kettle_bridge.cli.main import main
from kettle_bridge.lineage import Lineage
from kettle_bridge.lineage.hosts import host_lineage
from tests.lineage.projects import kjb, ktr, named, query, runs, starts, table, upper, ways
from tests.support.ktr import chain, injector, step

TO_INTEGER = step("SelectValues", "Convert", fields={"meta": {"name": "a", "rename": "a", "type": "Integer"}})


def test_a_hosts_columns_are_linked_from_input_to_output(tmp_path):
    request = Transformation.load(chain(upper("a", "b"), input=injector(a="String")).write(tmp_path / "t.ktr")).request
    schema = pa.schema({"extra": pa.list_(pa.int8()), "A": pa.string()})
    lineage = host_lineage(request, {"INPUT": schema})
    assert lineage.column_sources("output") == {"a": ["A"], "extra": ["extra"], "b": ["A"]}
    by_position = host_lineage(request, {"INPUT": pa.schema({"first": pa.int64()})}, by_position=True)
    assert ways(by_position, "b", "output") == {"first -> to String -> a -> upper -> b"}


def test_the_host_stands_in_for_a_source_and_a_sink(tmp_path):
    path = ktr(tmp_path / "t.ktr", query("select a from t"), step("Acme", fields=named("z")), table(loud="z"))
    request = Transformation.load(path, "Query", "Write").request
    lineage = host_lineage(request, {"Query": pa.schema({"a": pa.string()})})
    assert [each.name for each in lineage.datasources] == ["input", "output"]
    assert starts(lineage, "loud", "output") == {"input: a?"}


def test_a_run_writes_its_profile_with_its_graph(tmp_path):
    path = chain(upper("a", "b"), parameters={"REGION": "north", "DB_PASSWORD": "hunter2"}).write(tmp_path / "t.ktr")
    (tmp_path / "in.csv").write_text("a\nx\ny\n")
    files = {"--input": "in.csv", "--output": "out.csv", "--profile": "run.json"}
    assert main(["run", str(path), *(f"{option}={tmp_path / name}" for option, name in files.items())]) == 0
    lineage = Lineage.load(tmp_path / "run.json")
    profile = lineage.profile
    assert (profile["engine"], profile["status"], profile["errors"]) == ("arrow", "succeeded", [])
    assert profile["startTime"] <= profile["endTime"]
    assert profile["parameters"] == {"REGION": "north", "DB_PASSWORD": "***"}
    assert profile["steps"]["Upper"] == {"read": 2, "written": 2, "rejected": 0}
    assert [(each["identity"], each["output"]) for each in profile["resources"]] == [
        ((tmp_path / "in.csv").as_posix(), False),
        ((tmp_path / "out.csv").as_posix(), True),
    ]
    assert starts(lineage, "b", "out.csv") == {"in.csv: a"}
    assert "hunter2" not in (tmp_path / "run.json").read_text()
    lineage.write(tmp_path / "run.jsonl")
    start, end = map(json.loads, (tmp_path / "run.jsonl").read_text().splitlines())
    assert (start["eventType"], end["eventType"], start["run"]["runId"]) == ("START", "COMPLETE", end["run"]["runId"])
    assert end["outputs"][0]["outputFacets"]["outputStatistics"]["rowCount"] == 2


def test_a_failed_run_has_its_error_in_the_profile(tmp_path):
    transformation = Transformation.load(chain(TO_INTEGER).write(tmp_path / "t.ktr"))
    with pytest.raises(StepError):
        transformation.run(pa.table({"a": ["x"]}), profile=tmp_path / "run.json")
    lineage = Lineage.load(tmp_path / "run.json")
    assert (lineage.profile["status"], lineage.profile["errors"][0]["step"]) == ("failed", "Convert")
    lineage.write(tmp_path / "run.jsonl")
    end = json.loads((tmp_path / "run.jsonl").read_text().splitlines()[1])
    assert end["eventType"] == "FAIL"
    assert "step 'Convert'" in end["run"]["facets"]["errorMessage"]["message"]


def test_a_profile_that_cannot_be_written_stops_the_run_first(tmp_path):
    transformation = Transformation.load(chain(TO_INTEGER).write(tmp_path / "t.ktr"))
    with pytest.raises(KettleBridgeError, match="cannot be written"):
        transformation.run(pa.table({"a": ["x"]}), profile=tmp_path / "absent" / "run.json")


def grid(**values):
    line = {"item": list(values.values())}
    return step("DataGrid", fields=named(*values), data={"line": line})


def test_a_whole_job_has_a_run_for_each_file_with_the_names_that_it_really_used(tmp_path):
    variable = {"field": {"field_name": "name", "variable_name": "NAME", "variable_type": "ROOT_JOB"}}
    ktr(tmp_path / "set.ktr", grid(name="north"), step("SetVariable", fields=variable))
    ktr(tmp_path / "write.ktr", grid(a="x"), step("TextFileOutput", file={"name": f"{tmp_path}/${{NAME}}.txt"}))
    ktr(tmp_path / "fail.ktr", grid(a="x"), TO_INTEGER)
    ktr(tmp_path / "never.ktr", grid(a="x"))
    kjb(tmp_path / "inner.kjb", runs("write.ktr"))
    job = kjb(tmp_path / "j.kjb", runs("set.ktr"), runs("inner.kjb"), runs("fail.ktr"), runs("never.ktr"))
    with pytest.raises(KettleBridgeError):
        execute(job, engine="arrow", profile=tmp_path / "run.json")
    lineage = Lineage.load(tmp_path / "run.json")
    assert lineage.profile["status"] == "failed"
    lineage.write(tmp_path / "run.jsonl", run_events=True)
    events = [json.loads(line) for line in (tmp_path / "run.jsonl").read_text().splitlines()]
    assert [f"{each['eventType']} {each['job']['name']}" for each in events] == [
        *("START j.kjb", "START set.ktr", "COMPLETE set.ktr"),
        *("START inner.kjb", "START write.ktr", "COMPLETE write.ktr", "COMPLETE inner.kjb"),
        *("START fail.ktr", "FAIL fail.ktr", "FAIL j.kjb"),
    ]
    parent = events[5]["run"]["facets"]["parent"]
    assert (parent["run"]["runId"], parent["root"]["run"]["runId"]) == (
        events[3]["run"]["runId"],
        events[0]["run"]["runId"],
    )
    (written,) = events[5]["outputs"]
    assert (written["name"], written["outputFacets"]["outputStatistics"]["rowCount"]) == (f"{tmp_path}/north.txt", 1)


def test_a_profile_names_the_database_that_replaced_the_files_own(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as database:
        database.execute("create table out (a text)")
    path = ktr(tmp_path / "t.ktr", grid(a="x"), table())
    execute(path, connections={"db": f"sqlite:///{tmp_path}/other.db"}, engine="arrow", profile=tmp_path / "run.json")
    (resource,) = Lineage.load(tmp_path / "run.json").profile["resources"]
    assert resource["identity"] == f"sqlite://{tmp_path}/other.db/out"
