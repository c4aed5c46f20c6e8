"""A whole file on Spark leaves what it leaves on one machine."""

import pytest

from kettle_bridge import StepError, execute
from kettle_bridge.connectors.files import reading
from kettle_bridge.udfs.spark import RunKettleTrans
from tests.engines.spark import shapes
from tests.support.ktr import Ktr, step
from tests.support.readers import csv_input, fields, one_after_another, text_input
from tests.support.sinks import text_file

pytestmark = pytest.mark.spark

COLUMNS = fields(k="String", n={"type": "Integer", "format": "#"})
LINES = [f"{'abc'[at * at % 3]},{at}\n" for at in range(600)]


def outcome(ktr, folder, files, **options):
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    result = execute(ktr.write(folder.parent / "whole.ktr"), variables={"DIR": folder}, **options)
    return {path.name: path.read_bytes() for path in folder.iterdir()}, result.steps


WAITING = step("BlockUntilStepsFinish", "Wait", steps={"step": {"name": "first", "CopyNr": "0"}})
WHOLE = {
    "one large file": (
        one_after_another(csv_input(fields=COLUMNS), shapes.where("n"), shapes.sort("k"), text_file("out")),
        {"a.csv": "k,n\n" + "".join(LINES)},
    ),
    "many files": (
        one_after_another(text_input(("", r".*\.txt"), fields=COLUMNS), shapes.sequence(), text_file("out")),
        {f"{at}.txt": "".join(LINES[at::7]) for at in range(7)},
    ),
    "one write waits for another": (
        Ktr(
            [
                csv_input(fields=COLUMNS, distribute=False),
                {**text_file("out", file={"append": True}), "name": "first"},
                WAITING,
                shapes.unique("k"),
                text_file("out", file={"append": True}),
            ],
            [("Read", "first"), ("Read", "Wait"), ("Wait", "Unique"), ("Unique", "out")],
        ),
        {"a.csv": "k,n\n" + "".join(LINES[:20])},
    ),
}


@pytest.fixture(autouse=True)
def small_splits(monkeypatch):
    monkeypatch.setattr(reading, "SMALLEST_PART", 500)


@pytest.mark.parametrize("name", WHOLE)
def test_files_and_counts_are_those_of_one_machine(spark, tmp_path, name):
    ktr, files = WHOLE[name]
    expected = outcome(ktr, tmp_path / "local", files)
    assert expected[0]["out"]
    kept = set(spark.sparkContext._jsc.getPersistentRDDs())
    assert outcome(ktr, tmp_path / "spark", files, spark=spark) == expected
    assert set(spark.sparkContext._jsc.getPersistentRDDs()) <= kept


def test_a_large_file_is_read_by_several_tasks(spark, tmp_path):
    (tmp_path / "a.csv").write_text("k,n\n" + "".join(LINES))
    path = one_after_another(csv_input(fields=COLUMNS)).write(tmp_path / "read.ktr")
    result = RunKettleTrans(path, input_step=[], variables={"DIR": tmp_path}).transform({})
    assert result.rdd.getNumPartitions() > 1
    assert [row.n for row in result.collect()] == list(range(600))


def test_a_step_that_fails_in_a_task_raises_its_own_error(spark, tmp_path):
    ktr, files = WHOLE["one large file"][0], {"a.csv": "k,n\na,oops\n", "out": "old"}
    with pytest.raises(StepError) as locally:
        outcome(ktr, tmp_path / "run", files)
    with pytest.raises(StepError) as on_spark:
        execute(tmp_path / "whole.ktr", variables={"DIR": tmp_path / "run"}, spark=spark)
    assert (str(on_spark.value), on_spark.value.step) == (str(locally.value), "Read")
    assert {path.name: path.read_text() for path in (tmp_path / "run").iterdir()} == files
