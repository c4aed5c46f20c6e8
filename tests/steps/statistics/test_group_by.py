import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kettle_bridge import UnsupportedError
from tests.support.ktr import chain, step
from tests.support.spanning import (
    COLUMNS,
    awkward,
    denormaliser,
    grouping,
    on_arrow,
    sort_by,
)

STEPS = pytest.mark.parametrize("type", ["GroupBy", "MemoryGroupBy"])
PICKS = ["MIN", "MAX", "FIRST", "LAST", "FIRST_INCL_NULL", "LAST_INCL_NULL", "COUNT_ALL"]
EVERY_KIND = [(kind, "amount", 25) for kind in [*PICKS, "SUM", "AVERAGE", "PERCENTILE", "COUNT_DISTINCT", "COUNT_ANY"]]


def check(oracle, group, data, before=(), **options):
    return oracle.check(chain(*before, group), data, ordered=group["type"] == "GroupBy", **options)


@STEPS
@pytest.mark.parametrize("name", COLUMNS)
def test_each_type_as_a_key_and_as_a_subject(oracle, type, name):
    kinds = [*PICKS, "CONCAT_COMMA", "COUNT_DISTINCT"] if name != "bytes" else PICKS
    data = awkward("flag", name, rows=16)
    check(oracle, grouping(type, ["flag"], *((kind, name) for kind in kinds)), data)
    check(oracle, grouping(type, [name], ("COUNT_ANY", None)), data)


@STEPS
@pytest.mark.parametrize("name", ["whole", "number", "amount", "big", "digits", "flag"])
def test_sums_wrap_truncate_and_keep_the_order_of_the_rows(oracle, type, name):
    group = grouping(type, ["small"], ("SUM", name), ("AVERAGE", name))
    check(oracle, group, awkward("small", name, rows=40), [sort_by("small")])


@STEPS
def test_statistics(oracle, type):
    kinds = [("MEDIAN", "amount"), ("STD_DEV", "amount"), *(("PERCENTILE", "amount", p) for p in (1, 33.3, 100))]
    if type == "GroupBy":
        kinds += [("STD_DEV_SAMPLE", "amount"), ("PERCENTILE_NEAREST_RANK", "amount", 40)]
    check(oracle, grouping(type, ["small"], *kinds), awkward("small", "amount", nulls=False))


@pytest.mark.parametrize(("type", "kind"), [("GroupBy", "PERCENTILE_NEAREST_RANK"), ("MemoryGroupBy", "STD_DEV")])
def test_some_statistics_fail_on_null(oracle, type, kind):
    outcome = check(oracle, grouping(type, [], (kind, "n", 50)), {"n": pa.array([None], pa.float64())})
    assert outcome == {"fails_in": type}


@STEPS
@pytest.mark.parametrize("key", ["~text", "-text", "-~text"])
def test_an_earlier_sort_changes_how_fields_compare(oracle, type, key):
    data = awkward("text", "flag", rows=30)
    check(oracle, grouping(type, ["text"], ("COUNT_ANY", None)), data, [sort_by(key)])
    check(oracle, grouping(type, ["flag"], ("MIN", "text"), ("MAX", "text")), data, [sort_by("flag", key)])


def test_keys_that_ignore_case_meet_where_their_hash_codes_agree(oracle):
    data = {"one": ["a", "A", "A", "a"], "other": ["Xy", "xy", "Xy", "xy"]}
    check(oracle, grouping("MemoryGroupBy", ["one", "other"], ("COUNT_ANY", None)), data, [sort_by("~one", "~other")])


@STEPS
@pytest.mark.parametrize("give_back_row", [True, False, None])
def test_no_rows(oracle, type, give_back_row):
    kinds = [*EVERY_KIND, ("CONCAT_STRING", "amount", ";")]
    check(oracle, grouping(type, ["code"], *kinds, give_back_row=give_back_row), awkward("code", "amount", rows=0))


@pytest.mark.parametrize("name", ["whole", "amount", "big"])
def test_all_rows(oracle, name):
    kinds = [(kind, name) for kind in ("CUM_SUM", "CUM_AVG", "SUM", "MAX", "COUNT_DISTINCT", "CONCAT_COMMA")]
    group = grouping("GroupBy", ["flag"], *kinds, all_rows=True, add_linenr=True, linenr_fieldname="line")
    check(oracle, group, awkward("flag", name))


@pytest.mark.parametrize(("type", "all_rows"), [("GroupBy", False), ("GroupBy", True), ("MemoryGroupBy", False)])
def test_results_have_the_formats_that_kettle_gives_them(oracle, type, all_rows):
    masked = step("SelectValues", fields={"meta": [{"name": "small", "type": "Integer", "conversion_mask": "000"}]})
    group = grouping(type, [], ("SUM", "small"), ("MAX", "small"), ("COUNT_ALL", "small"), all_rows=all_rows)
    written = {**grouping("GroupBy", [], *(("CONCAT_COMMA", f"r{at}") for at in range(3))), "name": "Write"}
    oracle.check(chain(masked, group, written), {"small": [1, 2]})


@STEPS
def test_a_result_with_the_name_of_a_group_field(oracle, type):
    check(oracle, grouping(type, ["r0"], ("SUM", "n"), ("MAX", "n")), {"r0": [1, 1, 2], "n": [3, 4, 5]})


@STEPS
def test_descriptions_stand_for_codes(oracle, type):
    check(oracle, grouping(type, [], ("Maximum", "small"), ("Number of Values (N)", "small")), awkward("small"))


def test_kettle_properties(oracle):
    names = ["AGGREGATION_ALL_NULLS_ARE_ZERO", "AGGREGATION_MIN_NULL_IS_VALUED"]
    names.append("COMPATIBILITY_MEMORY_GROUP_BY_SUM_AVERAGE_RETURN_NUMBER_TYPE")
    variables, data = {f"KETTLE_{name}": "Y" for name in names}, awkward("code", "small", "amount")
    for type in ("GroupBy", "MemoryGroupBy"):
        check(oracle, grouping(type, ["code"], ("SUM", "small"), *EVERY_KIND), data, variables=variables)
    targets = [("amount", "1", "Number", kind) for kind in ("-", "MIN", "MAX", "SUM")]
    oracle.check(chain(denormaliser("small", ["code"], *targets)), data, variables=variables)


def test_a_percentile_of_nan_is_refused(tmp_path):
    with pytest.raises(UnsupportedError, match=r"step 'GroupBy'.*NaN"):
        on_arrow(chain(grouping("GroupBy", [], ("MEDIAN", "n"))), pa.table({"n": [1.0, float("nan")]}), tmp_path)


@pytest.mark.pdi
@STEPS
@given(rows=st.lists(st.tuples(st.integers(0, 2), st.none() | st.floats()), min_size=1))
def test_generated_numbers(oracle, type, rows):
    keys, numbers = zip(*rows, strict=True)
    group = grouping(type, ["key"], *((kind, "n") for kind in ("SUM", "AVERAGE", "MIN", "MAX", "COUNT_DISTINCT")))
    oracle.check_live(chain(group), {"key": keys, "n": pa.array(numbers, pa.float64())}, ordered=type == "GroupBy")
