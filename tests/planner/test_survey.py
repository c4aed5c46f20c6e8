import pytest

from kettle_bridge import Transformation
from kettle_bridge.planner.survey import survey
from tests.support.ktr import Ktr, chain, injector, step


def constant(name, field):
    return step("Constant", name, fields={"field": [{"name": field, "type": "String", "nullif": "x"}]})


def select(name, *fields):
    return step("SelectValues", name, fields={"field": [{"name": field} for field in fields]})


def cut(name, field):
    return step("StringCut", name, fields={"field": [{"in_stream_name": field, "cut_from": 0, "cut_to": 2}]})


@pytest.mark.parametrize(
    ("left", "right", "is_mixed"),
    [
        (constant("A", "a"), step("Dummy", "B"), True),
        (constant("A", "a"), constant("B", "b"), True),
        (select("A", "a", "b"), select("B", "b", "a"), True),
        (constant("A", "a"), constant("B", "A"), False),
        (cut("A", "a"), step("Dummy", "B"), False),
        (select("A", "a"), step("Dummy", "B"), False),  # the input may have just that field
    ],
)
def test_mixed_layouts_are_found_behind_unknown_fields(tmp_path, left, right, is_mixed):
    hops = [("INPUT", "A"), ("INPUT", "B"), ("A", "OUTPUT"), ("B", "OUTPUT")]
    path = Ktr([injector(), left, right, step("Dummy", "OUTPUT")], hops).write(tmp_path / "x.ktr")
    problems = survey(Transformation.load(path).request).problems
    assert ["mixed row layouts" in str(problem) for problem in problems] == [True] * is_mixed


def test_variables_without_a_value_are_listed(tmp_path):
    fields = [{"name": "a", "type": "String", "variable": "${SET}/${UNSET} like '%% %%'"}]
    path = chain(step("GetVariable", fields={"field": fields})).write(tmp_path / "x.ktr")
    assert survey(Transformation.load(path, variables={"SET": "${INNER}"}).request).unset_variables == [
        "INNER",
        "UNSET",
    ]
