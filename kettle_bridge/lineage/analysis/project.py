"""Analyses files into one graph, following each into those that it runs."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache
from pathlib import Path

from kettle_bridge.documents.element import Element
from kettle_bridge.documents.job import JobDocument
from kettle_bridge.documents.secrets import is_secret_name, secrets_in
from kettle_bridge.documents.variables import internal_variables, names_in
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.lineage.analysis.datasources import Catalog
from kettle_bridge.lineage.analysis.files import Files
from kettle_bridge.lineage.analysis.instance import Document, Instance, PassedRows
from kettle_bridge.lineage.analysis.rows import Rows, Undeclared
from kettle_bridge.lineage.analysis.variables import Value, Variables
from kettle_bridge.lineage.definitions import Definitions
from kettle_bridge.lineage.graph import ENTRY, JOB, STEP, TRANSFORMATION, Graph, Node
from kettle_bridge.lineage.redaction import Redactor
from kettle_bridge.lineage.traversal import breadth_first
from kettle_bridge.steps.registry import has_trait
from kettle_bridge.steps.traits import Trait

MAX_DEPTH = 30
MAX_CALLS_OF_A_FILE = 2_000

RowsIn = Mapping[str | None, PassedRows]


class Project:
    def __init__(
        self,
        paths: Sequence[Path],
        definitions: Definitions,
        variables: Mapping[str, str],
        analyze: Callable[["Project", Instance], None],
    ) -> None:
        self._analyze = analyze
        self.graph = Graph()
        self.definitions, self.catalog = definitions, Catalog(self.graph)
        self.undeclared: list[Undeclared] = []
        self.hops: list[tuple[Rows, Node]] = []  # rows, and the step that they arrive at
        self._problems: dict[str, None] = {}
        self.files = Files(paths, self.report)
        self.given = variables
        self.connections: Mapping[str, object] = {}  # what a run has in place of the files' own
        self.secrets: set[str] = set()
        self._instances: dict[Hashable, Instance] = {}
        self._in_progress: dict[Document, Instance] = {}
        self._calls: Counter[Document] = Counter()
        self._mentioned = cache(_mentioned_variables)

    def report(self, problem: str) -> None:
        self._problems[problem] = None

    def note_secret(self, name: str, value: Value) -> None:
        if is_secret_name(name) and isinstance(value, str):
            self.secrets.update(secrets_in(Element(""), {name: value}))

    def analyze_all(self, parameters: Mapping[str, str]) -> None:
        for document in self.files.callers_first():
            if not self._calls[document]:
                own = {name: value for name, value in parameters.items() if name in document.parameters}
                self.instance_of(document, Variables().updated(self.given), own, {})
        present = {part.properties["pluginId"].lower() for part in self.graph.of_type(STEP, ENTRY)}
        for name in self.definitions.added_types:
            if name.lower() not in present:
                self.report(f"a definition is for '{name}', but no step or entry has that type. Check its spelling.")

    def instance_of(
        self,
        document: Document,
        outer: Variables,
        parameters: Mapping[str, Value],
        rows_in: RowsIn,
        inherits: bool = True,
    ) -> Instance:
        """Calls that cannot differ share one instance. So does a file that runs itself."""
        if document in self._in_progress:
            return self._in_progress[document]
        variables = self.variables_of(document, outer, parameters, inherits)
        key = (document, self._call_key(document, variables, rows_in))
        if key not in self._instances:
            if len(self._in_progress) >= MAX_DEPTH or self._calls[document] >= MAX_CALLS_OF_A_FILE:
                raise KettleBridgeError(
                    f"{document.file} is past the limits of {MAX_DEPTH} levels or {MAX_CALLS_OF_A_FILE:,} different "
                    "calls of one file. Analyse it apart."
                )
            self._instances[key] = self._in_progress[document] = instance = self.start(document, variables, rows_in)
            try:
                self._analyze(self, instance)
            finally:
                del self._in_progress[document]
        return self._instances[key]

    def start(self, document: Document, variables: Variables, rows_in: RowsIn) -> Instance:
        self._calls[document] += 1
        description = document.root.text("info/description") or document.root.text("description")
        node = self.graph.add(
            JOB if isinstance(document, JobDocument) else TRANSFORMATION,
            document.name or document.path.stem,
            path=self.files.label(document.path),
            description=description,
            call=self._calls[document],
            **{f"parameter_{name}": variables.known.get(name, "") for name in document.parameters},
        )
        return Instance(document, node, variables, rows_in)

    def variables_of(
        self, document: Document, outer: Variables, parameters: Mapping[str, Value], inherits: bool = True
    ) -> Variables:
        """A parameter with no value stays unresolved, since whoever runs the file gives it one."""
        defaults = {
            name: default
            for name, default in document.parameters.items()
            if default and not (inherits and outer.get(name))
        }
        given = {name: value for name, value in parameters.items() if value}
        for name, value in (*document.parameters.items(), *given.items()):
            self.note_secret(name, value)
        kind = "Job" if isinstance(document, JobDocument) else "Transformation"
        variables = outer.updated({**internal_variables(document.path, document.name, kind), **defaults, **given})
        self.secrets.update(secrets_in(document.root, variables.known))
        return variables

    def finish(self) -> tuple[Graph, list[str], Redactor]:
        self._settle_undeclared_fields()
        for rows, step in self.hops:
            for field in (*rows.fields, *filter(None, [rows.star])):
                for node in field.nodes:
                    self.graph.link(node, "inputs", step)
        for document in self.files.documents:
            self.secrets.update(secrets_in(document.root, {**document.parameters, **self.given}))
        self.catalog.mark_assumed()
        redactor = Redactor(self.secrets)
        redactor.clean(self.graph)
        return self.graph, list(dict.fromkeys(map(redactor.text, self._problems))), redactor

    def _settle_undeclared_fields(self) -> None:
        """A field that one step names may be a column that another file reads with `SELECT *`, and so on."""
        size = 0
        while size != len(self.graph.nodes):
            size = len(self.graph.nodes)
            self.catalog.expand_stars()
            for rest in breadth_first(self.undeclared, lambda rest: rest.children):
                rest.spread()

    def _call_key(self, document: Document, variables: Variables, rows_in: RowsIn) -> Hashable:
        names, runs_others, takes_rows = self._mentioned(document)
        if runs_others:
            every = {*variables.known, *variables.at_run_time}
            names = names | {name for name in every if not name.startswith("Internal.")}
        values = {name: variables.get(name) for name in names}
        nested = {name: variables.get(name) for value in values.values() for name in names_in(str(value))}
        rows = [(name, given.rows) for name, given in rows_in.items() if name is not None or takes_rows]
        return frozenset((values | nested).items()), tuple(rows)


def _mentioned_variables(document: Document) -> tuple[set[str], bool, bool]:
    """The variables that a file names, whether it runs other files, and whether it may read result rows."""
    elements = [element for element in document.root.walk() if element.value]
    names = {name for element in elements for name in names_in(element.value or "")}
    if isinstance(document, JobDocument):
        return names, True, True
    types = {step.type for step in document.steps.values()}
    runs_others = any(has_trait(type, Trait.CALLS_FILE) for type in types)
    return names, runs_others, any(map(takes_result_rows, types))


def takes_result_rows(step_type: str) -> bool:
    others = (Trait.INJECTOR, Trait.MAPPING_INPUT)
    return has_trait(step_type, Trait.FED_BY_CALLER) and not any(has_trait(step_type, trait) for trait in others)
