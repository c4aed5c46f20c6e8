"""Steps in combination, where the formats that one leaves on a field decide what a later one does."""

from decimal import Decimal

import pyarrow as pa
import pytest

from tests.chains.generator import grow
from tests.chains.script_steps import script
from tests.support.ktr import chain, injector, step
from tests.support.steps import calculate, change_type


def whole_chain(seed, folder):
    *_, (longest, _) = grow(seed, folder)
    return longest


@pytest.mark.parametrize("seed", range(24))
def test_recorded_chains(oracle, tmp_path, seed):
    made = whole_chain(seed, tmp_path)
    assert oracle.check(made.ktr(), made.table, made.is_ordered)["outputs"]["OUTPUT"]["rows"]


@pytest.mark.pdi
@pytest.mark.parametrize("seed", range(24, 40))
def test_further_chains(oracle, tmp_path, seed):
    made = whole_chain(seed, tmp_path)
    assert oracle.check_live(made.ktr(), made.table, made.is_ordered)["outputs"]["OUTPUT"]["rows"]


@pytest.mark.parametrize(
    ("host", "texts"),
    [
        (pa.decimal128(38, 18), ["0", "1", "100", "-3.75", "10.01", "1E-18", "1.5E-7", "1" * 20, None]),
        (pa.decimal128(10, 2), ["0.00", "1.00", "2.50", None]),
    ],
)
def test_a_decimal_keeps_only_a_scale_that_was_chosen(oracle, host, texts):
    line = {"field_name": "text", "formula_string": "b == null ? null : b.toString()", "value_type": "String"}
    ktr = chain(step("Janino", formula=line), input=injector(b="BigNumber"))
    ending = oracle.check(ktr, {"b": pa.array([text and Decimal(text) for text in texts], host)})
    assert [text for _, text in ending["outputs"]["OUTPUT"]["rows"]] == texts


@pytest.mark.parametrize(("kind", "value"), [("Integer", 42), ("String", "42"), ("Boolean", True)])
@pytest.mark.parametrize("precision", [-1, 2])
def test_only_fractional_types_pass_their_precision_on(oracle, kind, value, precision):
    source = step(
        "CsvInput", "INPUT", fields={"field": {"name": "x", "type": kind, "length": 5, "precision": precision}}
    )
    ktr = chain(change_type("x", "Number"), change_type("x", "String", "Write"), input=source)
    assert oracle.check(ktr, {"x": [value]})["outputs"]["OUTPUT"]["rows"]


def test_a_calculation_that_was_never_chosen_gives_null(oracle):
    looking = step("ScriptValueMod", **script("var seen = unchosen == null;", {"name": "seen", "type": "Boolean"}))
    ending = oracle.check(chain(calculate("unchosen", "-", "n", type="Number"), looking), {"n": [1, None]})
    assert ending["outputs"]["OUTPUT"]["rows"] == [[1, None, True], [None, None, True]]
