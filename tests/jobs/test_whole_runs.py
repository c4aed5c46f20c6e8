"""Refusing first, following a job into its files, repositories, and files that run on PDI inside a job."""

import json
import logging
import re
from importlib import metadata

import pytest

from kettle_bridge import KettleBridgeError, UnsupportedError, execute
from kettle_bridge.documents.job import load_job
from kettle_bridge.documents.settings import settings_for
from kettle_bridge.jobs import registry
from kettle_bridge.jobs.survey import survey_whole
from tests.engines.pdi.support import java_step
from tests.support.jobs import (
    call,
    check_job,
    ending,
    entry,
    giving_rows,
    in_turn,
    line_of,
    note,
    notes,
    set_variables,
    showing,
    table,
)
from tests.support.ktr import step
from tests.support.sinks import grid

ROWS = giving_rows(grid([["a"]], s="String"))
NEEDS_PDI = line_of(step("RowsFromResult"), java_step("putRow(data.outputRowMeta, row);"), step("RowsToResult"))


def written(folder, job, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content.xml() if hasattr(content, "xml") else content)
    return job.write(folder / "x.kjb")


def test_a_refusal_deep_in_a_job_comes_before_its_first_effect(tmp_path):
    executor = line_of(grid(), step("TransExecutor", filename="${Internal.Entry.Current.Directory}/${NAME}.ktr"))
    files = {"sub.kjb": in_turn(call("outer.ktr")), "outer.ktr": executor, "java.ktr": NEEDS_PDI}
    job = written(tmp_path, in_turn(note("ran"), set_variables(NAME="java"), call("sub.kjb")), files)
    with pytest.raises(UnsupportedError, match=r"java\.ktr: step 'Java'"):
        execute(job, variables={"DIR": tmp_path}, engine="arrow")
    assert not (tmp_path / "notes.txt").exists()


def test_a_survey_names_what_is_missing_and_trusts_what_a_run_will_set(tmp_path):
    setting = step(
        "SetVariable", fields=table({"field_name": "s", "variable_name": "LATE", "variable_type": "ROOT_JOB"})
    )
    reading = step(
        "CsvInput", filename="in.csv", separator=";", encoding="${LATE}", fields=table({"name": "s", "type": "String"})
    )
    encoded = showing("${LATE} ${NEVER}", source=reading)
    job = in_turn(call("gone.ktr"), call("set.ktr"), call("show.ktr"), call("${LATE}.ktr"), entry("PING"))
    document = load_job(written(tmp_path, job, {"set.ktr": line_of(grid(), setting), "show.ktr": encoded}))
    found = survey_whole(document, settings_for(document, variables={"DIR": "/data"}))
    assert [re.search("entry '(.*?)'", each)[1] for each in found.missing_files] == ["gone.ktr"]
    assert (list(found.unset_variables), found.problems) == (["NEVER"], [])
    assert [each.feature for each in found.refusals] == ["PING"], found.refusals
    assert "file /data/notes.txt" in [str(resource) for _, resource in found.resources]
    assert not found.whole


def stored(document, name, directory):
    named = re.sub(
        "<name>test</name>", f"<name>{name}</name><directory>{directory}</directory>", document.xml(), count=1
    )
    return named.partition("\n")[2]


def by_name(kind, name, directory):
    return entry(kind, name, specification_method="rep_name", directory=directory, **{f"{kind.lower()}name": name})


MAPPING = step(
    "SimpleMapping",
    specification_method="rep_name",
    trans_name="pass",
    directory_path="/lib",
    mappings={"input": {"mapping": {"main_path": True}}, "output": {"mapping": {"main_path": True}}},
)
REPOSITORY = {
    "etl/load.kjb": in_turn(
        note("${Internal.Entry.Current.Directory}"), by_name("TRANS", "show", "${Internal.Entry.Current.Directory}")
    ),
    "etl/show.ktr": line_of(grid([["a"]], s="String"), MAPPING, *showing("${Internal.Transformation.Name}").steps),
    "lib/pass.ktr": line_of(step("MappingInput"), step("MappingOutput")),
}
STORED = {path: stored(each, path[4:-4], "/" + path[:3]) for path, each in REPOSITORY.items()}


def test_repository_paths_in_a_folder_and_in_an_export(oracle):
    def within(kind, ending):
        return f"<{kind}s>{''.join(text for path, text in STORED.items() if path.endswith(ending))}</{kind}s>"

    export = f"<repository>{within('transformation', 'ktr')}{within('job', 'kjb')}</repository>"
    files = {"export.xml": export, **{f"repository/{path}": text for path, text in STORED.items()}}
    for name in ("repository", "export.xml"):

        def observe(folder):
            return {"notes.txt": (folder / "notes.txt").read_text()}

        job = in_turn(by_name("JOB", "load", "/etl"))
        assert notes(
            check_job(oracle, job, files, key=name, repository=oracle.folder / "job" / name, observe=observe)
        ) == ["/etl", "a|show"]


def test_a_repository_path_without_a_repository_says_what_to_pass(tmp_path):
    with pytest.raises(KettleBridgeError, match=r"/etl/load is in a repository.*--repository"):
        execute(in_turn(by_name("JOB", "load", "/etl")).write(tmp_path / "x.kjb"), engine="arrow")


def test_a_missing_driver_is_refused_before_the_first_entry(tmp_path, monkeypatch):
    monkeypatch.delenv("CLASSPATH", raising=False)
    h2 = {"name": "db", "type": "H2", "access": "Native", "database": "${DIR}/db"}
    job = in_turn(note("started"), entry("SQL", connection="db", sql="CREATE TABLE t (n INT)"), connections=[h2])
    with pytest.raises(UnsupportedError, match=r"entry 'SQL'.*needs its JDBC driver"):
        execute(job.write(tmp_path / "x.kjb"), engine="arrow", variables={"DIR": tmp_path})
    assert not (tmp_path / "notes.txt").exists()


@pytest.mark.pdi
def test_rows_files_and_variables_cross_to_and_from_pdi(tmp_path):
    setting = step(
        "SetVariable", fields=table({"field_name": "s", "variable_name": "A", "variable_type": "PARENT_JOB"})
    )
    files = {
        "rows.ktr": ROWS,
        "java.ktr": line_of(*NEEDS_PDI.steps, setting),
        "old.kjb": in_turn(
            entry("EVAL", script="new java.lang.StringBuffer(); previous_result.getLogText(); rows.length == 1"),
            set_variables("ROOT_JOB", B="${A}b"),
            when="success",
            name="old",
        ),
    }
    job = in_turn(
        entry("CREATE_FILE", filename="${DIR}/a b", add_filename_result=True),
        call("rows.ktr"),
        call("java.ktr"),
        call("old.kjb"),
        note("${A} ${B}"),
    )
    path = written(tmp_path, job, files)
    mixed = ending(path, "auto", variables={"DIR": tmp_path})
    (tmp_path / "notes.txt").unlink()
    assert mixed == ending(path, "pdi", variables={"DIR": tmp_path})
    assert notes(mixed) == ["a ab"]
    assert [run.engine for run in execute(path, variables={"DIR": tmp_path}).runs] == ["arrow", "arrow", "pdi", "pdi"]


def test_logging_tables_are_named_and_their_date_range_is_refused(tmp_path, caplog):
    log = "<info><log><trans-log-table><connection>db</connection><table>runs</table></trans-log-table></log>"
    (tmp_path / "a.ktr").write_text(ROWS.xml().replace("<info>", log))
    execute(tmp_path / "a.ktr", engine="arrow")
    assert "the logging table runs on connection 'db' is not written" in caplog.text
    dated = giving_rows(step("SystemInfo", fields=table({"name": "since", "type": "start date range"})))
    (tmp_path / "b.ktr").write_text(dated.xml().replace("<info>", log))
    with pytest.raises(UnsupportedError, match="start date range"):
        execute(tmp_path / "b.ktr", engine="arrow")


def test_an_entry_keeps_a_log_file_without_passwords(tmp_path, caplog):
    caplog.set_level(logging.ERROR)
    sub = in_turn(entry("SHELL", insertScript=True, script="echo using $DB_PASSWORD"))
    calling = call("sub.kjb", set_logfile=True, logfile="${DIR}/logs/sub", logext="log", create_parent_folder=True)
    result = execute(
        written(tmp_path, in_turn(calling), {"sub.kjb": sub}),
        variables={"DIR": tmp_path, "DB_PASSWORD": "hunter22"},
        engine="arrow",
    )
    assert "(stdout) using ***" in (tmp_path / "logs/sub.log").read_text()
    assert [file.type for file in result.result.files.values()] == ["LOG"]


def test_an_entry_type_plugs_in_through_an_entry_point(tmp_path, monkeypatch):
    class Point:
        name = "VENDOR_CHECK"

        def load(self):
            return registry.EntryType(self.name, "Check", lambda entry: entry.succeed(entry.text("word") == "yes"))

    monkeypatch.setattr(metadata, "entry_points", lambda group: [Point()] * (group == "kettle_bridge.entries"))
    assert execute(in_turn(entry("VENDOR_CHECK", word="yes")).write(tmp_path / "x.kjb"), engine="arrow").success


def test_a_profile_covers_every_file_of_a_failed_job(tmp_path):
    job = written(tmp_path, in_turn(call("rows.ktr"), entry("ABORT")), {"rows.ktr": ROWS})
    with pytest.raises(KettleBridgeError) as failure:
        execute(job, engine="arrow", profile=tmp_path / "run.json")
    assert failure.value.result.entries[1].steps["Grid"].written == 1
    profile = json.dumps(json.loads((tmp_path / "run.json").read_text()))
    assert all(run.run_id in profile for run in failure.value.result.runs)
