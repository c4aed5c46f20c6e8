import pytest

from kettle_bridge import StepError, execute
from tests.support.ktr import Ktr, step
from tests.support.sinks import check_written, grid, text_file


def appending(name):
    return text_file(name, header=False, file={"name": "${DIR}/log", "append": True})


def waiting_for(*names, name="Wait"):
    return step("BlockUntilStepsFinish", name, steps={"step": [{"name": each, "CopyNr": 0} for each in names]})


def test_steps_write_in_the_order_in_which_they_wait(oracle):
    steps = [grid([[word]], word, s="String") for word in ("third", "second", "first")]
    steps += [waiting_for("B", name="W3"), waiting_for("A", name="W2"), *map(appending, "CBA")]
    hops = [("third", "W3"), ("W3", "C"), ("second", "W2"), ("W2", "B"), ("first", "A")]
    assert check_written(oracle, Ktr(steps, hops)) == {"log": "first\nsecond\nthird\n"}


def test_a_blocking_step_lets_all_rows_be_written_first(tmp_path):
    count = step("Sequence", valuename="n", use_counter=True, start_at=1, increment_by=1, max_value=10**9)
    steps = [step("RowGenerator", limit=70_000), count, appending("A"), step("BlockingStep", pass_all_rows=True)]
    hops = [("RowGenerator", "Sequence"), ("Sequence", "A"), ("A", "BlockingStep"), ("BlockingStep", "B")]
    execute(Ktr([*steps, appending("B")], hops).write(tmp_path / "x.ktr"), variables={"DIR": tmp_path})
    assert list(map(int, (tmp_path / "log").read_text().split())) == [*range(1, 70_001)] * 2


def test_a_wait_that_would_never_end_is_an_error(tmp_path):
    steps = [grid(), waiting_for("A"), step("Dummy"), appending("A")]
    path = Ktr(steps, [("Grid", "Wait"), ("Wait", "Dummy"), ("Dummy", "A")]).write(tmp_path / "x.ktr")
    with pytest.raises(StepError, match="waits for step 'A', which cannot finish before it"):
        execute(path, variables={"DIR": tmp_path}, engine="arrow")
