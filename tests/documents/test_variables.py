import pyarrow as pa
import pytest

from kettle_bridge import KettleBridgeError, StepError, Transformation
from tests.support.ktr import chain, step

ROW = pa.table({"n": [1]})


def getting(*texts, type="String", **options):
    fields = [{"name": f"v{at}", "variable": text, "type": type} for at, text in enumerate(texts)]
    return chain(step("GetVariable", fields={"field": fields}), **options)


def test_substitution(oracle):
    ktr = getting(
        "${A}-%%A%%",
        "${B}|${EMPTY}|${UNSET}|%%UNSET%%",
        "${NESTED} ${A",
        "$[41,42]$[zz]$[]$[43]",
        "100%% ${} $A",
        "${Internal.Transformation.Name} ${Internal.Transformation.Filename.Name} ${Internal.Step.Name}",
        "${Internal.Job.Name} ${Internal.Step.CopyNr}",
        parameters={"A": "default", "B": "b", "EMPTY": None},
    )
    oracle.check(ktr, ROW, parameters={"A": "given", "B": ""}, variables={"NESTED": "<${A}%%B%%>"})


def test_the_directory_variables_name_the_folder_of_the_file(tmp_path):
    ktr = getting("${Internal.Entry.Current.Directory}", "${Internal.Transformation.Filename.Directory}")
    (row,) = Transformation.load(ktr.write(tmp_path / "x.ktr")).run(ROW).to_pylist()
    assert row["v0"] == row["v1"] == f"file://{tmp_path}"


def test_kettle_properties_are_read_once_at_loading(tmp_path, monkeypatch):
    properties = tmp_path / ".kettle" / "kettle.properties"
    properties.parent.mkdir()
    properties.write_bytes(b"# comment\r\nCITY = S\\u00e3o \\\r\n  Paulo\r\nOTHER:x\r\n")
    monkeypatch.setenv("KETTLE_HOME", str(tmp_path))
    loaded = Transformation.load(getting("${CITY}", "${OTHER}").write(tmp_path / "x.ktr"), variables={"OTHER": 7})
    properties.unlink()
    assert loaded.run(ROW).to_pylist() == [{"n": 1, "v0": "São Paulo", "v1": "7"}]


def test_a_misspelt_parameter_is_an_error(tmp_path):
    path = getting("${RATE}", parameters={"RATE": "1"}).write(tmp_path / "x.ktr")
    with pytest.raises(KettleBridgeError, match="no parameter 'rate'; it declares 'RATE'"):
        Transformation.load(path, parameters={"rate": 2})


def test_a_password_stays_out_of_errors(tmp_path):
    path = getting("${DB_PASSWORD}", type="Integer", parameters={"DB_PASSWORD": "hunter2"}).write(tmp_path / "x.ktr")
    with pytest.raises(StepError, match=r"\*\*\*") as raised:
        Transformation.load(path).run(ROW)
    assert "hunter2" not in str(raised.value)
