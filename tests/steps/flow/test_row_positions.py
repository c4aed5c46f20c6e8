import pytest

from tests.support.ktr import chain, step
from tests.support.spanning import awkward, named

SIZES = pytest.mark.parametrize("rows", [0, 1, 11])


@SIZES
@pytest.mark.parametrize("targets", [["a"], ["a", "id", "c"]])
def test_flattener(oracle, rows, targets):
    oracle.check(chain(step("Flattener", field_name="text", fields=named(*targets))), awkward("text", "big", rows=rows))


@pytest.mark.parametrize("keys", [[], ["flag"]])
@pytest.mark.parametrize("distance", [0, 1, 4, 100])
def test_analytic_query(oracle, keys, distance):
    fields = [
        {"aggregate": kind, "subject": subject, "type": kind, "valuefield": rows}
        for kind, subject, rows in (("LAG", "text", distance), ("LEAD", "id", distance), ("LEAD", "text", 2))
    ]
    oracle.check(chain(step("AnalyticQuery", group=named(*keys), fields={"field": fields})), awkward("flag", "text"))


@SIZES
def test_identify_last_row(oracle, rows):
    oracle.check(chain(step("DetectLastRow", resultfieldname="last")), awkward("text", rows=rows))


@SIZES
def test_detect_empty_stream(oracle, rows):
    oracle.check(chain(step("DetectEmptyStream")), awkward(rows=rows))


@SIZES
@pytest.mark.parametrize("pass_all_rows", [True, False])
def test_blocking_step(oracle, rows, pass_all_rows):
    oracle.check(chain(step("BlockingStep", pass_all_rows=pass_all_rows)), awkward("text", "number", rows=rows))


@pytest.mark.parametrize("names", [["INPUT"], [], ["OUTPUT"], ["Missing"]])
def test_block_until_steps_finish(oracle, names):
    block = step("BlockUntilStepsFinish", steps={"step": [{"name": name, "CopyNr": 0} for name in names]})
    oracle.check(chain(block), awkward("text", rows=5))
