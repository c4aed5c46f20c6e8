"""Files that travel with a transformation."""

import pickle
import shutil

import pyarrow as pa
import pytest

from kettle_bridge import KettleBridgeError
from kettle_bridge.documents.settings import settings_for
from kettle_bridge.documents.transformation import load_transformation
from kettle_bridge.engines.pdi import referenced_files as module
from kettle_bridge.engines.pdi.referenced_files import find_referenced_files
from kettle_bridge.runtime.engine_choice import prepare
from tests.engines.pdi.support import NUMBERS, load, mapping_step, sub_transformation
from tests.support.ktr import chain, step

HERE = "${Internal.Entry.Current.Directory}"


@pytest.fixture
def project(tmp_path):
    """main/ has the transformation, and lib/ a sub-transformation that looks names up in a file."""
    for folder in ("main/more", "lib"):
        (tmp_path / "my project" / folder).mkdir(parents=True)
    root = tmp_path / "my project"
    (root / "lib/names.csv").write_text("1;one\n2;two\n")
    (root / "main/unrelated.txt").write_text("private")
    (root / "main/more/part.txt").write_text("part")
    fields = [{"name": "id", "type": "Integer"}, {"name": "name", "type": "String"}]
    names = step(
        "CsvInput", "Names", filename=f"{HERE}/names.csv", separator=";", buffer_size=99, fields={"field": fields}
    )
    columns = {"key": {"name": "n", "field": "id"}, "value": {"name": "name", "rename": "name", "type": "String"}}
    sub = sub_transformation(step("StreamLookup", **{"from": "Names"}, lookup=columns))
    sub.steps.append(names)
    sub.hops.append(("Names", "StreamLookup"))
    sub.write(root / "lib/sub.ktr")
    return root


def referenced_by(project, *steps):
    document = load_transformation(chain(*steps).write(project / "main/test.ktr"))
    return find_referenced_files(document, [document.root], settings_for(document, timezone="UTC").variables)[0]


def test_only_the_files_and_folders_that_are_named_travel(project):
    found = referenced_by(project, mapping_step(f"{HERE}/../lib/sub.ktr"), step("Reader", folder=f"{HERE}/more"))
    travelled = pickle.loads(pickle.dumps(found)).contents
    assert {path.name for path in travelled} == {"sub.ktr", "names.csv", "part.txt"}


def test_a_worker_uses_its_own_files_only_if_they_are_the_same(project):
    found = pickle.loads(pickle.dumps(referenced_by(project, mapping_step(f"{HERE}/../lib/sub.ktr"))))
    found.machine = "another"
    with found.in_place(b"") as (path, _):
        assert path == project / "main/test.ktr"
    (project / "lib/names.csv").write_text("changed")
    with found.in_place(b"") as (path, _):
        assert (path.parent / "../lib/names.csv").read_text().startswith("1;one")
    assert not path.exists()


def test_files_past_the_limit_must_be_on_the_worker(project, monkeypatch):
    monkeypatch.setattr(module, "MAX_BYTES", 100)
    found = pickle.loads(pickle.dumps(referenced_by(project, mapping_step(f"{HERE}/../lib/sub.ktr"))))
    shutil.rmtree(project)
    with (
        pytest.raises(KettleBridgeError, match=r"needs .*names\.csv, which is not on this machine"),
        found.in_place(b""),
    ):
        pass


@pytest.mark.pdi
@pytest.mark.parametrize("filename", [f"{HERE}/../lib/sub.ktr", "../lib/sub.ktr", "${LIB}/sub.ktr"])
def test_a_worker_without_the_files_gives_the_same_rows(project, filename):
    transformation = load(chain(mapping_step(filename)), project / "main", variables={"LIB": project / "lib"})
    expected = transformation.run(NUMBERS)
    assert expected["name"].to_pylist()[:4] == [None, "one", "two", None]
    shipped = pickle.dumps(prepare(transformation.request, {"INPUT": NUMBERS.schema}))
    shutil.rmtree(project)
    assert pa.Table.from_batches(pickle.loads(shipped).stream_one(NUMBERS.to_batches())) == expected
