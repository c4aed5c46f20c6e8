"""Write to Log and Abort."""

import logging

import pytest

from kettle_bridge import StepError, UnsupportedError
from tests.steps.row_samples import awkward, is_one_to_one_by_row, run_on_arrow, with_lines
from tests.support.samples import FAILS


def test_logging_changes_no_row(oracle):
    oracle.check(with_lines("WriteToLog", loglevel="log_level_error", limitRows=True), awkward("s d y", 8))


def test_logging_an_unknown_field_fails(oracle):
    assert oracle.check(with_lines("WriteToLog", {"name": "other"}), {"s": ["a"]}) == FAILS


def test_the_log_has_the_first_rows_and_no_secrets(tmp_path, caplog, capsys):
    ktr = with_lines("WriteToLog", logmessage="key ${TOKEN}", displayHeader=True, limitRows=True, limitRowsNumber=2)
    data = {"n": [1.5, None, 3.0], "password": ["a", "b", "c"], "note": ["has s3cret", "x", "y"]}
    with caplog.at_level(logging.INFO, "kettle_bridge.rows"):
        assert run_on_arrow(ktr, tmp_path, data, variables={"TOKEN": "s3cret"}).to_pydict() == data
    assert caplog.messages == [
        "test.ktr: step 'X', row 1:\nkey ***\nn = 1.5\npassword = ***\nnote = has ***",
        "test.ktr: step 'X', row 2:\nkey ***\nn = null\npassword = ***\nnote = x",
    ]
    assert not capsys.readouterr().out


@pytest.mark.parametrize(("level", "records"), [("error", 1), ("basic", 1), ("detailed", 0), ("nothing", 0)])
def test_levels(tmp_path, caplog, level, records):
    with caplog.at_level(logging.INFO, "kettle_bridge.rows"):
        run_on_arrow(with_lines("WriteToLog", loglevel=f"log_level_{level}"), tmp_path, {"s": ["a"]})
    assert len(caplog.records) == records


@pytest.mark.parametrize(("threshold", "rows"), [(0, 0), (0, 1), (None, 1), (2, 2), (2, 3)])
def test_abort_fails_past_its_threshold(oracle, threshold, rows):
    outcome = oracle.check(with_lines("Abort", row_threshold=threshold, always_log_rows=True), awkward("k", rows))
    assert (outcome == FAILS) == (rows > (threshold or 0))


@pytest.mark.parametrize("ktr", [with_lines("WriteToLog", limitRows=True), with_lines("Abort", row_threshold=0)])
def test_neither_needs_the_rows_together(tmp_path, caplog, ktr):
    with caplog.at_level(logging.INFO, "kettle_bridge.rows"):
        assert is_one_to_one_by_row(ktr, tmp_path, {"k": [1]})


def test_abort_gives_its_message(tmp_path):
    with pytest.raises(StepError, match=r"step 'X'.*no more"):
        run_on_arrow(with_lines("Abort", message="no ${P}"), tmp_path, {"k": [1]}, variables={"P": "more"})


@pytest.mark.parametrize("options", [{"abort_option": "SAFE_STOP"}, {"abort_with_error": False}])
def test_stopping_without_an_error_is_refused_when_it_happens(tmp_path, options):
    ktr = with_lines("Abort", row_threshold=1, **options)
    assert run_on_arrow(ktr, tmp_path, {"k": [1]}).num_rows == 1
    with pytest.raises(UnsupportedError, match="arbitrary part"):
        run_on_arrow(ktr, tmp_path, {"k": [1, 2]})
