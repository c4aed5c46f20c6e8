"""Parameters, variables, arguments and result rows between entries, against Kitchen."""

import pytest

from tests.support.jobs import (
    call,
    check_job,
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

ROWS = giving_rows(grid([["a", 1], [None, 2], ["c d", None]], s="String", i="Integer"))
SHOWN = ("${P}", "${Q}", "${V}", "${U}")
DECLARED = {"P": "p default", "Q": "q default", "V": "v default"}
PASSES = [
    (),
    [("P", None, "given ${V}"), ("U", None, "undeclared")],
    [("P", None, None), ("V", None, None), ("U", None, None)],
    [("P", "s", None), ("Q", "i", None), ("U", "s", None)],
    [("P", "s", "both"), ("V", "s", None)],
    [("P", "gone", None)],
]


@pytest.mark.parametrize("child", ["child.ktr", "child.kjb"])
def test_parameters(oracle, child):
    files = {
        "rows.ktr": ROWS,
        "child.ktr": showing(*SHOWN, "${W}", parameters=DECLARED),
        "child.kjb": in_turn(
            note("|".join(SHOWN) + "|${W}"), set_variables(W="${W}+"), parameters=DECLARED, name="child"
        ),
    }
    for passes in PASSES:
        calls = [
            call(child, passes=passes, pass_all=pass_all, exec_per_row=per_row, params_from_previous=previous)
            for pass_all, per_row, previous in [
                (True, False, False),
                (False, False, False),
                (True, True, True),
                (False, True, False),
            ]
        ]
        entries = [each for one in calls for each in (call("rows.ktr"), one, note("after ${P} ${U} ${W}"))]
        job = in_turn(set_variables(V="v", W="w"), *entries, parameters={"P": "job's", "Q": "job's default"})
        assert notes(check_job(oracle, job, files, parameters={"P": "passed"}))


def setting(scope, rows=(["set", 5],)):
    lines = [
        {"field_name": f, "variable_name": f.upper(), "variable_type": scope, "default_value": "none"} for f in "si"
    ]
    return line_of(
        grid(rows, s="String", i="Integer"), step("SetVariable", fields=table(*lines), use_formatting=scope != "JVM")
    )


def scripted(level):
    script = {"jsScript_type": 0, "jsScript_name": "s", "jsScript_script": f'setVariable("S", s, "{level}")'}
    return line_of(
        grid([["first"], ["last"]], s="String"),
        step("ScriptValueMod", compatible=False, jsScripts={"jsScript": script}),
    )


def test_each_scope_reaches_as_far_as_in_kitchen(oracle):
    setters = [
        *((call("set.ktr"), setting(scope)) for scope in ("JVM", "PARENT_JOB", "GP_JOB", "ROOT_JOB")),
        *((call("set.ktr"), setting("ROOT_JOB", rows)) for rows in ([], [["a", 1], ["b", 2]], [[None, None]])),
        *((call("set.ktr"), scripted(level)) for level in "pgrs"),
        *((set_variables(scope, S="set", I=None), ROWS) for scope in ("JVM", "CURRENT_JOB", "PARENT_JOB", "ROOT_JOB")),
    ]
    seen = set()
    for setter, ktr in setters:
        files = {
            "set.ktr": ktr,
            "show.ktr": showing("${S}"),
            "inner.kjb": in_turn(setter, note("inner ${S} ${I}"), name="inner"),
            "middle.kjb": in_turn(call("inner.kjb"), note("middle ${S}"), name="middle"),
        }
        job = in_turn(call("middle.kjb"), note("root ${S}"), call("show.ktr", pass_all=False), setter)
        seen.add(tuple(notes(check_job(oracle, job, files))))
    assert len(seen) > 8


def test_variables_that_name_each_other_end_the_job(oracle):
    job = in_turn(note("before"), note("${P}"), note("not reached"), parameters={"P": "${Q}p", "Q": "${P}q"})
    assert notes(check_job(oracle, job)) == ["before"]


def test_variables_from_a_properties_file(oracle):
    lines = table({"variable_name": "A", "variable_value": "${B}!", "variable_type": "JVM"})
    files = {"x.properties": "A=é\\u00e9\nB = ${DIR}/b\n# C=c\nC:${B}\r\n"}
    entries = [
        each
        for name, replaces in (("x", False), ("x", True), ("gone", True))
        for each in (
            entry("SET_VARIABLES", filename=f"${{DIR}}/{name}.properties", replacevars=replaces, fields=lines),
            note("${A} ${B} ${C}"),
        )
    ]
    assert len(notes(check_job(oracle, in_turn(*entries), files))) == 3


def test_internal_variables(oracle):
    own = [
        "Entry.Current.Directory",
        "Job.Name",
        "Job.Filename.Name",
        "Job.Filename.Directory",
        "Job.Repository.Directory",
    ]
    more = ["Transformation.Name", "Transformation.Filename.Directory", "Transformation.Repository.Directory"]
    texts = [f"${{Internal.{name}}}" for name in own + more]
    files = {
        "a/b/show.ktr": showing(*texts, padded=False),
        "a/sub.kjb": in_turn(note("|".join(texts)), call("b/show.ktr"), call("b/show.ktr", pass_all=False), name="sub"),
    }
    assert len(notes(check_job(oracle, in_turn(call("a/sub.kjb"), note("|".join(texts))), files))) == 4


@pytest.mark.parametrize("child", ["child.ktr", "child.kjb"])
def test_result_rows_and_arguments(oracle, child):
    arguments = table(*({"name": f"a{at}", "type": f"command line argument {at}"} for at in (1, 2)))
    ktr = showing("-", source=step("RowsFromResult"))
    files = {
        "rows.ktr": ROWS,
        "none.ktr": giving_rows(grid([], s="String")),
        "child.ktr": ktr,
        "arguments.ktr": showing("-", source=step("SystemInfo", fields=arguments)),
        "child.kjb": in_turn(call("child.ktr"), call("arguments.ktr"), name="child"),
    }
    options = [
        {},
        {"exec_per_row": True},
        {"exec_per_row": True, "arg_from_previous": True},
        {"arg_from_previous": True},
        {"clear_rows": True, "argument0": "${DIR}", "argument1": "two"},
    ]
    for each in options:
        job = in_turn(call("rows.ktr"), call("arguments.ktr", **each), call("rows.ktr"), call(child, **each))
        check_job(oracle, job, files, arguments=["top"])
    job = in_turn(call("rows.ktr"), call("none.ktr"), call(child, exec_per_row=True), call(child))
    assert check_job(oracle, job, files, arguments=["top"])["rows"] == []


def test_result_files_and_the_previous_result(oracle):
    facts = ["result", "exist status", "entry nr", "nr errors", "nr files", "nr lines deleted"]
    info = step("SystemInfo", fields=table(*({"name": each, "type": f"previous result {each}"} for each in facts)))
    naming = step("GetVariable", fields=table({"name": "f", "variable": "${DIR}/a b%25.txt", "type": "String"}))
    listing = showing("-", source=step("FilesFromResult"))
    listing.steps[-1]["fields"] = table(
        *({"name": each} for each in "type filename path parentorigin origin comment".split())
    )
    files = {
        "add.ktr": line_of(naming, step("FilesToResult", filename_field="f", file_type="ERRORLINE")),
        "list.ktr": listing,
        "info.ktr": showing("-", source=info),
    }
    shell = entry("SHELL", insertScript=True, script="exit 3")
    job = in_turn(call("add.ktr"), call("list.ktr"), shell, call("info.ktr"), call("list.ktr", clear_files=True))
    assert len(notes(check_job(oracle, job, files))) == 2
