"""Evaluations, Shell, HTTP and the database entries, against Kitchen."""

from itertools import product

import pytest

from kettle_bridge import UnsupportedError, execute
from tests.support.jobs import call, check_job, entry, giving_rows, in_turn, note, notes, table, verdicts
from tests.support.sinks import grid
from tests.support.web import web_server

ROWS = {"rows.ktr": giving_rows(grid([["a b", 7], ["$(touch x); 'c'", 8]], s="String", i="Integer"))}


def test_simple_evaluation(oracle):
    def evaluation(name, **options):
        return entry("SIMPLE_EVAL", valuetype="variable", variablename=name, **options)

    texts = "equal different contains notcontains startswith notstatwith endswith notendwith regexp inlist notinlist"
    orders = "equal different smaller smallequal greater greaterequal between inlist notinlist"
    entries = [
        *(
            evaluation(name, successcondition=condition, comparevalue=wanted)
            for condition, (name, wanted) in product(
                texts.split(), [("T", "abc"), ("${T}", "x, abc"), ("T", "a.*"), ("U", None)]
            )
        ),
        *(
            evaluation(
                name,
                fieldtype=kind,
                successnumbercondition=condition,
                comparevalue=wanted,
                minvalue=low,
                maxvalue=wanted,
                mask="yyyy-MM-dd",
            )
            for condition in orders.split()
            for kind, name, wanted, low in [
                ("number", "N", "5e0", "1"),
                ("number", "N", "6,5", "9"),
                ("datetime", "D", "2024-03-01", "2024-01-01"),
                ("number", "T", "1", "0"),
            ]
        ),
        *(
            evaluation(name, fieldtype="boolean", successbooleancondition=each)
            for name in "TYE"
            for each in ("true", "false")
        ),
        *(evaluation(name, successwhenvarset=True) for name in ("E", "%%U%%", None)),
        entry("SIMPLE_EVAL", valuetype="field", fieldname="i", comparevalue="7"),
        call("rows.ktr"),
        *(entry("SIMPLE_EVAL", valuetype="field", fieldname=name, comparevalue="7") for name in ("I", "s", "gone")),
    ]
    variables = {"T": "abc", "N": " 5", "D": "2024-02-30", "Y": "yes", "E": ""}
    assert set(verdicts(check_job(oracle, in_turn(*entries), ROWS, variables=variables))) == {True, False}


def test_javascript(oracle):
    scripts = [
        "true",
        "var x = 1",
        "if (nr > 0) { 'yes' } else { false }\nvar after = 0",
        "function f() { 0; return 1 } f(); // a comment",
        "parent_job.getVariable('E')",
        "parent_job.getVariable('U')",
        "parent_job.getVariable('T') == 'abc' && parent_job.getVariable('T') !== 'abc'",
        "parent_job.getVariable('T').equalsIgnoreCase('ABC') && previous_result.getRows().size() == 2",
        "parent_job.setVariable('A', rows[1].getInteger('i', 0) / 2 + rows[0].getString(0, '')); errors == 0",
        "parent_job.setVariable('B', 1.5); parent_job.setVariable('T', null); throw 'stop'",
        "rows[0].getString('gone', '')",
        "previous_result.setExitStatus(errors + 2); parent_job.getParentJob() == null",
        "parent_job.setVariable('C', parent_job.getJobname() + parent_job.getParameterValue('P') + exit_status); 1",
    ]
    job = in_turn(
        call("rows.ktr"),
        *(entry("EVAL", script=each) for each in scripts),
        note("${A} ${B} ${C} ${T}"),
        parameters={"P": "p"},
    )
    assert notes(check_job(oracle, job, ROWS, variables={"T": "abc", "E": ""}))[0].startswith("4a b 1.5")


def test_a_script_that_needs_pdi_is_refused_before_any_entry_runs(tmp_path):
    job = in_turn(note("ran", file=tmp_path / "notes.txt"), entry("EVAL", script="previous_result.getLogText()"))
    with pytest.raises(UnsupportedError, match=r"entry 'EVAL'.*getLogText"):
        execute(job.write(tmp_path / "x.kjb"), engine="arrow")
    assert not (tmp_path / "notes.txt").exists()


def test_shell_passes_text_as_text(oracle):
    def shell(**options):
        return entry("SHELL", filename="${DIR}/show.sh", work_directory="${DIR}", **options)

    files = ROWS | {"show.sh": 'printf "[%s]" "$T" "$@" >> notes.txt\r\necho >> notes.txt\r\n'}
    entries = [
        shell(argument0="${T}", argument1="two words"),
        call("rows.ktr"),
        shell(arg_from_previous=True),
        shell(arg_from_previous=True, exec_per_row=True),
        entry("SHELL", insertScript=True, script="#!/bin/sh\necho ${N} >> ${DIR}/notes.txt; exit 4"),
        entry("SHELL", filename="${DIR}/gone.sh"),
    ]
    ended = check_job(oracle, in_turn(*entries), files, variables={"T": "`touch y`", "N": "pasted"})
    assert set(ended["left"]) == {"notes.txt", "show.sh"}
    assert ended["numbers"]["exit"] == 4


def test_http(oracle):
    def fetch(path, name, **options):
        return entry("HTTP", url="${URL}" + path, targetfilename="${DIR}/" + name, **options)

    header = {"header": {"header_name": "X-Day", "header_value": "${DAY}"}}
    entries = [
        fetch("/dated", "a"),
        fetch("/dated/more", "a", file_appended=True, addfilenameresult=False),
        fetch("/status/404", "empty"),
        fetch("/dated?x=1", "posted", uploadfilename="${DIR}/up.txt", headers=header),
        entry("HTTP", url="file://${DIR}/up.txt", targetfilename="${DIR}/copy"),
    ]
    with web_server() as server:

        def observe(folder):
            sent = [[method, path, dict(headers).get("x-day"), body] for method, path, headers, body in server.requests]
            return {"sent": sent, **{name: (folder / name).read_text() for name in ("a", "posted", "copy")}}

        def set_up(_):
            server.requests.clear()
            return {"URL": server.url}

        files = {"up.txt": "é€", "empty": ""}
        ended = check_job(oracle, in_turn(*entries), files, set_up=set_up, observe=observe, variables={"DAY": "1"})
    assert verdicts(ended) == [True, True, False, True, True]


def test_database_entries(oracle, database):
    def on_db(kind, **options):
        return entry(kind, connection="db", **options)

    def counting(condition, **options):
        return on_db("EVAL_TABLE_CONTENT", success_condition=f"rows_count_{condition}", limit=2, **options)

    entries = [
        on_db("SQL", sql="INSERT INTO a VALUES (3, '${T};'); -- one\nINSERT INTO a VALUES (4, 'x')"),
        on_db(
            "SQL",
            sql="INSERT INTO a VALUES (5, '${T}'); INSERT INTO gone VALUES (1); DELETE FROM a",
            useVariableSubstitution="T",
        ),
        on_db("SQL", sql="BEGIN; DELETE FROM a; ROLLBACK; CREATE TABLE c (n INTEGER)"),
        on_db("SQL", sqlfromfile="T", sqlfilename="${DIR}/x.sql", sendOneStatement="T"),
        on_db("SQL", sqlfromfile="T", sqlfilename="${DIR}/gone.sql"),
        entry("SQL", connection="other", sql="SELECT 1"),
        *(on_db("TABLE_EXISTS", tablename=name) for name in ("c", "gone")),
        *(counting(condition, tablename="b") for condition in ("equal", "greater", "smaller_equal")),
        counting("equal", tablename="gone"),
        on_db("TRUNCATE_TABLES", fields=table({"name": "b"}, {"name": "gone"}, {"name": "a"})),
        entry(
            "CHECK_DB_CONNECTIONS", connections={"connection": {"name": "db", "waitfor": 1, "waittime": "millisecond"}}
        ),
        counting(
            "greater",
            is_custom_sql=True,
            custom_sql="SELECT * FROM a WHERE n > ${N} ORDER BY n",
            is_usevars=True,
            add_rows_result=True,
        ),
    ]
    tables = "CREATE TABLE a (n INTEGER, s VARCHAR(9)); CREATE TABLE b (n INTEGER); INSERT INTO b VALUES (1), (2)"
    ended = check_job(
        oracle,
        in_turn(*entries, connections=[database.connection()]),
        {"x.sql": "INSERT INTO c\r\nVALUES (6)"},
        set_up=lambda _: database.reset(tables),
        observe=lambda _: database.tables(),
        variables={"T": "t", "N": "2"},
    )
    assert len(ended["rows"]) == 3
