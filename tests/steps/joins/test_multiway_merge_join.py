import pytest

from tests.support.ktr import step
from tests.support.spanning import awkward, check_meeting


@pytest.mark.parametrize("kind", ["INNER", "FULL OUTER"])
@pytest.mark.parametrize(
    ("keys", "sorts", "sizes"),
    [
        ("code", ["code"], (7, 6, 5)),
        ("code,text", ["code", "text"], (9, 9, 9, 4)),
        ("code", ["-code"], (6, 6, 6)),
        ("code", [], (9, 9, 9)),
        ("code", ["code"], (4, 0, 4)),
    ],
)
def test_join(oracle, kind, keys, sorts, sizes):
    streams = {f"step{at}": f"{name} ready" for at, name in enumerate("LRST"[: len(sizes)])}
    join = step(
        "MultiwayMergeJoin", join_type=kind, number_input=len(sizes), keys={"key": [keys] * len(sizes)}, **streams
    )
    tables = [awkward("code", "text", rows=size, seed=seed) for seed, size in enumerate(sizes)]
    check_meeting(oracle.check, join, [sorts] * len(sizes), *tables)
