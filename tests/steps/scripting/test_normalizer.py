from pathlib import Path

import pytest

from tests.support.oracle import DEFAULTS, assert_same, outcome
from tests.support.spanning import awkward

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("names", [None, ["row", "value", "rownum", "at", "java", "field"]])
def test_the_generic_normalizer_gives_the_rows_of_the_java_class(oracle, names):
    rows = awkward(rows=4)
    rows = rows.select(range(len(names))).rename_columns(names) if names else rows

    def on(engine, folder):
        return outcome(ROOT / folder / "generic_normalizer.ktr", [rows], engine, True, DEFAULTS)

    def on_pdi():
        by_java = on("pdi", "examples/java_normalizer")
        assert_same(on("pdi", "transforms"), by_java, "script", "Java class")
        return by_java

    expected = oracle.expected(f"normalizer {names}", on_pdi, assert_same)
    assert "outputs" in expected
    assert_same(on("arrow", "transforms"), expected, "Arrow", "PDI")
