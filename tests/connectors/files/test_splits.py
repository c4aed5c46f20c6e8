import pickle
import random

import pyarrow as pa
import pytest

from kettle_bridge import Transformation
from kettle_bridge.plan.operators import Scan
from kettle_bridge.plan.session import Session
from kettle_bridge.planner.planner import make_plan
from tests.support.readers import csv_input, fields, one_after_another, text_input, write_files

TEXTS = fields(a="String", b="String")


@pytest.mark.parametrize(
    "read",
    [
        csv_input("a", fields=TEXTS),
        csv_input("a", fields=TEXTS, format="Unix", header=False),
        text_input("", fields=TEXTS, header=True, include=True, include_field="file"),
        text_input("", fields=TEXTS, type="OldTextFileInput", noempty=False),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_parts_give_the_same_rows_in_the_same_order(tmp_path, monkeypatch, read, end):
    monkeypatch.setattr("kettle_bridge.connectors.files.reading.SMALLEST_PART", 100)
    monkeypatch.setattr("kettle_bridge.connectors.files.text.BLOCK", 256)
    chance = random.Random(0)
    values = ["é", "", f'"x{end}1,y"', '"a""b"', f"z{end}", f"z{end}{end}", "x,y"]
    text = (
        "\ufeffb,a"
        + end
        + "".join(f"{at},{chance.choices(values, [30, 9, 9, 3, 1, 1, 1])[0]}{end}" for at in range(900))
    )
    write_files(tmp_path / "in", {"a": text, "b": "b,a\n1,2", "c": ""})
    ktr = one_after_another(read).write(tmp_path / "t.ktr")
    plan = make_plan(Transformation.load(ktr, [], variables={"DIR": tmp_path / "in"}).request, {})
    (reader,) = (pickle.loads(pickle.dumps(each.reader)) for each in plan.operators if isinstance(each, Scan))

    def rows(most):
        splits = pickle.loads(pickle.dumps(reader.splits(Session(), most)))
        assert most / 2 <= len(splits) <= most + 2
        table = pa.Table.from_batches(batch for split in splits for batch in reader.read(Session(), split))
        return [column.to_pylist() for column in table.columns]

    assert rows(3) == rows(17) == rows(1)
