import pyarrow as pa
import pytest

from kettle_bridge import Transformation
from kettle_bridge.engines.host_columns import row_meta
from kettle_bridge.planner.partitioning import partitioning_of
from kettle_bridge.planner.survey import survey
from kettle_bridge.runtime.engine_choice import prepare
from tests.support.ktr import Ktr, chain, injector, step
from tests.support.steps import calculate, constant, filter_above, sequence, sort, sum_by
from tests.udfs.cases import caseless_sort, unique

SCHEMA = pa.schema([("k", pa.string()), ("j", pa.int64()), ("n", pa.int64())])
JAVA = step("UserDefinedJavaClass", "Java")


def branches(first):
    steps = [injector(), first, step("Dummy", "A"), step("Dummy", "B"), step("Dummy", "OUTPUT")]
    fork = first["name"]
    return Ktr(steps, [("INPUT", fork), (fork, "A"), (fork, "B"), ("A", "OUTPUT"), ("B", "OUTPUT")])


CASES = {
    "constant": (chain(constant(a="a")), {}, "row by row", (), True),
    "filter": (chain(filter_above("n", 1)), {}, "row by row", (), False),
    "rejoined filter": (branches(filter_above("n", 1, "A", "B")), {}, "row by row", (), True),
    "copied rows": (branches(step("Dummy", distribute=False)), {}, "row by row", (), False),
    "round robin": (branches(step("Dummy")), {}, "whole stream", (), False),
    "sequence": (chain(sequence()), {}, "whole stream", (), True),
    "sort": (chain(sort("k")), {}, "whole stream", (), False),
    "sort then group": (chain(sort("k", "j", "n"), sum_by("j", "k")), {}, "keyed", ("k", "j"), False),
    "group without sort": (chain(sum_by("k")), {}, "whole stream", (), False),
    "sort by another key": (chain(sort("j", "k"), sum_by("k")), {}, "whole stream", (), False),
    "sort after group": (chain(sum_by("k", type="MemoryGroupBy"), sort("total")), {}, "whole stream", (), False),
    "memory group": (chain(sum_by("k", type="MemoryGroupBy")), {}, "keyed", ("k",), False),
    "computed key": (
        chain(calculate("u", "UPPER_CASE", "k"), sum_by("u", type="MemoryGroupBy")),
        {},
        "whole stream",
        (),
        False,
    ),
    "stock lookup": (chain(step("DBLookup"), filter_above("found", 1)), {}, "row by row", (), False),
    "unknown step": (chain(JAVA), {}, "whole stream", (), None),
    "declared row by row": (chain(JAVA), {"Java": "row"}, "row by row", (), None),
    "declared keyed": (chain(JAVA), {"Java": ["K"]}, "keyed", ("k",), None),
    "key changed by unknown step": (
        chain(JAVA, sum_by("k", type="MemoryGroupBy")),
        {"Java": "row"},
        "whole stream",
        (),
        False,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_partitioning_follows_from_the_plan(tmp_path, case):
    ktr, declared, *expected = CASES[case]
    request = Transformation.load(ktr.write(tmp_path / "x.ktr"), partitioning=declared).request
    found = survey(request, {"INPUT": row_meta(SCHEMA, request.settings.environment)})
    spread = partitioning_of(found.outline.plan(), request)
    assert [spread.scope.value, spread.keys, spread.one_to_one] == expected


def test_sort_then_unique_needs_only_the_rows_of_one_sort_key(tmp_path):
    def keys(*steps):
        request = Transformation.load(chain(*steps).write(tmp_path / "x.ktr")).request
        found = prepare(request, {"INPUT": pa.schema([("k", pa.string()), ("n", pa.int64())])}).partitioning
        return found.keys, found.caseless_keys

    assert keys(sort("k"), unique("k")) == keys(sort("k"), unique()) == (("k",), ())
    for ignore_case in (True, False):
        assert keys(caseless_sort("k"), unique("k", ignore_case=ignore_case)) == ((), ("k",))
    # Here the rows that lie between decide whether two meet.
    assert keys(sort("k"), unique("k", ignore_case=True)) == keys(sort("n"), unique("k")) == ((), ())
