from importlib.resources import files

import pyarrow as pa
import pytest

from kettle_bridge import StepError, Transformation
from kettle_bridge.engines.arrow import parallel
from tests.support.ktr import chain, step, with_error_hop

TO_INTEGER = step(
    "SelectValues", fields={"meta": [{"name": "s", "rename": "s", "type": "Integer", "conversion_mask": "#"}]}
)
LONG = step("JavaFilter", condition="s != null && s.length() > 1")


def on_threads(count, monkeypatch, transformation, table):
    monkeypatch.setattr(parallel, "FEWEST_ROWS_PER_THREAD", 4)
    monkeypatch.setattr(pa, "cpu_count", lambda: count)
    counts = {}
    try:
        return transformation.run(table, counts), counts
    except StepError as error:
        return str(error)


@pytest.mark.parametrize("bad", [[], ["1x", "2y"]])
@pytest.mark.parametrize(
    "ktr", [chain(TO_INTEGER), chain(LONG, TO_INTEGER), with_error_hop(chain(LONG, TO_INTEGER), "SelectValues")]
)
def test_threads_change_no_row_count_or_error(tmp_path, monkeypatch, ktr, bad):
    texts = [*map(str, range(25)), *bad[:1], None, *map(str, range(25)), *bad[1:]]
    table = pa.table({"s": texts, "id": range(len(texts))})
    loaded = Transformation.load(ktr.write(tmp_path / "x.ktr"), engine="arrow")
    assert on_threads(7, monkeypatch, loaded, table) == on_threads(1, monkeypatch, loaded, table)


def test_rows_keep_their_order(monkeypatch):
    loaded = Transformation.load(files("kettle_bridge.transforms") / "fullname.ktr")
    table = pa.table({"firstname": [f"a{n}" for n in range(50)], "lastname": ["b"] * 50})
    assert on_threads(5, monkeypatch, loaded, table)[0]["fullname"].to_pylist() == [f"A{n} b" for n in range(50)]
