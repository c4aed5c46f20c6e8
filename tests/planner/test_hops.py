import pickle

import pyarrow as pa
import pytest

from kettle_bridge import KettleBridgeError, Transformation, UnsupportedError
from kettle_bridge.runtime.engine_choice import prepare
from tests.support.ktr import Ktr, chain, injector, step, with_error_hop
from tests.support.spanning import sort_by
from tests.support.steps import constant, filter_above, select, to_integer

NUMBERS = {"n": list(range(20))}
OUTPUT = step("Dummy", "OUTPUT")


def diamond(first, left=None, right=None):
    steps = [injector(), first, left or constant("A", side="a"), right or constant("B", side="b"), OUTPUT]
    fork = first["name"]
    return Ktr(steps, [("INPUT", fork), (fork, "A"), (fork, "B"), ("A", "OUTPUT"), ("B", "OUTPUT")])


@pytest.mark.parametrize("distribute", [True, False], ids=["round robin", "copy"])
@pytest.mark.parametrize("copies", [1, 3])
def test_distribution(oracle, distribute, copies):
    ktr = diamond(step("Dummy", distribute=distribute), constant("A", side="a") | {"copies": copies})
    oracle.check(ktr, NUMBERS, ordered=False)


def test_a_disabled_hop_takes_no_turn(oracle):
    ktr = diamond(step("Dummy"))
    ktr.hops[1:4] = [("Dummy", "A", False), ("Dummy", "B"), ("A", "OUTPUT", False)]
    oracle.check(ktr, NUMBERS)


def test_steps_behind_a_disabled_hop_add_no_rows(oracle):
    steps = [injector(), select("gone"), step("Dummy"), OUTPUT]
    hops = [("INPUT", "Select", False), ("Select", "Dummy"), ("Dummy", "OUTPUT"), ("INPUT", "OUTPUT")]
    oracle.check(Ktr(steps, hops), NUMBERS)


def test_a_side_branch_takes_its_share_without_running(oracle):
    steps = [step("TableInput", "INPUT"), step("ExecSQL", "Side"), OUTPUT]
    oracle.check(Ktr(steps, [("INPUT", "Side"), ("INPUT", "OUTPUT")]), NUMBERS)


@pytest.mark.parametrize("source", ["Injector", "TableInput"])
def test_side_branches_run_only_behind_an_injector(oracle, source):
    steps = [step(source, "INPUT", distribute=False), to_integer("s"), OUTPUT]
    outcome = oracle.check(Ktr(steps, [("INPUT", "Parse"), ("INPUT", "OUTPUT")]), {"s": ["x"]})
    assert ("fails_in" in outcome) == (source == "Injector")


def test_an_abort_beside_the_path_runs(oracle):
    steps = [step("TableInput", "INPUT"), filter_above("n", 17, "Abort", "OUTPUT"), step("Abort"), OUTPUT]
    ktr = Ktr(steps, [("INPUT", "Filter"), ("Filter", "Abort"), ("Filter", "OUTPUT")])
    assert oracle.check(ktr, NUMBERS) == {"fails_in": "Abort"}
    assert "outputs" in oracle.check(ktr, {"n": [1, 2]})


def test_nothing_after_the_output_step_runs(oracle):
    assert "outputs" in oracle.check(chain(step("Dummy"), to_integer("s")), {"s": ["x"]}, output_step="Dummy")


@pytest.mark.parametrize("max_errors", [None, 1, 2])
def test_good_and_rejected_rows(oracle, max_errors):
    ktr = with_error_hop(chain(to_integer("s")), "Parse", max_errors=max_errors)
    oracle.check(ktr, {"s": ["1", "x", None, "3", "y"]}, output_step=["OUTPUT", "REJECTED"])


def test_rejoined_branches_keep_the_order_of_the_input(tmp_path):
    path = diamond(filter_above("n", 4, "A", "B")).write(tmp_path / "x.ktr")
    table = pa.table({"n": [9, 1, 8, 2, 2, 7]})
    for size in (1, 4, 6):
        batches = Transformation.load(path).run_batches(table.to_batches(size))
        assert "".join(pa.Table.from_batches(batches)["side"].to_pylist()) == "ababba"


def test_copies_of_a_step_that_spans_rows_are_refused(tmp_path):
    path = chain(sort_by("n") | {"copies": 2}).write(tmp_path / "x.ktr")
    with pytest.raises(UnsupportedError, match="several copies"):
        Transformation.load(path, engine="arrow").run(pa.table(NUMBERS))


def test_all_problems_are_reported_together(tmp_path):
    ktr = diamond(select("n", "lost", "gone", name="Pick"), right=constant("B", other="b"))
    ktr.steps += [step("Dummy", "X"), step("Dummy", "Y")]
    ktr.hops += [("X", "Y"), ("Y", "X")]
    ktr.steps[0] = injector(n="Integer")
    with pytest.raises(KettleBridgeError) as raised:
        Transformation.load(ktr.write(tmp_path / "x.ktr"), output_step="Result")
    for cause in ("no step 'Result'", "likely steps: 'OUTPUT'", "'lost'", "'gone'", "mixed row layouts", "form a loop"):
        assert cause in str(raised.value)


def test_every_step_in_the_way_is_listed(tmp_path, monkeypatch):
    monkeypatch.delenv("KETTLE_HOME", raising=False)
    path = chain(step("OnePlugin"), select("looked_up"), step("Another")).write(tmp_path / "x.ktr")
    with pytest.raises(UnsupportedError, match=r"(?s)2 problems.*'OnePlugin'.*'Another'.*KETTLE_HOME"):
        Transformation.load(path).run(pa.table(NUMBERS))


def test_a_plan_can_be_deeper_than_the_stack(tmp_path):
    steps = [each for at in range(1200) for each in (constant(f"c{at}", x="x"), select("n", name=f"s{at}"))]
    request = Transformation.load(chain(*steps).write(tmp_path / "x.ktr"), engine="arrow").request
    table = pa.table(NUMBERS)
    prepared = pickle.loads(pickle.dumps(prepare(request, {"INPUT": table.schema})))
    assert pa.Table.from_batches(prepared.stream_one(table.to_batches())) == table
