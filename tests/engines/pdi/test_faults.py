"""Whatever goes wrong on PDI, the run ends with the right rows or a clear error."""

import itertools
import os
import signal

import pyarrow as pa
import pytest

from kettle_bridge import KettleBridgeError, StepError, UnsupportedError
from tests.engines.pdi.support import (
    NUMBERS,
    PUT,
    ends_soon,
    java_step,
    load,
    mapping_step,
    sub_transformation,
    text_step,
)
from tests.support.ktr import Ktr, chain, injector, step, with_error_hop

pytestmark = pytest.mark.pdi

MANY = pa.table({"n": range(60_000)})
FAILS = java_step(f'if (seen == 7L) throw new KettleException("seven is bad"); {PUT}')
STOPS_EARLY = java_step(f"if (seen > 3L) {{ setOutputDone(); return false; }} {PUT}")
STEP_THREADS = """
int running = 0;
Object[] threads = Thread.getAllStackTraces().keySet().toArray();
for (int i = 0; i < threads.length; i++) {
  Thread thread = (Thread) threads[i];
  if (!thread.getName().endsWith(" - Busy")) continue;
  try { thread.join(5000L); } catch (InterruptedException cutShort) {}  // It outlives its step by a moment.
  if (thread.isAlive()) running++;
}
"""


def endless(taken=None):
    for count in itertools.count():
        if taken is not None:
            taken.append(count)
        yield pa.record_batch({"n": range(5000)})


def test_a_failing_step_is_named_with_pdis_message_and_no_stack(tmp_path):
    with pytest.raises(StepError, match=r"(?s)test\.ktr: step 'Java': .*seven is bad") as caught:
        list(load(chain(step("Dummy", "Before"), FAILS), tmp_path).run_batches(endless()))
    assert caught.value.step == "Java"
    assert ".java:" not in str(caught.value)


def test_a_failure_in_a_sub_transformation_names_both_steps(tmp_path):
    sub_transformation(FAILS).write(tmp_path / "sub.ktr")
    with pytest.raises(StepError, match=r"(?s)step 'Sub': .*Java.*seven is bad"):
        load(chain(mapping_step("${Internal.Entry.Current.Directory}/sub.ktr")), tmp_path).run(MANY)


@pytest.mark.parametrize(
    ("broken", "words"),
    [
        (java_step("this is not Java"), "Line"),
        (step("SelectValues", "Java", fields={"field": {"name": "absent"}}), "absent"),
        (step("TextFileOutput", "Java", file={"name": None}), "ile"),
        (step("Calculator", "Java", calculation={"field_name": "x", "calc_type": "ADD", "value_type": "Integer"}), ""),
        (step("SwitchCase", "Java", fieldname=None), "field"),
        (mapping_step("${Internal.Entry.Current.Directory}/absent.ktr", "Java"), "absent.ktr"),
    ],
)
def test_a_step_that_cannot_start_is_named(tmp_path, broken, words):
    with pytest.raises(StepError, match=f"(?s)step 'Java': .*{words}"):
        load(chain(broken), tmp_path).run(NUMBERS)


@pytest.mark.parametrize("option", ["ABORT", "ABORT_WITH_ERROR", "SAFE_STOP"])
def test_an_abort_is_never_success(tmp_path, option):
    abort = step("Abort", row_threshold=3, message="too many", abort_option=option)
    with pytest.raises(StepError, match=r"(?s)step 'Abort': .*too many"):
        load(chain(abort), tmp_path).run(MANY)


def test_a_stop_without_an_error_inside_a_sub_transformation_does_not_hang(tmp_path):
    sub_transformation(java_step("stopAll();")).write(tmp_path / "sub.ktr")
    with pytest.raises(StepError, match="step 'Sub': it stopped"):
        load(chain(mapping_step("${Internal.Entry.Current.Directory}/sub.ktr")), tmp_path).run(MANY)


def test_a_missing_plugin_is_named_before_rows_flow(tmp_path):
    sub_transformation(step("InnerPlugin")).write(tmp_path / "sub.ktr")
    ktr = chain(step("OuterPlugin"), mapping_step("${Internal.Entry.Current.Directory}/sub.ktr"))
    with pytest.raises(UnsupportedError, match=r"(?s)no plugin 'OuterPlugin'.*sub\.ktr.*no plugin 'InnerPlugin'"):
        load(ktr, tmp_path).output_schema(NUMBERS.schema)


def test_a_value_of_the_wrong_class_is_an_error_not_a_rejected_row(tmp_path):
    ktr = with_error_hop(chain(java_step(f'row[0] = "text"; {PUT}')), "Java")
    with pytest.raises(StepError, match=r"Field 'n' is declared as Integer but holds the java\.lang\.String 'text'"):
        load(ktr, tmp_path, output_step="Java").run(NUMBERS)


def test_passwords_stay_out_of_errors(tmp_path):
    ktr = chain(java_step('if (seen > 0L) throw new KettleException("login " + getVariable("DB_PASSWORD"));'))
    with pytest.raises(StepError, match=r"login \*\*\*"):
        load(ktr, tmp_path, variables={"DB_PASSWORD": "hunter2"}).run(NUMBERS)


def test_zero_rows_give_the_fields_and_no_rows(tmp_path):
    result = load(chain(text_step('"x"')), tmp_path).run(NUMBERS.slice(0, 0))
    assert (result.column_names, result.num_rows) == (["n", "text"], 0)


def test_a_step_that_holds_all_rows_back(tmp_path):
    sort = step("SortRows", sort_size=100_000, fields={"field": {"name": "n", "ascending": False}})
    assert load(chain(sort), tmp_path).run(MANY)["n"].to_pylist() == list(range(60_000))[::-1]


@pytest.mark.parametrize("steps", [[], [step("Dummy", "Before")]])
def test_a_step_that_stops_reading_early_ends_even_endless_input(tmp_path, steps):
    batches = load(chain(*steps, STOPS_EARLY), tmp_path).run_batches(endless())
    assert pa.Table.from_batches(batches)["n"].to_pylist() == [0, 1, 2]


def test_a_step_that_stops_early_takes_no_rows_from_another_branch(tmp_path):
    steps = [{**injector(), "distribute": False}, STOPS_EARLY, step("Dummy", "All")]
    ktr = Ktr(steps, [("INPUT", "Java"), ("INPUT", "All")])
    results = load(ktr, tmp_path, output_step=["Java", "All"]).run(MANY)
    assert (results["Java"].num_rows, results["All"]) == (3, MANY)


def test_a_step_that_stops_early_inside_a_sub_transformation(tmp_path):
    sub_transformation(STOPS_EARLY).write(tmp_path / "sub.ktr")
    ktr = chain(mapping_step("${Internal.Entry.Current.Directory}/sub.ktr"))
    assert load(ktr, tmp_path).run(MANY)["n"].to_pylist() == [0, 1, 2]


def test_one_row_in_and_a_million_out_come_in_small_batches(tmp_path):
    many = java_step("for (long i = 0L; i < 1000000L; i++) putRow(data.outputRowMeta, new Object[] {Long.valueOf(i)});")
    batches = list(load(chain(many), tmp_path, output_step="Java").run_batches(NUMBERS.slice(0, 1).to_batches()))
    assert max(map(len, batches)) <= 8192
    assert pa.Table.from_batches(batches) == pa.table({"n": range(1_000_000)})


def test_a_consumer_that_stops_early_holds_the_input_back_and_ends_the_steps(tmp_path):
    taken = []
    batches = load(chain(java_step(PUT, "Busy")), tmp_path).run_batches(endless(taken))
    next(batches)
    batches.close()
    assert len(taken) < 20
    counting = java_step(f"{STEP_THREADS} row[0] = Long.valueOf((long) running); {PUT}")
    assert load(chain(counting), tmp_path).run(NUMBERS)["n"][-1].as_py() == 0


def test_an_error_in_the_hosts_rows_comes_back_as_it_is(tmp_path):
    def broken():
        yield from MANY.to_batches()
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        list(load(chain(), tmp_path).run_batches(broken()))


def test_a_killed_jvm_is_a_clear_error_and_the_next_run_starts_another(tmp_path):
    process = "java.lang.management.ManagementFactory.getRuntimeMXBean().getName()"
    transformation = load(chain(text_step(process)), tmp_path)
    batches = transformation.run_batches(endless())
    pid = int(next(batches)["text"][0].as_py().split("@")[0])
    os.kill(pid, signal.SIGKILL)
    with pytest.raises(KettleBridgeError, match=r"JVM ended unexpectedly \(killed by signal 9\)"):
        list(batches)
    assert ends_soon(pid)
    assert transformation.run(NUMBERS).num_rows == 10
