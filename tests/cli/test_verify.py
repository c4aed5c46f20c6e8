"""`verify` with saved rows. tests/engines/pdi/test_commands.py runs both engines."""

import json

import pytest

from kettle_bridge.cli.main import main
from tests.support.warehouse import EXAMPLE

SAVED = EXAMPLE / "sample-pdi.json"


@pytest.fixture
def verify(capsys):
    def run(*options, step="Tidy names"):
        file, sample = EXAMPLE / "load_customers.ktr", EXAMPLE / "sample.csv"
        arguments = ["verify", file, "--input", sample, "--timezone", "UTC", "--output-step", step, *options]
        return main(list(map(str, arguments))), "".join(capsys.readouterr())

    return run


@pytest.mark.pdi
def test_the_examples_saved_rows_are_pdis(verify, tmp_path):
    assert verify("--save", tmp_path / "rows.json")[0] == 0
    assert json.loads((tmp_path / "rows.json").read_text()) == json.loads(SAVED.read_text())


def test_without_pdi_it_needs_saved_rows(verify, monkeypatch):
    monkeypatch.delenv("KETTLE_HOME", raising=False)
    status, message = verify()
    assert status == 1 and "No PDI was found" in message and "--against" in message
    assert verify("--against", SAVED) == (0, "The engines agree on all 4 rows. PDI's are the saved ones.\n")


def test_a_row_that_differs_from_the_saved_one_is_shown(verify, tmp_path):
    (tmp_path / "rows.json").write_text(SAVED.read_text().replace("Cork", "Graz"))
    status, message = verify("--against", tmp_path / "rows.json")
    assert status == 1 and "row 2, city: Arrow 'Cork', PDI 'Graz'" in message


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("{", "", "not a file that verify --save wrote"),
        ('"version": 1', '"version": 2', "not a file that verify --save wrote"),
        ('"Cork", ', "", "not a file that verify --save wrote"),
        ("Tidy names", "Other", "holds the rows of 'Other'"),
    ],
)
def test_a_wrong_file_is_refused(verify, tmp_path, old, new, words):
    (tmp_path / "rows.json").write_text(SAVED.read_text().replace(old, new))
    status, message = verify("--against", tmp_path / "rows.json")
    assert status == 1 and words in message


def test_a_step_that_writes_is_refused(verify):
    status, message = verify("--against", SAVED, step="Customer history")
    assert status == 1 and "'Customer history' would write once for each engine" in message
