"""`kettle-bridge doctor` and `kettle-bridge verify`, and the comparison behind it."""

from pathlib import Path

import pytest

from kettle_bridge.api.verification import differences, listed
from kettle_bridge.cli.main import main
from kettle_bridge.documents.install import find_install
from tests.support.ktr import Ktr, chain, injector, step

FULLNAME = Path(__file__).parents[3] / "transforms/fullname.ktr"
FIELDS = [["s", "String"], ["d", "Date"]]


def rows(*values, fields=FIELDS):
    return {"outputs": {"OUT": {"fields": fields, "rows": list(values)}}}


def test_differences_name_the_row_the_field_and_both_values():
    assert list(differences(rows(["a", 0], ["", 0], ["c", 5]), rows(["a", 0], [None, 0]))) == [
        "OUT, row 2, s: Arrow '', PDI null in (null, 1970-01-01T00:00:00.000Z)",
        "OUT, row 3: Arrow has ('c', 1970-01-01T00:00:00.005Z), PDI has no such row",
    ]


def test_differences_in_fields_and_in_failing():
    assert list(differences(rows(fields=FIELDS[:1]), rows())) == [
        "OUT, fields: Arrow (s String), PDI (s String, d Date)"
    ]
    assert list(differences(rows(), {"fails_in": "X"})) == ["Arrow gives rows, PDI fails in step 'X'"]
    assert not list(differences({"fails_in": "X"}, {"fails_in": "X"}))


def test_order_counts_unless_the_rows_are_sorted():
    forwards, backwards = rows(["a", 0], ["b", 0]), rows(["b", 0], ["a", 0])
    assert list(differences(forwards, backwards))
    assert not list(differences(listed(forwards, ordered=False), listed(backwards, ordered=False)))


def test_doctor_without_pdi_says_how_to_set_one(monkeypatch, capsys, tmp_path):
    monkeypatch.delenv("KETTLE_HOME", raising=False)
    assert main(["doctor"]) == 0
    report = capsys.readouterr().out
    assert all(words in report for words in ("KETTLE_HOME is not set", "pyspark", "java"))
    assert main(["doctor", "--kettle-home", str(tmp_path)]) == 1
    assert "lib/kettle-core*.jar" in capsys.readouterr().out


@pytest.mark.pdi
def test_doctor_reports_pdi_and_its_plugins(capsys):
    assert main(["doctor"]) == 0
    report = capsys.readouterr().out
    install = find_install()
    folders = [child.name for folder in install.plugin_folders() for child in folder.iterdir() if child.is_dir()]
    assert all(words in report for words in (install.version, *folders, "built in", "Java"))


@pytest.fixture
def verify(tmp_path, capsys):
    (tmp_path / "in.csv").write_text("firstname,lastname\nstraße,a\n,b\nc,\n", encoding="utf-8")

    def run(path):
        status = main(["verify", str(path), "--input", str(tmp_path / "in.csv"), "--timezone", "UTC", "--show", "2"])
        return status, capsys.readouterr().out

    return run


@pytest.mark.pdi
def test_verify_says_that_the_engines_agree(verify):
    assert verify(FULLNAME) == (0, "The engines agree on all 3 rows.\n")


@pytest.mark.pdi
def test_verify_shows_the_first_differing_rows(verify, tmp_path):
    random = step("RandomValue", fields={"field": {"name": "r", "type": "random number"}})
    status, report = verify(chain(random).write(tmp_path / "random.ktr"))
    assert status == 1
    assert "differ in 3 places" in report
    assert "row 2, r: Arrow" in report
    assert "row 3" not in report


@pytest.mark.pdi
def test_verify_ignores_order_where_hops_merge(verify, tmp_path):
    steps = [injector(), *(step("Dummy", name) for name in ("A", "B", "OUTPUT"))]
    ktr = Ktr(steps, [("INPUT", "A"), ("INPUT", "B"), ("A", "OUTPUT"), ("B", "OUTPUT")])
    status, report = verify(ktr.write(tmp_path / "merge.ktr"))
    assert status == 0
    assert "no fixed order" in report
