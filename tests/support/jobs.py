"""Writes small jobs for tests, and compares how they end with Kitchen."""

import hashlib
import json
import re
import shutil
from dataclasses import dataclass, field
from itertools import pairwise

from kettle_bridge import KettleBridgeError, UnsupportedError, execute
from tests.support.ktr import Ktr, _xml, step
from tests.support.whole import DEFAULTS, files_in

HERE = "${Internal.Entry.Current.Directory}"


@dataclass
class Kjb:
    entries: list
    hops: list  # (from, to) for an unconditional hop, or (from, to, "success" or "failure")
    parameters: dict = field(default_factory=dict)
    connections: list = field(default_factory=list)
    name: str = "test"

    def xml(self):
        document = {
            "name": self.name,
            "parameters": {"parameter": [{"name": k, "default_value": v} for k, v in self.parameters.items()]},
            "connection": self.connections,
            "entries": {"entry": self.entries},
            "hops": {"hop": [_hop(*each) for each in self.hops]},
        }
        return '<?xml version="1.0" encoding="UTF-8"?>\n' + _xml("job", document)

    def write(self, path):
        path.write_text(self.xml(), encoding="utf-8")
        return path


def _hop(source, target, when="always"):
    """An end is a name, or a name and the number of a copy."""
    ends = {side: end if isinstance(end, tuple) else (end, 0) for side, end in (("from", source), ("to", target))}
    places = {**{side: end[0] for side, end in ends.items()}, **{f"{side}_nr": end[1] for side, end in ends.items()}}
    return {**places, "enabled": when != "never", "evaluation": when != "failure", "unconditional": when == "always"}


def entry(type, name=None, /, **options):
    return {"name": name or type, "type": type, "draw": True, "nr": 0, **options}


def start(**options):
    return entry("SPECIAL", "START", start=True, **options)


def in_turn(*entries, when="always", **options):
    """START, then the entries one after another. Twin names are numbered."""
    names = [each["name"] for each in entries]
    named = [
        each | {"name": f"{name} {at}"} if names.count(name := each["name"]) > 1 else each
        for at, each in enumerate(entries)
    ]
    hops = [
        (*pair, "always" if pair[0] == "START" else when) for pair in pairwise(["START", *(e["name"] for e in named)])
    ]
    return Kjb([start(), *named], hops, **options)


def table(*lines):
    return {"field": list(lines)}


def call(file, name=None, /, passes=(), pass_all=True, **options):
    """A Transformation or Job entry. `passes` has the name, field and value of each parameter."""
    listed = [{"name": each[0], "stream_name": each[1], "value": each[2]} for each in passes]
    parameters = {"pass_all_parameters": pass_all, "parameter": listed}
    located = {"specification_method": "filename", "filename": f"{HERE}/{file}", **options}
    return entry("JOB" if file.endswith(".kjb") else "TRANS", name or file, parameters=parameters, **located)


def note(text, name="Note", file="${DIR}/notes.txt"):
    return entry("WRITE_TO_FILE", name, filename=file, appendFile=True, content=text + "\n")


def set_variables(scope="CURRENT_JOB", /, **values):
    lines = [{"variable_name": k, "variable_value": v, "variable_type": scope} for k, v in values.items()]
    return entry("SET_VARIABLES", replacevars=True, fields=table(*lines))


def line_of(*steps, **options):
    return Ktr(list(steps), list(pairwise(each["name"] for each in steps)), **options)


def giving_rows(source):
    return line_of(source, step("RowsToResult"))


def showing(*texts, source=None, padded=True, **options):
    """A transformation that adds a line to notes.txt for each row of its source, with these texts resolved.

    Kettle pads all to the longest, so a recording would depend on the length of a path among them.
    """
    sizes = {} if padded else {"length": 0}
    fields = [{"name": f"v{at}", "variable": text, "type": "String", **sizes} for at, text in enumerate(texts)]
    file = {"name": "${DIR}/notes", "extention": "txt", "append": True, "add_to_result_filenames": False}
    output = step("TextFileOutput", separator="|", format="UNIX", file=file)
    return line_of(*filter(None, [source]), step("GetVariable", fields=table(*fields)), output, **options)


def ending(path, engine, observe=files_in, **options):
    """Each entry of the top job with its verdict and errors, the job's result, and what `observe` finds."""
    try:
        report = execute(path, engine=engine, **DEFAULTS | options)
    except UnsupportedError:
        raise
    except KettleBridgeError as error:
        print(f"{engine}: {error}")
        report = error.result
        if str(error).startswith(f"{path.name}: entry "):  # Kitchen does not list an entry that ends the whole job
            report.entries.pop()
    result = report.result
    found = {
        "success": report.success,
        "entries": [[each.name, each.success, each.errors] for each in report.entries if not each.depth],
        "numbers": {
            "errors": result.errors,
            "exit": result.exit_status,
            **{k: n for k, n in result.lines.items() if n},
        },
        "rows": [[part.meta.names, row] for part in result.rows for row in part.texts()],
        "files": sorted([file.uri, file.type] for file in result.files.values()),
        "left": observe(path.parent),
    }
    return json.loads(re.sub(re.escape(str(path.parent)), "${DIR}", json.dumps(found, default=str)))


def check_job(oracle, job, files=None, *, set_up=None, key="", live=False, ordered=True, name="test.kjb", **options):
    """Assert that the job ends as in Kitchen, and return that `ending`. A file that is None is a folder."""
    given = {
        label: each.xml() if hasattr(each, "xml") else each for label, each in {**(files or {}), name: job}.items()
    }
    folder = oracle.folder / "job"

    def run(engine):
        shutil.rmtree(folder, ignore_errors=True)
        for label, content in given.items():
            (folder / label if content is None else (folder / label).parent).mkdir(parents=True, exist_ok=True)
            if content is not None:
                (folder / label).write_bytes(content.encode() if isinstance(content, str) else content)
        variables = {"DIR": str(folder), **options.get("variables", {}), **((set_up and set_up(folder)) or {})}
        found = ending(folder / name, engine, **options | {"variables": variables})
        return found if ordered else found | {"entries": sorted(found["entries"]), "rows": sorted(found["rows"])}

    def assert_equal(got, expected, *names):
        assert got == expected, f"{' against '.join(names)}: {_differences(got, expected)}"

    plain = {label: value for label, value in options.items() if label not in ("observe", "repository")}
    digest = hashlib.sha256(repr([given, key, plain]).encode()).hexdigest()[:16]
    expected = run("pdi") if live else oracle.expected(digest, lambda: run("pdi"), assert_equal)
    assert_equal(run("arrow"), expected, "kettle-bridge", f"Kitchen for {job.entries[-1]}")
    return expected


def _differences(got, expected):
    if not isinstance(got, dict) or not isinstance(expected, dict):
        return got, expected
    pairs = {key: (got.get(key, "-"), expected.get(key, "-")) for key in {*got, *expected}}
    return {key: _differences(*pair) for key, pair in pairs.items() if pair[0] != pair[1]}


def verdicts(ended):
    return [success for name, success, _ in ended["entries"] if name != "START"]


def notes(ended):
    return ended["left"].get("notes.txt", "").splitlines()
