"""Compares the rows that steps read from files with those that real PDI reads."""

import hashlib
import io
import json
import os
import zipfile
from itertools import pairwise

from tests.support.ktr import Ktr, step, with_error_hop
from tests.support.oracle import DEFAULTS, assert_same, outcome
from tests.support.sinks import check_written, text_file

MODIFIED = 1_700_000_000
ADDITIONAL = {
    "shortFileFieldName": "short",
    "extensionFieldName": "ext",
    "pathFieldName": "folder",
    "sizeFieldName": "bytes",
    "hiddenFieldName": "hidden",
    "lastModificationTimeFieldName": "modified",
    "uriNameFieldName": "file_uri",
    "rootUriNameFieldName": "root",
}
NAME_AND_NUMBER = {"include": True, "include_field": "file", "rownum": True, "rownum_field": "nr"}


def fields(**described):
    """Each is a type, or a dict of options."""
    lines = ({"type": each} if isinstance(each, str) else each for each in described.values())
    return {"field": [{"name": name, "type": "String", **line} for name, line in zip(described, lines, strict=True)]}


def listed(*entries, **options):
    """A step's `<file>`. An entry is a name below `${DIR}`, or (name, mask, exclude, required, subfolders)."""
    rows = [
        (*entry, None, None, None, None)[:5] if isinstance(entry, tuple) else (entry, *[None] * 4) for entry in entries
    ]
    names, masks, excludes, required, subfolders = (list(column) for column in zip(*rows, strict=True))
    return {
        "name": [name if "${DIR}" in name else "${DIR}/" + name for name in names],
        "filemask": masks,
        "exclude_filemask": excludes,
        "file_required": [bool(each) for each in required],
        "include_subfolders": [bool(each) for each in subfolders],
        **options,
    }


def file_names(*entries, **options):
    return step("GetFileNames", "Names", file=listed(*entries), **options)


def csv_input(name="a.csv", /, **options):
    usual = {"separator": ",", "enclosure": '"', "header": True, "buffer_size": 50000, "newline_possible": False}
    return step(options.pop("type", "CsvInput"), "Read", **{"filename": "${DIR}/" + name, **usual, **options})


def text_input(*entries, type="TextFileInput", file=None, **options):
    usual = {"separator": ",", "enclosure": '"', "format": "mixed", "header": False}
    return step(type, "Read", file=listed(*entries or ["a.txt"], **{"type": "CSV", **(file or {})}), **usual | options)


def one_after_another(*steps):
    steps = [*steps, step("Dummy", "OUTPUT")]
    return Ktr(steps, list(pairwise(each["name"] for each in steps)))


def zipped(**members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name, (2020, 1, 2, 3, 4, 6)), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    for path in [folder, *folder.rglob("*")]:
        os.utime(path, (MODIFIED, MODIFIED))


def check_read(oracle, steps, files, key=None, live=False, **options):
    """Assert that both engines end alike on these files in `${DIR}`. Gives OUTPUT's rows, or None if they fail.

    `key` stands for files whose bytes differ from one run to the next. With `live`, nothing is recorded.
    """
    ktr = steps if isinstance(steps, Ktr) else one_after_another(*steps if isinstance(steps, list) else [steps])
    digest = hashlib.sha256(repr([ktr.xml(), key or files, options]).encode()).hexdigest()[:16]
    folder = oracle.folder / digest / "data"
    folder.mkdir(parents=True, exist_ok=True)
    write_files(folder, files)
    path = ktr.write(folder.parent / "test.ktr")
    variables = {"DIR": str(folder), **options.get("variables", {})}
    options = DEFAULTS | {"input_step": []} | options | {"variables": variables}

    def run(engine):
        return json.loads(json.dumps(outcome(path, [], engine, True, options)).replace(str(folder), "${DIR}"))

    expected = run("pdi") if live else oracle.expected(digest, lambda: run("pdi"), assert_same)
    assert_same(run("arrow"), expected, "Arrow", "PDI")
    return expected["outputs"]["OUTPUT"]["rows"] if "outputs" in expected else None


def check_both_hops(oracle, read, files, **options):
    """The files OUTPUT and REJECTED, into which a whole run writes the rows that go on and those of the error hop."""
    ktr = with_error_hop(one_after_another(read), read["name"], **options)
    ktr.steps[1:] = [text_file("OUTPUT"), text_file("REJECTED")]
    return check_written(oracle, ktr, files)
