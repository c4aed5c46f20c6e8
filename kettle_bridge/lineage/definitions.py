"""Kylo's datasource definitions: which steps read or write what, and when two of those are the same thing."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import MISSING, asdict, dataclass, fields
from functools import cache
from os import PathLike
from typing import Any

from kettle_bridge.errors import KettleBridgeError, quoted
from kettle_bridge.lineage.json_files import read_json

SOURCE, DESTINATION = "SOURCE", "DESTINATION"
DATABASE, FILE, WEB_SERVICE = "DatabaseDatasource", "FileDatasource", "WebServiceDatasource"
DATA_FRAME = "DataFrameDatasource"

EXPRESSION = re.compile(r"\$\{([^}]*)\}")
# As in Kylo, `{connection:server}` is the `server` of the connection that the option `connection` names.
REFERENCE = re.compile(r"\{([^:}]+):([^}]+)\}")


@dataclass(frozen=True, kw_only=True)
class Definition:
    processorType: str
    connectionType: str
    datasourceType: str
    datasourcePropertyKeys: tuple[str, ...] = ()
    identityString: str
    title: str = ""
    description: str = ""


# For each type of datasource: its keys, identity, title and description, and the types that read and write it.
_BUILT_IN = {
    DATABASE: (
        ("server", "qualified_table", "table", "connection"),
        ("${server}/${qualified_table}", "${table}", "Table ${qualified_table} on ${connection}"),
        "TableInput DBLookup DBJoin DynamicSQLRow ExecSQL DimensionLookup CombinationLookup SQL WAIT_FOR_SQL "
        "EVAL_TABLE_CONTENT",
        "TableOutput InsertUpdate Update Delete SynchronizeAfterMerge PGBulkLoader MySQLBulkLoader OraBulkLoader "
        "ExecSQL DimensionLookup CombinationLookup SQL TRUNCATE_TABLES",
    ),
    FILE: (
        ("path", "file_name"),
        ("${path}", "${file_name}", "File ${path}"),
        "CsvInput ParallelGzipCsvInput FixedInput TextFileInput OldTextFileInput HadoopFileInputPlugin ExcelInput "
        "JsonInput getXMLData XMLInputStream YamlInput PropertyInput LoadFileInput CubeInput COPY_FILES MOVE_FILES "
        "ZIP_FILE UNZIP",
        "TextFileOutput TextFileOutputLegacy HadoopFileOutputPlugin ExcelOutput TypeExitExcelWriterStep JsonOutput "
        "XMLOutput SQLFileOutput CubeOutput COPY_FILES MOVE_FILES HTTP ZIP_FILE UNZIP WRITE_TO_FILE",
    ),
    WEB_SERVICE: (("url",), ("${url}", "${url}", "Web service ${url}"), "HTTP HTTPPOST Rest", "HTTPPOST Rest"),
    "KafkaDatasource": (
        ("directBootstrapServers", "topic"),
        ("kafka://${directBootstrapServers}/${topic}", "${topic}", "Kafka topic ${topic}"),
        "KafkaConsumerInput",
        "KafkaProducerOutput",
    ),
}
# The types whose analyzers decide whether anything is read or written.
ANALYSED_TYPES = frozenset(
    name.lower() for kind in (DATABASE, FILE, WEB_SERVICE) for names in _BUILT_IN[kind][2:] for name in names.split()
)


class Definitions:
    """The built-in definitions, with those of a user's file in place of any for the same type and direction."""

    def __init__(self, own: Sequence[Definition] = (), track: Collection[str] | None = None) -> None:
        built_in = {definition.processorType.lower() for definition in _built_in()}
        self.added_types = [each.processorType for each in own if each.processorType.lower() not in built_in]
        self.in_force = updated(_built_in(), own)
        track = [track] if isinstance(track, str) else track
        self._track = None if track is None else {name.lower() for name in track}
        if track is not None:
            self.in_force = _tracked(self.in_force, track)
        self._by_key = defaultdict(list)
        for definition in self.in_force:
            self._by_key[_key(definition)].append(definition)

    def of(
        self, processor_type: str, connection_type: str, datasource_type: str | None = None, by_default: bool = False
    ) -> list[Definition]:
        """With `by_default`, a type that has none gets the usual one for that type of datasource, if it is tracked."""
        listed = self._by_key.get((processor_type.lower(), connection_type), [])
        if not datasource_type:
            return listed
        found = [each for each in listed if each.datasourceType == datasource_type or each not in _built_in()]
        is_tracked = self._track is None or datasource_type.lower() in self._track
        return found or [_usual(processor_type, connection_type, datasource_type)] * (by_default and is_tracked)


def definitions_in_force(
    definitions: str | PathLike[str] | None = None, track: Collection[str] | None = None
) -> list[dict[str, Any]]:
    """The definitions that an analysis with these options uses, as a definitions file would hold them."""
    return as_json(Definitions(read_definitions(definitions), track).in_force)


def as_json(definitions: Sequence[Definition]) -> list[dict[str, Any]]:
    return [asdict(each) | {"datasourcePropertyKeys": list(each.datasourcePropertyKeys)} for each in definitions]


def updated(definitions: Sequence[Definition], newer: Sequence[Definition]) -> list[Definition]:
    """Each newer one takes the place of those for the same type and direction."""
    replaced = set(map(_key, newer))
    return [*(definition for definition in definitions if _key(definition) not in replaced), *newer]


def expression_name(key: str) -> str:
    """The name by which `${...}` refers to a property key."""
    reference = REFERENCE.fullmatch(key)
    return reference[2] if reference else key


def _key(definition: Definition) -> tuple[str, str]:
    return definition.processorType.lower(), definition.connectionType


def _usual(processor_type: str, connection_type: str, datasource_type: str) -> Definition:
    keys, (identity, title, description), _, _ = _BUILT_IN[datasource_type]
    return Definition(
        processorType=processor_type,
        connectionType=connection_type,
        datasourceType=datasource_type,
        datasourcePropertyKeys=keys,
        identityString=identity,
        title=title,
        description=description,
    )


@cache
def _built_in() -> list[Definition]:
    return [
        _usual(processor_type, connection_type, datasource_type)
        for datasource_type, (_, _, readers, writers) in _BUILT_IN.items()
        for connection_type, processor_types in ((SOURCE, readers), (DESTINATION, writers))
        for processor_type in processor_types.split()
    ]


def _tracked(definitions: list[Definition], track: Collection[str]) -> list[Definition]:
    def names(definition: Definition) -> set[str]:
        return {definition.datasourceType.lower(), definition.processorType.lower()}

    known = set().union(*map(names, definitions))
    if unknown := [name for name in track if name.lower() not in known]:
        types = sorted({definition.datasourceType for definition in definitions})
        raise KettleBridgeError(
            f"no definition is for {quoted(unknown)}. Track a step type that has one, or one of {quoted(types)}."
        )
    return [definition for definition in definitions if names(definition) & {name.lower() for name in track}]


def read_definitions(path: str | PathLike[str] | None) -> list[Definition]:
    return checked_definitions(read_json(path), str(path)) if path else []


def checked_definitions(listed: Any, source: str) -> list[Definition]:
    if not isinstance(listed, list):
        raise KettleBridgeError(f"{source}: must hold a list of definitions. Put them in [ ].")
    return [_checked(entry, f"{source}: definition {number}") for number, entry in enumerate(listed, 1)]


def _checked(entry: Any, place: str) -> Definition:
    known = {field.name: field.default for field in fields(Definition)}
    if not isinstance(entry, Mapping):
        raise KettleBridgeError(f"{place}: must be an object with the keys {quoted(known)}.")
    if unknown := [key for key in entry if key not in known]:
        raise KettleBridgeError(f"{place}: has the unknown key {quoted(unknown)}. The keys are {quoted(known)}.")
    if missing := [key for key, default in known.items() if default is MISSING and not entry.get(key)]:
        raise KettleBridgeError(f"{place}: lacks {quoted(missing)}. Add it.")
    texts = {key: value for key, value in entry.items() if value is not None}
    keys = texts.pop("datasourcePropertyKeys", [])
    if not isinstance(keys, list) or not all(isinstance(key, str) for key in keys):
        raise KettleBridgeError(f"{place}: 'datasourcePropertyKeys' must be a list of strings.")
    if wrong := [key for key, value in texts.items() if not isinstance(value, str)]:
        raise KettleBridgeError(f"{place}: {quoted(wrong)} must be a string.")
    texts = {key: value.strip() for key, value in texts.items()}
    if blank := [key for key, default in known.items() if default is MISSING and not texts[key]]:
        raise KettleBridgeError(f"{place}: {quoted(blank)} is blank. Give it a value.")
    texts["connectionType"] = texts["connectionType"].upper()
    if texts["connectionType"] not in (SOURCE, DESTINATION):
        raise KettleBridgeError(f"{place}: connectionType is '{entry['connectionType']}'. Use SOURCE or DESTINATION.")
    names = {expression_name(key.strip()) for key in keys}
    if unlisted := [name for text in texts.values() for name in EXPRESSION.findall(text) if name not in names]:
        raise KettleBridgeError(f"{place}: uses {quoted(dict.fromkeys(unlisted))}. Add it to datasourcePropertyKeys.")
    return Definition(**texts, datasourcePropertyKeys=tuple(key.strip() for key in keys))
