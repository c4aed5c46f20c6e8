"""The ways in which operators cope with many rows must not change what the other tests compare with PDI."""

import numpy as np
import pyarrow as pa
import pytest

from kettle_bridge import Transformation
from kettle_bridge.api import verification
from kettle_bridge.engines.arrow import buffer, kernel, keys, measures, memory, sorter
from kettle_bridge.engines.arrow.operators import aggregate, join, sorted_merge, window
from kettle_bridge.engines.arrow.operators import merge_join as merge_join_runner
from kettle_bridge.runtime.engine_choice import prepare
from tests.support.ktr import chain, step
from tests.support.spanning import (
    COLUMNS,
    awkward,
    denormaliser,
    grouping,
    meeting,
    merge_join,
    merge_rows,
    named,
    sort_by,
    stream_lookup,
)

CONDENSING = [("SUM", name) for name in ("amount", "number", "whole", "big")] + [("AVERAGE", "amount")]
CONDENSING += [(kind, name) for kind in ("MIN", "MAX", "FIRST", "LAST", "COUNT_ALL") for name in COLUMNS]
HOLDING = [("CONCAT_COMMA", "text"), ("COUNT_DISTINCT", "number"), ("STD_DEV", "id"), ("MEDIAN", "amount")]


def shifts(distance, *keys):
    fields = [{"aggregate": kind, "subject": "text", "type": kind, "valuefield": distance} for kind in ("LAG", "LEAD")]
    return step("AnalyticQuery", group=named(*keys), fields={"field": fields})


CHAINS = {
    "sort": chain(sort_by("~code", "-number", "whole", "text")),
    "runs": chain(sort_by("flag"), grouping("GroupBy", ["flag"], *CONDENSING)),
    "held runs": chain(sort_by("code"), grouping("GroupBy", ["code"], *HOLDING)),
    "hashed": chain(grouping("MemoryGroupBy", ["text", "number"], *CONDENSING)),
    "held hashed": chain(grouping("MemoryGroupBy", ["moment"], *HOLDING)),
    "all rows": chain(
        grouping("GroupBy", ["flag"], ("CUM_AVG", "amount"), ("CUM_SUM", "whole"), *HOLDING, all_rows=True)
    ),
    "long running sum": chain(grouping("GroupBy", [], ("CUM_SUM", "amount"), all_rows=True)),
    "numbered": chain(sort_by("flag"), step("FieldsChangeSequence", resultfieldName="n", fields=named("flag"))),
    "near": chain(shifts(1, "flag")),
    "far": chain(shifts(20)),
    "hash codes": chain(step("UniqueRowsByHashSet", fields=named("text", "whole"))),
    "pivot": chain(denormaliser("code", [], *(("text", "x", "String", kind) for kind in ("-", "MIN", "MAX")))),
    "lookup": meeting(stream_lookup([("text", "text")], [("bytes", "b", None, None)]), L=[], R=[]),
    "join": meeting(merge_join("FULL OUTER", ["text"], ["text"]), L=["text"], R=["text"]),
    "unsorted join": meeting(merge_join("FULL OUTER", ["flag"], ["flag"]), L=[], R=[]),
    "diff": meeting(merge_rows(["text"], ["number"]), L=["text"], R=["text"]),
    "merge": meeting(step("SortedMerge", fields=named("text", "small")), L=[], R=[]),
    "sorted merge": meeting(step("SortedMerge", fields=named("small")), L=["small"], M=["small"], R=["small"]),
}


def rows_of(ktr, folder, batch_rows=None):
    inputs = [each["name"] for each in ktr.steps if each["type"] == "Injector"]
    loaded = Transformation.load(ktr.write(folder / "test.ktr"), engine="arrow", input_step=inputs, bignumber="text")
    tables = {name: awkward(rows=150, seed=seed) for seed, name in enumerate(inputs)}
    outcome = verification.listed(verification.outcome(loaded.request, tables, batch_rows), True)
    assert outcome["outputs"]["OUTPUT"]["rows"]
    return outcome


@pytest.mark.parametrize("name", CHAINS)
@pytest.mark.parametrize("most_bytes", [12, 200])
@pytest.mark.slow
def test_small_limits_give_the_same_rows(tmp_path, monkeypatch, name, most_bytes):
    expected = rows_of(CHAINS[name], tmp_path)
    for module in (buffer, measures, join, merge_join_runner, sorted_merge, sorter, window):
        monkeypatch.setattr(module, "BATCH_ROWS", 7)
    for module in (buffer, sorter):
        monkeypatch.setattr(module, "MOST_BYTES", most_bytes)
    monkeypatch.setattr(aggregate, "_FEWEST_TO_CONDENSE", 5)
    monkeypatch.setattr(keys, "MOST_HASHED_AT_ONCE", 5)
    monkeypatch.setattr(keys, "_FEW_ROWS", 4)
    monkeypatch.setattr(pa, "cpu_count", lambda: 3)
    monkeypatch.setattr(keys, "is_mostly_distinct", lambda _: most_bytes == 12)
    assert rows_of(CHAINS[name], tmp_path, batch_rows=3) == expected


@pytest.mark.parametrize("name", CHAINS)
@pytest.mark.parametrize("limit", [10_000, 60_000])
@pytest.mark.slow
def test_spilling_gives_the_same_rows(tmp_path, monkeypatch, name, limit):
    expected = rows_of(CHAINS[name], tmp_path)
    monkeypatch.setattr(memory, "default_limit", lambda: limit)
    monkeypatch.setattr(sorter, "MOST_RUNS_MERGED", 4)
    monkeypatch.setattr(merge_join_runner, "BATCH_ROWS", 7)
    monkeypatch.setattr(aggregate, "_FEWEST_TO_CONDENSE", 20)
    assert rows_of(CHAINS[name], tmp_path, batch_rows=9) == expected


@pytest.mark.parametrize("name", CHAINS)
def test_exact_forms_give_the_same_rows_as_kernels(tmp_path, monkeypatch, name):
    expected = rows_of(CHAINS[name], tmp_path)
    for function in list(kernel.KERNELS):
        monkeypatch.delitem(kernel.KERNELS, function)
    assert rows_of(CHAINS[name], tmp_path) == expected


@pytest.mark.parametrize(
    "spanning",
    [
        step("Sequence", valuename="n", use_counter=True, start_at=1, increment_by=1, max_value=0),
        step("FieldsChangeSequence", resultfieldName="n", fields=named("key")),
        step("DetectLastRow", resultfieldname="last"),
        step("Unique", fields=named("id")),
        shifts(3),
        grouping("GroupBy", ["id"], ("CONCAT_COMMA", "text")),
        grouping("GroupBy", [], ("SUM", "id"), ("MAX", "text")),
        grouping("MemoryGroupBy", ["key"], ("AVERAGE", "id")),
    ],
    ids=lambda each: each["type"],
)
def test_memory_stays_flat(tmp_path, spanning):
    size, in_use = 50_000, []

    def batch(number):
        ids = pa.array(np.arange(size) + number * size)
        in_use.append(pa.total_allocated_bytes())
        return pa.record_batch({"id": ids, "key": np.zeros(size, np.int64), "text": pa.repeat("some text", size)})

    loaded = Transformation.load(chain(spanning).write(tmp_path / "test.ktr"), engine="arrow")
    prepared = prepare(loaded.request, {"INPUT": batch(0).schema})
    assert sum(1 for _ in prepared.stream({"INPUT": map(batch, range(24))}))
    assert max(in_use[12:]) - max(in_use[:12]) < size * 10
