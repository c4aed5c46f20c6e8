import math
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.ktr import chain
from tests.support.samples import (
    BOTH_OUTPUTS,
    FAILS,
    NUMBER_TEXTS,
    assert_refused,
    change,
    changing,
    fanned_out,
    rejecting,
    rows_of,
)

MASKS = [
    *(None, "#", "0.00", "#.##", "#.", ".00", "000", "#,##0.00", "#,##,###.###", "0.000", "$#,##0.00;($#,##0.00)"),
    *("0.#%", "0‰", "0.###E0", "##0.##E00", "00.0E0", "¤#,##0.00", "¤¤ #", "'#'0' o''clock'", "0;0-", "yyyy.MM"),
]
VALUES = {
    "Number": pa.array([
        *(None, 0.0, -0.0, 0.15, 0.25, 0.35, 0.005, 0.0005, 1.005, 2.5, 125.0, 9.995, -0.001, 1234567.891, 1e-7),
        *(0.1 + 0.2, 2e23, 2.0**62, math.inf, -math.inf, math.nan),
    ]),
    "Integer": pa.array([None, 0, -7, 125, 135, 1234567, 2**63 - 1, -(2**63)]),
    "BigNumber": pa.array(map(Decimal, ("0", "0.125", "-0.135", "99.995", "1e24", "-0.000001")), pa.decimal128(38, 6)),
}  # fmt: skip


@pytest.mark.parametrize("kind", VALUES)
def test_writing(oracle, kind):
    changes = [change("v", "String", mask) for mask in MASKS]
    changes.append(change("v", "String", "#,##0.00", decimal_symbol=",", grouping_symbol="."))
    changes.append(change("v", "String", "¤#,##0.00", decimal_symbol=",", currency_symbol="R$"))
    assert rows_of(oracle.check(chain(fanned_out("v", changes)), {"v": VALUES[kind]}))


@pytest.mark.parametrize("kind", VALUES)
@pytest.mark.parametrize(
    "formats",
    [
        {},
        {"mask": "#", "lenient_string_to_number": "true"},
        {"mask": "#,##0.00", "decimal_symbol": ",", "grouping_symbol": "."},
        {"mask": "$#,##0.00;($#,##0.00)"},
        {"mask": "#%"},
    ],
)
def test_reading(oracle, kind, formats):
    ktr = rejecting(changing(change("v", kind, **formats)), described=False)
    outcome = oracle.check(ktr, {"v": NUMBER_TEXTS}, **BOTH_OUTPUTS)
    assert rows_of(outcome) and rows_of(outcome, "REJECTED")


@pytest.mark.parametrize("mask", ["#.##0,00", "0#", "0.0.0", "#,", "0E", "'0", ";0", "%0%"])
def test_a_malformed_mask_fails_at_the_first_value(oracle, mask):
    ktr = chain(changing(change("v", "String", mask)))
    assert oracle.check(ktr, {"v": [1.5]}) == FAILS
    assert rows_of(oracle.check(ktr, {"v": pa.array([None], pa.float64())})) == [[None]]


@pytest.mark.pdi
@given(
    st.lists(st.from_regex(r"(#,##|#|)0{0,2}(0|0\.0{0,3}#{1,9})(E0|%|)", fullmatch=True), min_size=8, max_size=8),
    st.lists(st.floats() | st.decimals(-9999, 9999, places=3).map(float), min_size=30, max_size=30),
)
def test_generated_masks(oracle, masks, numbers):
    oracle.check_live(chain(fanned_out("v", [change("v", "String", mask) for mask in masks])), {"v": numbers})


def test_a_huge_exponent_is_refused(tmp_path):
    assert_refused(
        chain(changing(change("v", "BigNumber"))), tmp_path, "exponent", pa.table({"v": ["1E" + "9" * 10**6]})
    )
