"""`kettle-bridge run X.kjb`."""

import pytest

from kettle_bridge.cli.main import main
from tests.engines.pdi.support import java_step
from tests.support.ktr import Ktr, _xml, step

pytestmark = pytest.mark.pdi


def entry(kind, name, **options):
    return {"name": name, "type": kind, **options, "draw": True, "nr": 0}


def hop(source, target, when):
    conditions = {"evaluation": when != "failure", "unconditional": when == "always"}
    return {"from": source, "to": target, "from_nr": 0, "to_nr": 0, "enabled": True, **conditions}


@pytest.fixture
def run_job(tmp_path, capsys):
    """Runs START, then a transformation that fails if the parameter MODE says so, then the given entries."""
    fails = 'if (getVariable("MODE").equals("fail")) throw new KettleException("told to fail");'
    one_row = step("RowGenerator", "One", limit=1)
    Ktr([one_row, java_step(fails)], [("One", "Java")]).write(tmp_path / "work.ktr")

    def run(entries, hops, *arguments):
        work = entry(
            "TRANS", "Work", specification_method="filename", filename="${Internal.Entry.Current.Directory}/work.ktr"
        )
        job = {
            "name": "test",
            "parameters": {"parameter": {"name": "MODE", "default_value": "pass"}},
            "entries": {"entry": [entry("SPECIAL", "START", start=True), work, *entries]},
            "hops": {"hop": [hop("START", "Work", "always"), *hops]},
        }
        (tmp_path / "test.kjb").write_text(_xml("job", job))
        status = main(["run", str(tmp_path / "test.kjb"), "--timezone", "UTC", *arguments])
        out, err = capsys.readouterr()
        return status, [line for line in out.splitlines() if line.startswith(("success", "failure"))], out + err

    return run


BRANCHES = (
    [entry("SUCCESS", "Good"), entry("ABORT", "Bad", message="giving up")],
    [hop("Work", "Good", "success"), hop("Work", "Bad", "failure")],
)


def test_success_follows_the_success_hop(run_job):
    assert run_job(*BRANCHES)[:2] == (0, ["success  START", "success  Work", "success  Good"])


def test_failure_follows_the_failure_hop_and_sets_the_exit_status(run_job):
    status, results, text = run_job(*BRANCHES, "-p", "MODE=fail")
    assert (status, results) == (1, ["success  START", "failure  Work", "failure  Bad"])
    assert "told to fail" in text


def test_an_unconditional_hop_is_followed_after_a_failure(run_job):
    status, results, _ = run_job([entry("SUCCESS", "Anyway")], [hop("Work", "Anyway", "always")], "-p", "MODE=fail")
    assert (status, results) == (0, ["success  START", "failure  Work", "success  Anyway"])


def test_a_failure_with_no_hop_fails_the_job(run_job):
    assert run_job([], [], "-p", "MODE=fail")[:2] == (1, ["success  START", "failure  Work"])


def test_a_missing_plugin_is_named_before_any_entry_runs(run_job):
    status, results, text = run_job([entry("VENDOR_ENTRY", "Odd")], [hop("Work", "Odd", "success")])
    assert (status, results) == (1, [])
    assert "entry 'Odd': your PDI has no plugin 'VENDOR_ENTRY'" in text


def test_an_unknown_parameter_is_an_error(run_job):
    status, _, text = run_job([], [], "-p", "MOOD=fail")
    assert status == 1
    assert "'MOOD'" in text
