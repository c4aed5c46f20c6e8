import json

import pytest

from tests.support.ktr import Ktr, chain, injector, step
from tests.support.steps import constant, select, sort, sum_by

JOB = """<job><name>nightly</name>
<entries><entry><name>Start</name><type>SPECIAL</type><start>Y</start></entry>
<entry><name>Load</name><type>TRANS</type></entry></entries>
<hops><hop><from>Start</from><to>Load</to><enabled>Y</enabled><evaluation>N</evaluation></hop></hops></job>"""


@pytest.fixture(autouse=True)
def no_pdi(monkeypatch):
    monkeypatch.delenv("KETTLE_HOME", raising=False)


def from_table_to_table(*steps):
    ktr = chain(*steps, input=step("TableInput", "Orders"))
    ktr.steps[-1]["type"] = "TableOutput"
    return ktr


def test_steps_hops_fields_engine_and_partitioning_are_shown(command, tmp_path):
    ktr = chain(sort("k"), sum_by("k"), input=injector(k="String", n="Integer"))
    result = command("check", ktr.write(tmp_path / "x.ktr"))
    assert result.status == 0
    for line in ("Sort -> Group", "k: String", "total: Integer", "Engine: arrow", "keyed by 'k'", "No problems."):
        assert line in result.out


def test_a_file_without_input_takes_its_source_and_lists_its_side_branches(command, tmp_path):
    steps = [step("TableInput", "Orders"), step("Dummy", "OUTPUT"), step("Mail", "Tell")]
    path = Ktr(steps, [("Orders", "OUTPUT"), ("Orders", "Tell")]).write(tmp_path / "x.ktr")
    result = command("check", path)
    assert result.status == 0
    assert "Fields in, at 'Orders'" in result.out
    report = json.loads(command("check", path, "--input-step", "Orders", "--json").out)
    assert {each["name"]: each["role"] for each in report["steps"]}["Tell"] == "side branch"
    assert report["problems"] == []


def test_it_says_why_pdi_is_needed(command, tmp_path):
    result = command("check", chain(step("DBLookup")).write(tmp_path / "x.ktr"))
    assert result.status == 1
    assert "KETTLE_HOME" in result.out
    assert "step 'DBLookup'" in result.out


def test_a_job_is_read_without_pdi(command, tmp_path):
    (tmp_path / "x.kjb").write_text(JOB)
    result = command("check", "x.kjb")
    assert result.status == 0
    assert "Start -> Load (failure)" in result.out


def test_a_folder_gets_a_migration_report(command, tmp_path):
    (tmp_path / "sub").mkdir()
    from_table_to_table(select("anything"), constant(a="a")).write(tmp_path / "sub" / "ready.KTR")
    from_table_to_table(step("DBLookup")).write(tmp_path / "one.ktr")
    from_table_to_table(step("Rest"), step("DBLookup")).write(tmp_path / "two.ktr")
    (tmp_path / "broken.ktr").write_text("<transformation>")
    (tmp_path / "x.kjb").write_text(JOB)
    report = json.loads(command("check", tmp_path, "--format", "json").out)
    assert {file["file"]: file["status"] for file in report["files"]} == {
        "broken.ktr": "broken",
        "one.ktr": "pdi",
        "sub/ready.KTR": "arrow",
        "two.ktr": "pdi",
        "x.kjb": "job",
    }
    assert report["obstacles"] == [
        {"feature": "DBLookup", "files": 2, "only_obstacle": 1},
        {"feature": "Rest", "files": 1, "only_obstacle": 0},
    ]
    assert "1 of 4 transformations (25%) run without PDI" in command("check", tmp_path).out
