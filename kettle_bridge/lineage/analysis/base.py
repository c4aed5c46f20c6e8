"""The base class of `StepAnalysis` and `EntryAnalysis`."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kettle_bridge.documents.connections import replacement_for
from kettle_bridge.documents.element import Element
from kettle_bridge.documents.secrets import is_secret_name
from kettle_bridge.documents.variables import local_path
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.lineage.analysis.connections import Database, connection_named, database_of
from kettle_bridge.lineage.analysis.datasources import Datasource
from kettle_bridge.lineage.analysis.files import called_location
from kettle_bridge.lineage.analysis.instance import Instance, PassedRows
from kettle_bridge.lineage.analysis.project import Project
from kettle_bridge.lineage.analysis.variables import Value, Variables
from kettle_bridge.lineage.definitions import ANALYSED_TYPES, DESTINATION, REFERENCE, SOURCE
from kettle_bridge.lineage.graph import ENTRY, GraphTooLargeError, Node


class Analysis:
    def __init__(
        self, project: Project, instance: Instance, node: Node, type: str, options: Element, variables: Variables
    ) -> None:
        self.name, self.type, self.options = node.name, type, options
        self.instance, self.node, self.variables = instance, node, variables
        self.project, self.graph = project, project.graph
        self._declared: set[str] = set()  # the connection types that the analyzer has seen to
        node.properties["lineage"] = "exact"

    def resolve(self, text: str | None) -> str:
        """The text with the variables that are known. The others stay as they are written."""
        return self.variables.resolve(text or "")

    def option(self, path: str) -> str:
        """The resolved text at a path in the XML, such as `file/name`; empty if there is none."""
        return self.resolve(self.options.text(path))

    def assume(self, reason: str) -> None:
        """Mark the lineage as assumed rather than exact."""
        self.node.properties["lineage"] = "assumed"
        self.node.properties.setdefault("reason", reason)

    def report(self, problem: str) -> None:
        kind = self.node.type.split()[-1].lower()
        self.project.report(f"{self.instance.node}: {kind} '{self.name}': {problem}")

    def source(self, **properties: str) -> Datasource | None:
        """The datasource that this type's SOURCE definition names; None if it is not tracked.

        A definition's keys are looked up in `properties`, and then in the XML.
        """
        return self.datasource(SOURCE, properties)

    def destination(self, **properties: str) -> Datasource | None:
        """Like `source`, for what is written."""
        return self.datasource(DESTINATION, properties)

    def database(self, name: str | None = None) -> Database:
        """The database of this connection, by default the `connection` option's, which becomes a dependency."""
        name = self.resolve(name) or self.option("connection")
        replacement = replacement_for(self.project.connections, name)
        database = database_of(self.instance.document.root, name, self.resolve, replacement)
        connection = self.project.catalog.connection(database.connection, database.address)
        self.graph.link(connection, "dependencyof", self.node)
        return database

    def record_use(self, nodes: Iterable[Node], kind: str, assumed: bool = False) -> None:
        for node in nodes:
            self.graph.link(self.node, "uses", node, kind=kind, assumed=assumed)

    def join(self, left: Iterable[Node], right: Sequence[Node]) -> None:
        for one in left:
            for other in right:
                if one is not other:
                    self.graph.link(one, "joins", other)
                    self.graph.link(other, "joins", one)

    def project_file(self, location: str, what: str) -> Path | None:
        """A file that the project keeps beside its transformations and jobs. One that is missing is reported."""
        beside = self.instance.document.path
        self.project.files.looked_for.add(path := local_path(location, beside))
        if os.path.isfile(path):
            return path
        self.report(f"its {what} {self.project.files.missing(location, beside)}")
        return None

    def call(
        self, parameters: Mapping[str, Value], rows_in: Mapping[str | None, PassedRows], inherits: bool = True
    ) -> Instance | None:
        """Analyse the file that the options name. None if it cannot be found or read."""
        location = called_location(self.options, self.resolve)
        found = self.project.files.find_called(location, self.instance.document.path, self.report)
        if found is None:
            self.assume("the file that it runs was not analysed")
            return None
        document, guessed = found
        # A job's variables always reach what it runs; a step's only if it passes them all.
        visible = self.variables if inherits or self.node.type == ENTRY else Variables().updated(self.project.given)
        child = self.project.instance_of(document, visible, parameters, rows_in, inherits)
        self.graph.link(self.node, "executes", child.node, assumed=guessed)
        if guessed:
            self.assume("the file that it runs was found by its name alone")
        return child

    @contextmanager
    def reporting_failures(self, recover: Callable[[], Any]) -> Iterator[None]:
        """One faulty analyzer, which may be a plugin's, must not end the analysis of a project."""
        try:
            yield
        except GraphTooLargeError:
            raise
        except Exception as error:
            cause = str(error) if isinstance(error, KettleBridgeError) else f"its analyzer failed: {error!r}"
            self.report(cause)
            self.assume(cause)
            recover()

    def defined_datasource(self, connection_type: str) -> Datasource | None:
        """The datasource of a definition that the analyzer took no notice of."""
        if connection_type in self._declared or self.type.lower() in ANALYSED_TYPES:
            return None
        return self.datasource(connection_type, {})

    def datasource(
        self, connection_type: str, properties: Mapping[str, str], type: str | None = None, by_default: bool = False
    ) -> Datasource | None:
        """`type` is the type of datasource that the properties are for, if that is known."""
        self._declared.add(connection_type)
        found = [
            self.project.catalog.datasource(
                definition, lambda key: self._property(key, properties), self.instance.label
            )
            for definition in self.project.definitions.of(self.type, connection_type, type, by_default)
        ]
        for datasource in found:
            if connection_type == SOURCE:
                self.graph.link(datasource.node, "isreadby", self.node)
            else:
                self.graph.link(self.node, "writesto", datasource.node)
        return found[0] if found else None

    def _property(self, key: str, properties: Mapping[str, str]) -> str:
        if key in properties:
            return properties[key]
        reference = REFERENCE.fullmatch(key)
        path = reference[2] if reference else key
        if is_secret_name(path):
            return "***"
        if reference is None:
            return self.option(path)
        connection = connection_named(self.instance.document.root, self.option(reference[1]))
        return self.resolve(connection.text(path)) if connection else f"${{{path}}}"
