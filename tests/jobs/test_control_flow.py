"""Hops, loops and parallel branches, against Kitchen."""

import random

import pytest

from tests.support.jobs import (
    Kjb,
    call,
    check_job,
    entry,
    giving_rows,
    in_turn,
    note,
    notes,
    set_variables,
    start,
    table,
)
from tests.support.sinks import grid

FILES = {
    "rows.ktr": giving_rows(grid([["a"], ["b"]], s="String")),
    "good.kjb": in_turn(set_variables("PARENT_JOB", A="sub"), call("rows.ktr"), name="good"),
    "bad.kjb": in_turn(entry("ABORT"), name="bad"),
    "false.kjb": in_turn(entry("FILE_EXISTS", filename="${DIR}/gone"), name="false"),
}
KINDS = [
    entry("SPECIAL", dummy=True),
    entry("SUCCESS"),
    entry("WRITE_TO_LOG", logmessage="hello", loglevel="Basic"),
    entry("MSGBOX_INFO"),
    entry("DELAY", maximumTimeout=0, scaletime=0),
    entry("FILE_EXISTS", filename="${DIR}/gone"),
    entry("FOLDER_IS_EMPTY", foldername="${DIR}/gone"),
    entry("DELETE_FOLDERS", success_condition="success_if_no_errors", fields=table({"name": "${DIR}/gone"})),
    entry("EVAL", script="errors == 0 && rows.length < 3"),
    entry("EVAL", script="missing()"),
    call("rows.ktr"),
    call("gone.ktr"),
    call("good.kjb"),
    call("good.kjb", exec_per_row=True),
    call("bad.kjb"),
    call("false.kjb"),
]
# With parallel branches, what these leave would depend on timing.
IN_SEQUENCE = [entry("ABORT"), note("A=${A}"), set_variables(A="${A}+")]


def random_job(seed, parallel):
    """Hops lead only forwards. Only an entry without errors launches in parallel: Kitchen resets them in a race."""
    chance = random.Random(seed)
    kinds = KINDS if parallel else KINDS + IN_SEQUENCE
    entries = [
        start(parallel=parallel),
        *(chance.choice(kinds) | {"name": f"E{at}"} for at in range(chance.randint(2, 7))),
    ]
    hops = [("START", "E0")]
    for at, source in enumerate(entries[:-1]):
        if parallel and source["type"] in ("SUCCESS", "FILE_EXISTS"):
            source["parallel"] = True
        for target in chance.sample(entries[at + 1 :], min(chance.randint(1, 3), len(entries) - at - 1)):
            when = chance.choice(["always", "always", "success", "success", "failure", "never"])
            hops.append((source["name"], target["name"], when))
    return Kjb(entries, hops)


@pytest.mark.parametrize("parallel", [False, True])
def test_random_jobs_end_as_recorded(oracle, parallel):
    ended = [check_job(oracle, random_job(seed, parallel), FILES, ordered=not parallel) for seed in range(25)]
    assert {each["success"] for each in ended} == {True, False}


@pytest.mark.pdi
@pytest.mark.parametrize("parallel", [False, True])
def test_more_random_jobs_end_as_in_kitchen(oracle, parallel):
    for seed in range(100, 120):
        check_job(oracle, random_job(seed, parallel), FILES, ordered=not parallel, live=True)


COUNT = entry(
    "EVAL",
    "Count",
    script='var n = parseInt(parent_job.getVariable("N", "0")) + 1; parent_job.setVariable("N", n); n < 3',
)


def test_a_loop_goes_round_until_its_check_fails(oracle):
    entries = [start(), COUNT, set_variables(X="${X}x"), note("${N} ${X}"), entry("SUCCESS")]
    hops = [("START", "Count"), ("Count", "SET_VARIABLES", "success"), ("SET_VARIABLES", "Note"), ("Note", "Count")]
    ended = check_job(oracle, Kjb(entries, [*hops, ("Count", "SUCCESS", "failure")]), variables={"X": "0"})
    assert notes(ended) == ["1 0x", "2 x"]


def test_a_loop_may_be_longer_than_any_stack(tmp_path):
    from kettle_bridge import execute

    step = entry(
        "SIMPLE_EVAL",
        "Again",
        valuetype="variable",
        variablename="N",
        successcondition="different",
        comparevalue="x" * 1500,
    )
    entries = [start(), set_variables("ROOT_JOB", N="${N}x"), step, entry("SUCCESS")]
    hops = [
        ("START", "SET_VARIABLES"),
        ("SET_VARIABLES", "Again"),
        ("Again", "SET_VARIABLES", "success"),
        ("Again", "SUCCESS", "failure"),
    ]
    assert (
        len(execute(Kjb(entries, hops).write(tmp_path / "x.kjb"), variables={"N": ""}, engine="arrow").entries) == 3002
    )


def test_each_copy_of_an_entry_has_its_own_hops(oracle):
    entries = [start(), note("twice"), note("ignored") | {"nr": 1}, note("between", "Between"), note("end", "End")]
    hops = [("START", "Note"), ("note", "Between"), ("Between", ("Note", 1)), (("Note", 1), "End")]
    assert notes(check_job(oracle, Kjb(entries, hops))) == ["twice", "between", "twice", "end"]


def test_a_branch_can_wait_for_a_parallel_one(oracle):
    waiting = entry("WAIT_FOR_FILE", "Wait", filename="${DIR}/ready", maximum_timeout=20, check_cycle_time=1)
    entries = [start(parallel=True), waiting, note("seen"), entry("CREATE_FILE", filename="${DIR}/ready")]
    hops = [("START", "Wait"), ("Wait", "Note", "success"), ("START", "CREATE_FILE")]
    assert notes(check_job(oracle, Kjb(entries, hops), ordered=False)) == ["seen"]


def test_start_repeats_until_the_job_aborts(oracle):
    entries = [start(repeat=True), COUNT, note("${N}"), entry("ABORT")]
    hops = [("START", "Count"), ("Count", "Note", "success"), ("Count", "ABORT", "failure")]
    assert notes(check_job(oracle, Kjb(entries, hops))) == ["1", "2"]


def test_a_job_without_start_or_that_calls_itself_fails(oracle):
    assert not check_job(oracle, Kjb([entry("SUCCESS")], []))["success"]
    assert not check_job(oracle, in_turn(call("sub.kjb")), {"sub.kjb": in_turn(call("sub.kjb"), name="sub")})["success"]
