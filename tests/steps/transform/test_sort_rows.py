import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kettle_bridge import UnsupportedError
from tests.support.ktr import chain, step
from tests.support.spanning import (
    COLUMNS,
    awkward,
    named,
    on_arrow,
    sort_by,
)


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize("direction", ["", "-"])
def test_each_type_sorts_stably(oracle, name, direction):
    oracle.check(chain(sort_by(direction + name)), awkward(name, rows=40))


@pytest.mark.parametrize("keys", [["~text"], ["-~code", "number"], ["flag", "-whole", "~text"], []])
@pytest.mark.parametrize("unique", [False, True])
def test_several_keys_case_and_unique_rows(oracle, keys, unique):
    oracle.check(chain(sort_by(*keys, unique_rows=unique)), awkward("text", "code", "number", "flag", "whole"))


@pytest.mark.parametrize("keys", [["=small", "text"], ["text", "=-small"]])
def test_presorted_fields_that_are_not_sorted(oracle, keys):
    oracle.check(chain(sort_by(*keys, unique_rows=True)), awkward("small", "text", rows=40))


@pytest.mark.parametrize("unique", [False, True])
def test_temporary_files_reorder_equal_rows(oracle, unique):
    oracle.check(chain(sort_by("-small", sort_size=4, unique_rows=unique)), awkward("small", rows=40))


def test_old_files_sort_with_case_and_downwards(oracle):
    oracle.check(chain(step("SortRows", fields=named("text"))), awkward("text"))


def test_a_collator_is_refused(tmp_path):
    sort = step("SortRows", fields={"field": [{"name": "text", "collator_enabled": True}]})
    with pytest.raises(UnsupportedError, match=r"field 'text'.*collator"):
        on_arrow(chain(sort), awkward("text"), tmp_path)


@pytest.mark.pdi
@given(
    st.lists(st.none() | st.text("aAzZ_ßẞſKkµÿİıΣσς\ue000\uffff𐐀𐐨😀\U0010ffff\0", max_size=3), min_size=1),
    st.booleans(),
)
def test_generated_text(oracle, texts, ignores_case):
    oracle.check_live(chain(sort_by("~" * ignores_case + "s")), {"s": pa.array(texts, pa.string())})
