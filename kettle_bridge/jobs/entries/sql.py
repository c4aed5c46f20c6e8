import re
from collections.abc import Iterator
from contextlib import nullcontext

from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.connectors.databases.driver import DatabaseError
from kettle_bridge.connectors.databases.scripts import statements_of
from kettle_bridge.errors.masking import shown
from kettle_bridge.jobs.common.databases import connected, connection_of
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.values.conversion import codec_for

_BEGIN = re.compile(r"begin(\s+(work|transaction))?|start\s+transaction", re.IGNORECASE)
_END = re.compile(r"(commit|end|rollback)(\s+(work|transaction))?", re.IGNORECASE)


def _is_set(entry: Entry, tag: str) -> bool:
    return (entry.options.text(tag) or "").upper() == "T"


def _resolved(entry: Entry, script: str) -> str:
    return entry.resolve(script) if _is_set(entry, "useVariableSubstitution") else script


def _resources(entry: Entry) -> Iterator[Resource]:
    connection = entry.options.text("connection")
    if _is_set(entry, "sqlfromfile"):
        yield Resource(Access.READ, "file", entry.text("sqlfilename"))
        yield Resource(Access.WRITE, "sql", f"-- the statements of {entry.text('sqlfilename')}", connection)
    elif script := entry.options.text("sql"):
        yield Resource(Access.WRITE, "sql", _resolved(entry, script), connection)


@entry_type("SQL", "SQL", resources=_resources, check=connection_of)
def sql(entry: Entry) -> None:
    script = entry.options.text("sql")
    if _is_set(entry, "sqlfromfile"):
        content = entry.location(entry.text("sqlfilename")).read_bytes()
        script = "\n" + re.sub(r"\r\n?", "\n", content.decode(codec_for(entry.default_charset), "replace"))
        script = script.replace("\n\ufeff", "\n", 1)
    if not script:
        return
    with connected(entry) as database:
        entry.succeed()
        _run(entry, database, _resolved(entry, script))


def _run(entry: Entry, database: Database, script: str) -> None:
    """Kitchen commits each statement, so those before one that fails are kept. Only a stopped run keeps none."""
    single = _is_set(entry, "sendOneStatement")
    for part in [script] if single else _parts(script, database.connection.dialect.backslash_escapes):
        stands_alone = re.match(database.transaction.driver.outside_transactions, part.strip(), re.IGNORECASE)
        try:
            with nullcontext() if stands_alone else database.savepoint():
                database.run_script(part, single=single)
        except DatabaseError as error:
            if error.fatal:
                raise
            entry.fail(f"{error}, in {shown(part.strip(), 120)}")
            return


def _parts(script: str, backslash_escapes: bool) -> Iterator[str]:
    """Each statement, but those from the script's own BEGIN to its COMMIT together."""
    held: list[str] = []
    for statement in statements_of(script, backslash_escapes):
        held.append(statement)
        if _END.fullmatch(statement) or not _BEGIN.fullmatch(held[0]):
            yield "\n;".join(held)
            held.clear()
    if held:
        yield "\n;".join(held)
