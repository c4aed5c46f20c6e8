import json

import pytest
from lxml import html

from tests.support.ktr import Ktr, chain, injector, step
from tests.support.steps import constant, select, sort, sum_by

FIELD = {"field": [{"name": "a", "type": "String"}]}
JOB = """<job><name>nightly</name>
<entries><entry><name>START</name><type>SPECIAL</type><start>Y</start><draw>Y</draw></entry>
<entry><name>Load</name><type>TRANS</type><specification_method>filename</specification_method>
<filename>${Internal.Entry.Current.Directory}/sub/load.ktr</filename></entry></entries>
<hops><hop><from>START</from><to>Load</to><enabled>Y</enabled><evaluation>N</evaluation></hop></hops></job>"""


@pytest.fixture(autouse=True)
def no_pdi(monkeypatch):
    monkeypatch.delenv("KETTLE_HOME", raising=False)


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
    result = command("check", chain(step("SomePlugin")).write(tmp_path / "x.ktr"))
    assert result.status == 1
    assert "KETTLE_HOME" in result.out
    assert "step 'SomePlugin'" in result.out


def file_to_file(*steps):
    ktr = chain(*steps, input=step("CsvInput", "Read", filename="${DATA}/in.csv", separator=",", fields=FIELD))
    ktr.steps[-1] = step("TextFileOutput", "Write", separator=";", file={"name": "/out/x", "extention": "txt"})
    ktr.hops[-1] = (ktr.hops[-1][0], "Write")
    return ktr


def test_an_ordinary_file_is_checked_as_a_whole_run(command, tmp_path):
    path = file_to_file(constant(b="b")).write(tmp_path / "x.ktr")
    result = command("check", path)
    assert result.status == 0
    for lines in ("Reads:\n  file ${DATA}/in.csv", "Writes:\n  file /out/x.txt", "without a value:\n  DATA"):
        assert lines in result.out
    assert json.loads(command("check", path, "--json").out)["whole"] is True
    assert json.loads(command("check", chain().write(path), "--json").out)["whole"] is False


def test_a_connection_that_this_machine_lacks_is_a_warning(command, tmp_path):
    path = file_to_file(step("TableOutput", connection="shared", table="t", commit=100)).write(tmp_path / "x.ktr")
    report = json.loads(command("check", path, "--json").out)
    assert (report["whole"], report["problems"]) == (True, [])
    assert "--connection shared=URL" in report["warnings"][0]


def test_a_guessed_type_is_marked(command, tmp_path):
    path = chain(select("anything"), constant(a="a")).write(tmp_path / "x.ktr")
    assert "anything: String (a guess)\n  a: String\n" in command("check", path).out


def test_a_job_is_followed_into_its_files(command, tmp_path):
    (tmp_path / "x.kjb").write_text(JOB)
    result = command("check", "x.kjb")
    assert result.status == 1
    assert "START -> Load (failure)" in result.out
    assert "load.ktr does not exist" in result.out
    (tmp_path / "sub").mkdir()
    file_to_file(step("SomePlugin")).write(tmp_path / "sub" / "load.ktr")
    report = json.loads(command("check", "x.kjb", "--json").out)
    assert (report["whole"], report["unset_variables"]) == (False, ["DATA"])
    assert "load.ktr: step 'SomePlugin'" in report["needs_pdi_for"][0]
    file_to_file().write(tmp_path / "sub" / "load.ktr")
    assert "No problems. It runs whole without PDI." in command("check", "x.kjb").out


@pytest.fixture
def project(tmp_path):
    (tmp_path / "sub").mkdir()
    file_to_file(constant(b="b")).write(tmp_path / "sub" / "ready.KTR")
    file_to_file(step("One")).write(tmp_path / "sub" / "load.ktr")
    file_to_file(step("<b>Two"), step("One")).write(tmp_path / "two.ktr")
    for name, steps in (("middle", [constant(b="b")]), ("only_ends", [])):
        ktr = file_to_file(*steps)
        ktr.steps[-1] = step("Dummy", "Write")
        ktr.steps[0] = step("SapInput", "Read")
        ktr.write(tmp_path / f"{name}.ktr")
    (tmp_path / "broken.ktr").write_text("<transformation>")
    (tmp_path / "x.kjb").write_text(JOB)
    return tmp_path


def test_a_folder_gets_a_migration_report(command, project):
    report = json.loads(command("check", project, "--format", "json").out)
    assert {file["file"]: (file["status"], file["whole"], file["verdict"]) for file in report["files"]} == {
        "broken.ktr": ("broken", False, "has problems"),
        "middle.ktr": ("arrow", False, "can be embedded"),
        "only_ends.ktr": ("arrow", False, "needs PDI"),
        "sub/load.ktr": ("pdi", False, "needs PDI"),
        "sub/ready.KTR": ("arrow", True, "runs whole"),
        "two.ktr": ("pdi", False, "needs PDI"),
        "x.kjb": ("job", False, "needs PDI"),
    }
    assert (report["version"], report["transformations"], report["without_pdi"], report["jobs"]) == (1, 6, 3, 1)
    assert report["obstacles"] == [
        {"feature": "One", "files": 2, "only_obstacle": 1},
        {"feature": "<b>Two", "files": 1, "only_obstacle": 0},
    ]
    assert [report["next_steps"][0][key] for key in ("feature", "frees")] == ["One", ["sub/load.ktr", "x.kjb"]]
    lines = [line.split() for line in command("check", project).out.splitlines()]
    assert lines[2:4] == [["needs", "PDI", "x.kjb", "One"], ["needs", "PDI", "-", "sub/load.ktr", "One"]]
    assert lines[-2:] == [["Transformations", "6", "1", "1", "3", "1"], ["Jobs", "1", "0", "0", "1", "0"]]


def test_the_report_as_a_page_keeps_text_as_text(command, project):
    page = html.fromstring(command("check", project, "--format", "html").out)
    assert [title.text for title in page.iter("h2")] == ["What would free the most", "x.kjb", "Files that no job calls"]
    assert "<b>Two" in [summary.text for summary in page.iter("summary")]
    assert list(page.iter("b")) == []
