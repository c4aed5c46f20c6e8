import pytest

from kettle_bridge import Transformation
from kettle_bridge.runtime.engine_choice import prepare
from tests.support.ktr import step
from tests.support.samples import FAILS, branching, rows_of
from tests.support.spanning import awkward


def switching(field, kind, cases, default="C", **options):
    listed = [{"value": value, "target_step": target} for value, target in cases]
    router = step(
        "SwitchCase",
        "X",
        fieldname=field,
        case_value_type=kind,
        default_target_step=default,
        cases={"case": listed},
        **options,
    )
    return branching(router, *"ABC")


@pytest.mark.parametrize(
    ("field", "kind", "cases", "options"),
    [
        ("text", "String", [("a", "A"), ("B", "B"), ("b", "A")], {}),
        ("text", "String", [("a", "A"), (None, "B")], {"default": None}),
        ("text", "None", [("a", "A"), (" ", "B")], {}),
        ("text", "String", [("a", "A"), ("a", "B"), ("b", "B")], {}),
        ("text", "String", [("Aa", "A"), ("a", "B"), ("B", "A")], {"use_contains": True}),
        ("digits", "Integer", [("1", "A"), ("010", "B")], {}),
        ("whole", "String", [("1", "A"), ("-10", "B")], {}),
        ("number", "Number", [("0", "A"), ("-2,5", "B")], {"case_value_decimal": ",", "case_value_format": "0.0"}),
        ("big", "BigNumber", [("1.5", "A"), ("1.50", "B")], {}),
        ("day", "Date", [("1970", "A")], {"case_value_format": "yyyy"}),
        ("moment", "Date", [("1970", "A")], {"case_value_format": "yyyy"}),
        ("flag", "Boolean", [("Y", "A"), ("no", "B")], {}),
    ],
)
def test_routing(oracle, field, kind, cases, options):
    assert "outputs" in oracle.check(
        switching(field, kind, cases, **options), awkward(field, rows=40), output_step=list("ABC")
    )


@pytest.mark.parametrize(
    ("field", "kind", "case"),
    [
        ("text", "String", ("a", "gone")),
        ("small", "Integer", ("x", "A")),
        ("text", "Integer", ("1", "A")),
        ("no", "String", ("a", "A")),
    ],
)
def test_failures(oracle, field, kind, case):
    assert oracle.check(switching(field, kind, [case]), awkward("text", "small"), output_step=list("ABC")) == FAILS


def test_branches_that_rejoin_are_one_row_in_one_row_out(oracle, tmp_path):
    ktr = switching("code", "String", [("x", "A"), ("y", "B"), ("X", "A")])
    ktr.steps.append(step("Dummy", "OUTPUT"))
    ktr.hops += [(branch, "OUTPUT") for branch in "ABC"]
    rows = awkward("code")
    assert len(rows_of(oracle.check(ktr, rows, ordered=False))) == len(rows)
    transformation = Transformation.load(ktr.write(tmp_path / "rejoin.ktr"), engine="arrow")
    assert transformation.run(rows) == rows
    assert prepare(transformation.request, {"INPUT": rows.schema}).partitioning.one_to_one
