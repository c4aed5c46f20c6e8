import pytest

from kettle_bridge import StepError, execute
from tests.support.ktr import Ktr, step, with_error_hop
from tests.support.sinks import check_written, grid, text_file
from tests.support.whole import files_in

FILES = {"a": "A", "b": "B", "c": "C", "d": "D", "folder/x": "X"}
PAIRS = [("a", "new"), ("new", "newer"), ("b", "c"), ("d", "p/q/d"), ("lost", "z"), ("folder", "z"), ("c", "folder")]


def processing(pairs, **options):
    paths = [{"name": name, "variable": "${DIR}/", "type": "String"} for name in ("folder",)]
    join = [
        {"field_name": f"{side}_path", "calc_type": "ADD", "field_a": "folder", "field_b": side, "value_type": "String"}
        for side in ("source", "target")
    ]
    steps = [
        grid(pairs, source="String", target="String"),
        step("GetVariable", fields={"field": paths}),
        step("Calculator", calculation=join),
        step("ProcessFiles", sourcefilenamefield="source_path", targetfilenamefield="target_path", **options),
        text_file("done", fields=[{"name": "source"}]),
    ]
    return Ktr(steps, [(steps[at]["name"], steps[at + 1]["name"]) for at in range(4)])


@pytest.mark.parametrize("operation", ["copy", "move", "delete"])
@pytest.mark.parametrize(
    "flags", [(), ("overwritetargetfile", "createparentfolder"), ("simulate", "createparentfolder")]
)
def test_operations(oracle, operation, flags):
    ktr = with_error_hop(processing(PAIRS, operation_type=operation, **dict.fromkeys(flags, True)), "ProcessFiles")
    ktr.steps.append(text_file("failed"))
    ktr.hops.append(("REJECTED", "failed"))
    check_written(oracle, ktr, FILES)


def test_a_failure_undoes_earlier_rows(tmp_path):
    (tmp_path / "a").write_text("A")
    ktr = processing([("a", "new/b"), ("lost", "c")], operation_type="move", createparentfolder=True)
    with pytest.raises(StepError, match=r"step 'ProcessFiles': file '.*lost' does not exist"):
        execute(ktr.write(tmp_path / "x.ktr"), variables={"DIR": tmp_path}, engine="arrow")
    assert files_in(tmp_path) == {"a": "A"}
