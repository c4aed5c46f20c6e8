import pytest

from tests.support.ktr import chain, step
from tests.support.spanning import awkward
from tests.support.steps import select


@pytest.mark.parametrize("rows", [0, 3])
def test_fields_are_described(oracle, rows):
    describe = step("StepMetastructure", outputRowcount=True, rowcountField="rows")
    known = select("Position", "Fieldname", "Type", "Length", "Precision", "rows")
    assert "outputs" in oracle.check(chain(describe, known), awkward(rows=rows))
