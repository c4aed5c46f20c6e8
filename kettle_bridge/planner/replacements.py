"""Makes sure that nothing given in `connections=` or `tables=` is ignored."""

from kettle_bridge.documents.connections import Document
from kettle_bridge.documents.job import JobDocument
from kettle_bridge.documents.settings import Settings
from kettle_bridge.documents.variables import substitute
from kettle_bridge.errors import KettleBridgeError, UnsupportedError, quoted
from kettle_bridge.steps.registry import has_trait
from kettle_bridge.steps.traits import Trait


def check_replacements(document: Document, settings: Settings) -> None:
    """A misspelled name would leave the file's own database in use. Of a file that calls others, nothing is known."""
    if _calls_files(document):
        return
    for option, given, known in _names(document, settings):
        if unknown := [name for name in given if name.lower() not in known]:
            raise KettleBridgeError(
                f"{document.file}: {option} names {quoted(unknown)}, but the file has {quoted(sorted(known))}. "
                "Correct the name."
            )


def refuse_replacements_on_pdi(document: Document, settings: Settings) -> None:
    for option, given, known in _names(document, settings):
        if used := [name for name in given if name.lower() in known or _calls_files(document)]:
            raise UnsupportedError(
                f"{document.file}: PDI cannot take {option} for {quoted(used)}; "
                "leave that out and define it in the file, by variables, or in shared.xml",
                f"{option} on PDI",
            )


def _calls_files(document: Document) -> bool:
    return isinstance(document, JobDocument) or any(
        has_trait(s.type, Trait.CALLS_FILE) for s in document.steps.values()
    )


def _names(document: Document, settings: Settings) -> list[tuple[str, list[str], set[str]]]:
    """Each option, the names that it has, and those that the file has for it, in lower case."""
    if not settings.connections and not settings.tables:
        return []
    connections = {each.text("name") or each.value for each in document.root.walk() if each.tag == "connection"}
    tables = set()
    for step in document.root.all("step"):
        reads_dimension = step.text("type") == "DimensionLookup" and not step.flag("update")
        if step.text("type") != "DBLookup" and not reads_dimension:
            continue
        lookup = step if reads_dimension else step.child("lookup")
        schema, table = (substitute(lookup.text(tag) or "", settings.variables) for tag in ("schema", "table"))
        tables |= {table, f"{schema}.{table}" if schema else table}
    return [
        (option, list(given), {name.lower() for name in known if name and name.strip()})
        for option, given, known in (
            ("connections=", settings.connections, connections),
            ("tables=", settings.tables, tables),
        )
    ]
