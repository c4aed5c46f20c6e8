import pytest

from kettle_bridge import UnsupportedError
from tests.support.ktr import chain, step, with_error_hop
from tests.support.spanning import COLUMNS, awkward, named, on_arrow, sort_by

STEPS = pytest.mark.parametrize(
    ("type", "store_values"), [("Unique", None), ("UniqueRowsByHashSet", True), ("UniqueRowsByHashSet", False)]
)


@STEPS
@pytest.mark.parametrize("name", COLUMNS)
def test_each_type(oracle, type, store_values, name):
    oracle.check(chain(step(type, store_values=store_values, fields=named(name))), awkward(name, rows=30))


@STEPS
def test_no_fields_means_the_whole_row(oracle, type, store_values):
    oracle.check(chain(step(type, store_values=store_values)), awkward("code", "flag").drop_columns("id"))


@pytest.mark.parametrize("store_values", [True, False])
def test_equal_hash_codes_are_duplicates_unless_values_are_stored(oracle, store_values):
    unique = step("UniqueRowsByHashSet", store_values=store_values)
    oracle.check(chain(unique), {"s": ["Aa", "BB", "", None, "a", "b"], "n": [0, 0, 0, 2**32 + 1, 31, 0]})


@pytest.mark.parametrize("case_insensitive", [True, False])
def test_case_and_counter(oracle, case_insensitive):
    fields = {"field": [{"name": "code", "case_insensitive": case_insensitive}]}
    oracle.check(
        chain(sort_by("~code"), step("Unique", count_rows=True, count_field="n", fields=fields)), awkward("code")
    )


@STEPS
@pytest.mark.parametrize("count_rows", [True, False])
def test_duplicates_take_the_error_hop(oracle, type, store_values, count_rows):
    options = {"reject_duplicate_row": True, "error_description": "seen", "count_rows": count_rows, "count_field": "n"}
    unique = step(type, store_values=store_values, fields=named("code", "flag"), **options)
    ktr = with_error_hop(chain(unique), type, descriptions_valuename="why")
    oracle.check(ktr, awkward("code", "flag", rows=16), output_step=["OUTPUT", "REJECTED"])


def test_an_error_hop_without_redirection_is_refused(tmp_path):
    with pytest.raises(UnsupportedError, match="does not redirect"):
        on_arrow(with_error_hop(chain(step("Unique")), "Unique"), awkward("code"), tmp_path)
