import itertools

import pytest

from tests.support.ktr import chain
from tests.support.sinks import TYPES, check_written, fan_out, grid, sink

FIELDS = [{"name": name, "element": f"{name}/é"} for name in TYPES]


def json_output(name, fields=FIELDS, **options):
    return sink("JsonOutput", name, fields, **{"jsonBloc": "data", "outputValue": "json", **options})


@pytest.mark.parametrize("rows", [grid(), grid([])])
def test_files(oracle, rows):
    sinks = [
        json_output(
            f"f{at}",
            operation_type=operation,
            nrRowsInBloc=size,
            compatibility_mode=old,
            file={"extention": "js", "DoNotOpenNewFileInit": old},
        )
        for at, (operation, size, old) in enumerate(
            itertools.product(["writetofile", "both"], [0, 2, None], [True, False])
        )
    ]
    many = [{"name": "i", "element": f"k{at % 19}"} for at in range(25)]
    sinks += [
        json_output("many", many, operation_type="writetofile", nrRowsInBloc=0, jsonBloc=None, file={"append": True}),
        json_output("a/b", operation_type="both", encoding="ISO-8859-1", file={"create_parent_folder": True}),
        json_output("bare", [], operation_type="writetofile", nrRowsInBloc=0),
    ]
    check_written(oracle, fan_out(rows, *sinks), {"many": "before"})


@pytest.mark.parametrize("size", [0, 1, 2, 3])
def test_value(oracle, size):
    fields = [{"name": name, "element": name} for name in "nst"]
    rows = {"n": [1e21, float("nan"), float("-inf"), None], "s": ["", " \u2028\x7f", None, "a"], "t": [b"x"] * 4}
    assert "outputs" in oracle.check(chain(json_output("J", fields, nrRowsInBloc=size)), rows)
