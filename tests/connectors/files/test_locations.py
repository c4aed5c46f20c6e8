import gzip
import os
import pickle

import pytest

from kettle_bridge import StepError, UnsupportedError, execute
from kettle_bridge.connectors.files.locations import FileError, locate
from tests.support.readers import csv_input, fields, one_after_another, text_input, zipped
from tests.support.s3 import s3_server
from tests.support.sinks import text_file


@pytest.mark.parametrize(
    ("name", "filename", "uri"),
    [
        (r"C:\etl\in\..\a b.csv", r"C:\etl\a b.csv", "file:///C:/etl/a b.csv"),
        ("file:///C:/etl/a%20b.csv", r"C:\etl\a b.csv", "file:///C:/etl/a b.csv"),
        (r"in\a.csv", r"D:\work\in\a.csv", "file:///D:/work/in/a.csv"),
        (r"\in\a.csv", r"D:\in\a.csv", "file:///D:/in/a.csv"),
        (r"zip:C:\a.zip!\b.csv", "zip:file:///C:/a.zip!/b.csv", "zip:file:///C:/a.zip!/b.csv"),
        ("s3://key:se/cret@s3/bucket/a.csv", "s3://bucket/a.csv", "s3://bucket/a.csv"),
        ("hdfs://ann:secret@host:8020/a.csv", "hdfs://host:8020/a.csv", "hdfs://host:8020/a.csv"),
    ],
)
def test_names_on_windows(name, filename, uri):
    location = pickle.loads(pickle.dumps(locate(name, r"D:\work", windows=True)))
    assert (location.filename, location.uri) == (filename, uri)
    assert "cret" not in f"{location} {location!r}"


def test_other_schemes_and_stray_percent_signs():
    with pytest.raises(UnsupportedError, match="files at 'sftp:' are not supported"):
        locate("sftp://host/a.csv")
    with pytest.raises(FileError, match="Write it as %25"):
        locate("100%.csv")


def copy(folder, read):
    ktr = one_after_another(read, text_file("out", header=False)).write(folder / "t.ktr")
    execute(ktr, engine="arrow", variables={"DIR": folder})
    return (folder / "out").read_text().split()


def test_s3(tmp_path):
    with s3_server() as s3:
        for name, data in {
            "in/b.csv": b"2\n",
            "in/a.csv": b"1\n",
            "in/x.txt": b"0\n",
            "c.zip": zipped(c="a\n3\n"),
        }.items():
            with s3.open_output_stream(f"bucket/{name}") as file:
                file.write(data)
        listed = {"name": "s3://bucket/in", "filemask": r".*\.csv"}
        assert copy(tmp_path, text_input(file=listed, fields=fields(a="Integer"))) == ["1", "2"]
        assert copy(tmp_path, csv_input(filename="zip:s3://s3/bucket/c.zip!/c", fields=fields(a="Integer"))) == ["3"]
        with pytest.raises(StepError, match=r"step 'Read': file 's3://bucket/none' does not exist"):
            copy(tmp_path, csv_input(filename="s3://bucket/none", fields=fields(a="Integer")))


NUMBERS = "".join(f"{at}\n" for at in range(5000))
BLANKS = "\n" * 2**21


@pytest.mark.parametrize(
    ("data", "compression", "message"),
    [
        (gzip.compress(NUMBERS.encode())[:-20], "GZip", "cut off"),
        (b"", "GZip", "cut off"),
        (b"plain", "GZip", "of another kind"),
        (zipped(a=NUMBERS)[:-30], "Zip", "cut off"),
        (gzip.compress(BLANKS.encode()), "GZip", "zip bomb"),
        (zipped(a=BLANKS), "Zip", "zip bomb"),
    ],
    ids=range(6),
)
@pytest.mark.parametrize("by_uri", [False, True])
def test_damaged_archives_and_bombs_leave_the_old_output(tmp_path, monkeypatch, data, compression, message, by_uri):
    monkeypatch.setattr("kettle_bridge.connectors.files.archives.FREE_BYTES", 2**20)
    (tmp_path / "a").write_bytes(data)
    (tmp_path / "out").write_text("old")
    name = {"GZip": "gz:${DIR}/a", "Zip": "zip:${DIR}/a"}[compression] if by_uri else "a"
    read = text_input(name, file={"compression": "None" if by_uri else compression}, fields=fields(a="String"))
    with pytest.raises(StepError, match=f"step 'Read': cannot .*/a.*{message}"):
        copy(tmp_path, read)
    assert (tmp_path / "out").read_text() == "old"


def test_an_unreadable_file(tmp_path, monkeypatch):
    (tmp_path / "a.csv").touch()
    monkeypatch.setattr(os, "access", lambda path, mode: not str(path).endswith("a.csv"))
    with pytest.raises(StepError, match=r"cannot read '.*a\.csv': permission denied"):
        copy(tmp_path, csv_input(fields=fields(a="String")))


def test_a_link_to_a_folder_above(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    with pytest.raises(StepError, match="is a link to a folder above it"):
        copy(tmp_path, text_input(("", "none", None, False, True), fields=fields(a="String")))
