"""Compares what a whole run leaves behind with what real PDI leaves."""

import hashlib
import json
import shutil

from kettle_bridge import StepError, UnsupportedError, execute
from kettle_bridge.errors import KettleBridgeError

DEFAULTS = {"locale": "en_US", "timezone": "UTC"}


def files_in(folder):
    """Every file and folder below it, byte for byte, with the folder's own path taken out."""
    return {
        path.relative_to(folder).as_posix(): (
            path.read_bytes().replace(bytes(folder), b"${DIR}").decode("latin-1") if path.is_file() else None
        )
        for path in sorted(folder.rglob("*"))
        if path.suffix not in (".ktr", ".kjb")
    }


def check_whole(oracle, document, files=None, *, observe=files_in, set_up=None, key="", name="test.ktr", **options):
    """Assert that `execute` ends as PDI did, and return that: `{"left": observe(folder)}` or `{"fails_in": step}`.

    Each engine starts in a fresh folder, `${DIR}`, with the `files`: text, bytes or documents by name. `set_up(folder)`
    prepares anything else, such as tables, and gives further variables; `key` tells its versions apart.
    """
    given = {label: _content(each) for label, each in {**(files or {}), name: document}.items()}
    digest = hashlib.sha256(repr([given, key, options]).encode()).hexdigest()[:16]
    folder = oracle.folder / "whole"

    def run(engine):
        shutil.rmtree(folder, ignore_errors=True)
        for label, content in given.items():
            (folder / label).parent.mkdir(parents=True, exist_ok=True)
            (folder / label).write_bytes(content)
        variables = {"DIR": str(folder), **options.get("variables", {}), **((set_up and set_up(folder)) or {})}
        try:
            execute(folder / name, engine=engine, **DEFAULTS | options | {"variables": variables})
        except UnsupportedError:
            raise
        except KettleBridgeError as error:
            print(f"{engine}: {error}")
            return {"fails_in": error.step if isinstance(error, StepError) else None}
        return {"left": json.loads(json.dumps(observe(folder), default=str))}

    expected = oracle.expected(digest, lambda: run("pdi"), _assert_equal)
    _assert_equal(run("arrow"), expected, "Arrow", "PDI")
    return expected


def _content(file):
    text = file.xml() if hasattr(file, "xml") else file
    return text.encode() if isinstance(text, str) else text


def _assert_equal(got, expected, *names):
    assert got == expected, " against ".join(names)
