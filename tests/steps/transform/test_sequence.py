import pyarrow as pa
import pytest

from kettle_bridge import Transformation
from tests.support.ktr import chain, step
from tests.support.spanning import awkward, named


def counter(name="Sequence", **options):
    defaults = {"valuename": "id", "use_counter": True, "start_at": 1, "increment_by": 1, "max_value": 999_999_999}
    return step("Sequence", name, **defaults | options)


@pytest.mark.parametrize(
    ("start", "increment", "limit"),
    [
        (1, 1, 999_999_999),
        (-5, 3, 4),
        (10, -4, 1),
        (10, 1, 10),
        (1, -1, 5),
        (7, 0, 9),
        (2**63 - 2, 1, 0),
        ("${N}", 1, 9),
    ],
)
def test_counters_start_again_and_overflow(oracle, start, increment, limit):
    counting = counter(start_at=start, increment_by=increment, max_value=limit)
    oracle.check(chain(counting, parameters={"N": "6"}), {"id": range(10)})


def test_a_start_that_is_no_number_fails(oracle):
    assert oracle.check(chain(counter(start_at="1.0")), {"id": [1]}) == {"fails_in": "Sequence"}


def test_a_step_that_does_not_run_shares_no_counter(oracle):
    oracle.check(chain(counter("A"), counter("B")), {"id": [5, 5]}, output_step="A")


@pytest.mark.parametrize("names", [[], ["text"], ["code", "number"]])
@pytest.mark.parametrize("options", [{}, {"start": -3, "increment": -2}, {"start": "x", "resultfieldName": None}])
def test_fields_changing_sequence(oracle, names, options):
    numbering = step("FieldsChangeSequence", fields=named(*names), **{"resultfieldName": "n"} | options)
    oracle.check(chain(numbering), awkward(*names or ["code"], rows=16).drop_columns("id"))


def test_steps_that_share_a_counter_take_turns(oracle):
    # With the Blocking Step, PDI's numbers do not depend on timing either.
    oracle.check(chain(counter("A"), step("BlockingStep", pass_all_rows=True), counter("B")), {"id": [5] * 9})


def test_a_shared_counter_gives_the_same_numbers_whatever_the_batches(tmp_path):
    loaded = Transformation.load(chain(counter("B"), counter("A")).write(tmp_path / "x.ktr"), engine="arrow")
    rows = loaded.run(pa.Table.from_batches([pa.record_batch({"id": range(70_000)})] * 2))
    assert rows.column(1).to_pylist() + rows.column(2).to_pylist() == list(range(1, 280_001))
