"""The script of a JavaScript job entry, whose last value decides the entry's result."""

import json
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import Any

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.errors.masking import masked
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.languages.javascript import names
from kettle_bridge.languages.javascript.compiled import CompiledScripts
from kettle_bridge.languages.javascript.context import Surroundings
from kettle_bridge.languages.javascript.rewriting import rewritten
from kettle_bridge.languages.javascript.syntax import ParsedScript, parse_script, parts, within
from kettle_bridge.languages.javascript.usage import Usage
from kettle_bridge.values.conversion import to_integer, to_number, to_string
from kettle_bridge.values.results import Result, ResultRows

# What runtime/job.js offers of each object.
_MEMBERS = {
    "parent_job": "getVariable setVariable getParameterValue getJobname getParentJob",
    "_entry_": "getVariable setVariable getName logBasic logMinimal logError logDetailed logDebug",
    "previous_result": """getRows getResult getNrErrors getEntryNr getExitStatus setExitStatus getNrFilesRetrieved
        getResultFiles getResultFilesList getNrLinesInput getNrLinesOutput getNrLinesRead getNrLinesWritten
        getNrLinesUpdated getNrLinesRejected getNrLinesDeleted""",
}
# The layout of a step without fields.
_NO_FIELDS = {
    **{name: [] for name in "inputFields outputFields argumentFields resultSources discardedVariables".split()},
    **{name: [] for name in "failsAfterReplacing tabNames loadedTabs".split()},
    **dict.fromkeys("isCompatible readsRow changesRow readsTexts readsMeta putsRows catches keepsRows".split(), False),
    "transformationName": False,
}


class JobScript:
    """Raises `UnsupportedError` at once for what its text shows that only PDI can run."""

    def __init__(self, text: str, entry: str, environment: Environment, unknowable: str) -> None:
        if not find_spec("quickjs"):
            raise UnsupportedError("JavaScript needs the package quickjs-ng", "quickjs-ng is not installed")
        empty, script = parse_script("", ""), parse_script(entry, _keeping_its_value(parse_script(entry, text)))
        self.usage = Usage([empty, script, empty])
        self.usage.refuse_what_cannot_run((), is_compatible=False)
        for name, members in _MEMBERS.items():
            for _, node in self.usage.references(name):
                member = script.parents[node].child_by_field_name("property")
                if member and script.text(member) not in members.split():
                    raise script.refusal(node, f"{name}.{script.text(member)}", script.text(member))
        self.unknowable = unknowable
        self.program = CompiledScripts(
            tuple((rewritten(each, environment.has_old_rhino, False), each.declared) for each in self.usage.scripts),
            _NO_FIELDS | {"remembersMatches": self.usage.remembers_matches},
            (),
            (),
            Surroundings(environment, entry, {}, unknowable, masked),
            row_by_row=False,
            writes_to_log=bool(self.usage.mentioned & names.LOGGING),
        )

    def evaluate(
        self, result: Result, jobs: list[dict[str, Any]], own: Mapping[str, str], carry_out: Callable[..., None]
    ) -> bool:
        """`jobs` are the entry's job and those above. `carry_out` gets what the script has set, even if it fails."""
        from kettle_bridge.languages.javascript.run import Engine

        reads_rows = "rows" in self.usage.mentioned or "getRows" in self.usage.members
        given = {
            "result": {name: value for name, value in vars(result).items() if name not in ("rows", "files")},
            "fileCount": len(result.files),
            "rows": [row for part in result.rows for row in _described(part)] if reads_rows else [],
            "jobs": jobs,
            "entry": {"name": self.program.surroundings.step, "variables": dict(own)},
        }
        engine = Engine(self.program)
        try:
            return bool(engine.outcome("evaluate", json.dumps(given)))
        finally:
            for action in json.loads(engine.call(engine.run, "actions")):
                carry_out(*action)


def _keeping_its_value(script: ParsedScript) -> str:
    """A script's value is that of the last expression statement that ran outside its functions."""
    source = script.source
    statements = [node for node in within(script.root, into_functions=False) if node.type == "expression_statement"]
    for statement in reversed(statements):
        start, end = parts(statement)[0].byte_range
        source = source[:start] + b"_value_ = (" + source[start:end] + b")" + source[end:]
    return source.decode()


def _described(part: ResultRows) -> list[dict[str, Any]]:
    """Each value in the forms that a row's getters give; false where Kettle cannot convert it."""

    def form(convert: Callable[..., Any], *value: Any) -> Any:
        try:
            converted = convert(*value)
        except RowError:
            return False
        return None if converted is None else str(converted)

    forms = (to_string, to_integer, to_number)
    names = [name.lower() for name in part.meta.names]
    return [
        {"names": names, "values": [[form(each, *cell) for each in forms] for cell in zip(row, part.meta, strict=True)]}
        for row in part.values()
    ]
