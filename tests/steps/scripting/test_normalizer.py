from pathlib import Path

import pytest

from kettle_bridge import Transformation, UnsupportedError
from tests.support.oracle import DEFAULTS, assert_same, outcome
from tests.support.spanning import awkward

FOLDER = Path(__file__).parents[3] / "transforms"


def test_the_generic_normalizer_needs_no_pdi(oracle):
    def on(engine):
        return outcome(FOLDER / "generic_normalizer.ktr", [awkward(rows=4)], engine, True, DEFAULTS)

    expected = oracle.expected("normalizer", lambda: on("pdi"), assert_same)
    assert "outputs" in expected
    assert_same(on("arrow"), expected, "Arrow", "PDI")


def test_any_other_class_is_refused(tmp_path):
    (tmp_path / "x.ktr").write_text((FOLDER / "normalizer.ktr").read_text().replace("seen++", "seen--"))
    with pytest.raises(UnsupportedError, match="UserDefinedJavaClass"):
        Transformation.load(tmp_path / "x.ktr", engine="arrow").run(awkward())
