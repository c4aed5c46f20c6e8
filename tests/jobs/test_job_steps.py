"""The executors and the other steps that belong to jobs, against PDI."""

import pytest

from kettle_bridge import UnsupportedError, execute
from kettle_bridge.documents.transformation import load_transformation
from tests.support.jobs import (
    HERE,
    call,
    check_job,
    entry,
    giving_rows,
    in_turn,
    line_of,
    note,
    notes,
    showing,
    table,
    verdicts,
)
from tests.support.ktr import Ktr, step
from tests.support.sinks import grid, text_file
from tests.support.whole import check_whole

SOURCE = grid([["a", 1], ["a", 2], [None, 3], ["b", 4], ["c", 5]], s="String", i="Integer")
DECLARED = [
    {"name": "s", "type": "String", "length": -1, "precision": -1},
    {"name": "i", "type": "Integer", "length": -1, "precision": -1},
]


def executor(kind, file, inherits=True, **options):
    passed = [
        {"variable": "P", "field": "s"},
        {"variable": "Q", "field": "i"},
        {"variable": "R", "input": "fixed ${V}"},
    ]
    calling = step(
        kind,
        "Call",
        specification_method="filename",
        filename=f"{HERE}/{file}",
        parameters={"variablemapping": passed, "inherit_all_vars": inherits},
        execution_result_target_step="report",
        execution_result_field="ok",
        execution_errors_field="errors",
        result_rows_target_step="rows",
        result_rows_field=DECLARED,
        **options,
    )
    return Ktr(
        [SOURCE, calling, text_file("report"), text_file("rows")],
        [("Grid", "Call"), ("Call", "report"), ("Call", "rows")],
    )


@pytest.mark.parametrize(("kind", "file"), [("TransExecutor", "a/child.ktr"), ("JobExecutor", "a/child.kjb")])
def test_executors(oracle, kind, file):
    texts = [
        "${P}",
        "${Q}",
        "${R}",
        "${V}",
        "${Internal.Entry.Current.Directory}",
        "${Internal.Transformation.Filename.Name}",
    ]
    child = showing(*texts, padded=False, parameters={"P": "default"})
    child.steps += giving_rows(step("RowsFromResult")).steps
    child.hops += [("RowsFromResult", "RowsToResult")]
    files = {
        "a/child.ktr": child,
        "a/rows.ktr": giving_rows(step("RowsFromResult")),
        "a/child.kjb": in_turn(note("|".join(texts[:5])), call("rows.ktr"), parameters={"P": "default"}, name="child"),
    }
    for options in ({"group_size": 1}, {"group_size": 2, "inherits": False}, {"group_size": 0}, {"group_field": "s"}):
        job = in_turn(call("main.ktr"), parameters={"V": "v"})
        assert notes(check_job(oracle, job, files | {"main.ktr": executor(kind, file, **options)}))


def test_a_failing_child_is_only_reported(oracle):
    files = {
        "child.kjb": in_turn(entry("ABORT"), name="child"),
        "child.ktr": line_of(SOURCE, step("Abort", abort_option="ABORT_WITH_ERROR")),
    }
    for kind, file in (("TransExecutor", "child.ktr"), ("JobExecutor", "child.kjb")):
        assert ";1" in check_whole(oracle, executor(kind, file, group_size=0), files)["left"]["report"]


def test_an_executor_after_a_write_that_its_child_needs_is_refused(tmp_path):
    reading = step("CsvInput", filename="${DIR}/shared", separator=";", fields=table({"name": "s", "type": "String"}))
    giving_rows(reading).write(tmp_path / "child.ktr")
    ktr = line_of(SOURCE, text_file("shared"), step("TransExecutor", filename=f"{HERE}/child.ktr", group_size=0))
    with pytest.raises(UnsupportedError, match="would not see what step 'shared' writes"):
        execute(ktr.write(tmp_path / "x.ktr"), variables={"DIR": tmp_path}, engine="arrow")


def test_execute_a_process(oracle):
    fields = {"processfield": "c", "resultfieldname": "out", "errorfieldname": "err", "exitvaluefieldname": "status"}
    rows = [
        ["echo $HOME  `id`; 'a b'", "x"],
        ["printf", "\n\na\n\nb\r\n"],
        ["no-such-program", "x"],
        ["false", None],
        ["echo", "$(id) *"],
    ]
    for options in ({}, {"argumentsInFields": True, "argumentFields": {"argumentField": {"argumentFieldName": "a"}}}):
        running = step("ExecProcess", **fields, outputlinedelimiter="|", **options)
        shown = text_file("out", fields=[{"name": each} for each in ("out", "status")])
        assert check_whole(oracle, line_of(grid(rows, c="String", a="String"), running, shown))["left"]["out"]
    failing = step("ExecProcess", **fields, failwhennotsuccess=True)
    assert check_whole(oracle, line_of(grid([["false"]], c="String"), failing)) == {"fails_in": "ExecProcess"}


def test_metrics_and_delay(oracle):
    counts = {f"steplines{each}field": each for each in ("input", "output", "read", "updated", "writtent", "errors")}
    for name in ("Grid", "first"):
        watched = {"step": [{"name": name, "copyNr": 0, "stepRequired": "Y"}, {"name": "gone", "stepRequired": "N"}]}
        metrics = step("StepsMetrics", steps=watched, stepnamefield="step", stepidfield="type", **counts)
        steps = [
            SOURCE,
            step("Delay", timeout=1, scaletime="milliseconds"),
            text_file("first"),
            step("Dummy"),
            metrics,
            text_file("metrics"),
        ]
        hops = [("Grid", "Delay"), ("Delay", "first"), ("Grid", "Dummy"), ("StepsMetrics", "metrics")]
        assert name in check_whole(oracle, Ktr(steps, hops))["left"]["metrics"]


def test_counts_of_lines_come_from_the_steps_that_the_logging_settings_name(oracle):
    fields = "".join(f"<field><id>LINES_{each}</id><subject>out</subject></field>" for each in ("READ", "OUTPUT"))
    ktr = (
        line_of(SOURCE, text_file("out"))
        .xml()
        .replace("<info>", f"<info><log><trans-log-table>{fields}</trans-log-table></log>")
    )
    job = in_turn(call("x.ktr"), entry("EVAL", script="lines_read == 5 && lines_output == 6"))
    assert verdicts(check_job(oracle, job, {"x.ktr": ktr})) == [True, True]


def test_metadata_injection(oracle):
    reading = step(
        "CsvInput",
        "Read",
        separator=";",
        enclosure='"',
        header=True,
        buffer_size=5000,
        fields=table({"name": "old", "type": "String"}),
    )
    template = line_of(
        reading,
        step("SelectValues", "Select", fields=table()),
        step("SortRows", "Sort", directory="${DIR}", sort_size=1000),
        text_file("out"),
    )
    layout = grid(
        [["n", "Integer", "#", "number", "N"], ["s", "String", None, "text", "Y"]],
        "Layout",
        **dict.fromkeys(["name", "type", "format", "rename", "up"], "String"),
    )
    file = step("GetVariable", "File", fields=table({"name": "file", "variable": "${DIR}/in.csv", "type": "String"}))
    mappings = [
        ("Read", "FILENAME", "File", "file"),
        *(("Read", f"FIELD_{each.upper()}", "Layout", each) for each in ("name", "type", "format")),
        ("Select", "FIELD_NAME", "Layout", "name"),
        ("Select", "FIELD_RENAME", "Layout", "rename"),
        ("Sort", "NAME", "Layout", "rename"),
        ("Sort", "SORT_ASCENDING", "Layout", "up"),
        ("out", "SEPARATOR", None, "|"),
        ("out", "OUTPUT_FIELDNAME", "Layout", "rename"),
    ]
    tags = ("target_step_name", "target_attribute_key", "source_step", "source_field")
    listed = [dict(zip(tags, each, strict=True), target_detail=each[2] == "Layout") for each in mappings]
    injecting = step(
        "MetaInject", specification_method="filename", filename=f"{HERE}/template.ktr", mappings={"mapping": listed}
    )
    ktr = Ktr([layout, file, injecting], [("Layout", "MetaInject"), ("File", "MetaInject")])
    left = check_whole(oracle, ktr, {"template.ktr": template, "in.csv": "n;s\n1;a\n20;b\n"})["left"]
    assert left["out"].split() == ["number|text", "20|b", "1|a"]


def injecting_into(file, **options):
    injecting = step("MetaInject", specification_method="filename", filename=f"{HERE}/{file}", **options)
    return line_of(SOURCE, injecting, parameters={"OWN": "own"})


DEFAULTED = showing("${P}", "${R}", "${V}", "${OWN}", parameters=dict.fromkeys(["P", "R", "V", "OWN"], "default"))


@pytest.mark.parametrize("caller", ["entry", "executor", "injection"])
def test_a_template_gets_the_parameters_that_were_passed_to_its_caller(oracle, caller):
    files = {"executor.ktr": executor("TransExecutor", "entry.ktr", group_size=1), "template.ktr": DEFAULTED}
    files |= {"entry.ktr": injecting_into("template.ktr"), "injection.ktr": injecting_into("entry.ktr")}
    job = in_turn(call(f"{caller}.ktr", passes=[("P", None, "p"), ("R", None, None)]), parameters={"V": "v"})
    seen = [text.strip() for text in notes(check_job(oracle, job, files))[0].split("|")]
    assert seen == [*(("a", "fixed v") if caller == "executor" else ("p", "")), "default", "own"]


@pytest.mark.pdi
def test_passed_parameters_reach_a_template_that_runs_on_pdi(tmp_path):
    DEFAULTED.write(tmp_path / "template.ktr")
    mapping = {"target_step_name": "GetVariable", "target_attribute_key": "UNKNOWN", "source_field": "x"}
    injecting_into("template.ktr", mappings={"mapping": [mapping]}).write(tmp_path / "main.ktr")
    (tmp_path / "main.kjb").write_text(in_turn(call("main.ktr", passes=[("P", None, "p")])).xml())
    ran = execute(tmp_path / "main.kjb", variables={"DIR": str(tmp_path)})
    assert [each.engine for each in ran.runs][-1] == "pdi"
    assert (tmp_path / "notes.txt").read_text().replace(" ", "") == "p|default|default|own\n"


def test_a_saved_template_has_the_name_of_its_file_and_the_callers_parameters(oracle):
    def saved(folder):
        document = load_transformation(folder / "filled.ktr")
        return {"name": document.name, **document.parameters}

    ktr = injecting_into("template.ktr", target_file="${DIR}/filled.ktr", no_execution=True)
    left = check_whole(oracle, ktr, {"template.ktr": DEFAULTED}, observe=saved)["left"]
    assert (left["name"], left["OWN"], left["P"]) == ("filled", "own", "default")
