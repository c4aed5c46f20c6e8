"""`Lineage`: a project's graph, the questions that it answers and the files that it is written to."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from kettle_bridge.connectors.atomic_output import atomic_output
from kettle_bridge.documents.variables import machine_variables
from kettle_bridge.errors import KettleBridgeError, quoted
from kettle_bridge.lineage.builder.projects import new_project
from kettle_bridge.lineage.definitions import Definitions, read_definitions
from kettle_bridge.lineage.exports.graphml import to_graphml
from kettle_bridge.lineage.exports.html import in_a_frame, to_html
from kettle_bridge.lineage.exports.styles import read_styles, styles_in_force
from kettle_bridge.lineage.exports.versioned_json import from_json, to_json
from kettle_bridge.lineage.feeds import Feed, feeds_of
from kettle_bridge.lineage.gaps import Gaps
from kettle_bridge.lineage.graph import DATASOURCES, STEP, Graph, Node, distinct
from kettle_bridge.lineage.queries import Impact, Origin, impact_of, named_columns, origins_of, source_columns
from kettle_bridge.lineage.selection import datasources_named, not_found, select

FORMATS = {".html": "html", ".graphml": "graphml", ".json": "json", ".jsonl": "openlineage", ".ndjson": "openlineage"}

Location = str | PathLike[str]


class Lineage:
    """Make one with `analyze` or `load`."""

    def __init__(self, graph: Graph, problems: list[str], profile: dict[str, Any] | None = None) -> None:
        self.graph = graph
        self.problems = problems  # broken and missing files, and the like
        self.profile = profile  # of the run that wrote the graph, if one did
        self.name = "Project"  # of its folder, or of the file that it was saved in
        self.files: frozenset[Path] = frozenset()  # all that the analysis read or looked for

    @classmethod
    def analyze(
        cls,
        paths: Location | Iterable[Location],
        *,
        parameters: Mapping[str, object] | None = None,
        variables: Mapping[str, object] | None = None,
        definitions: Location | None = None,
        track: Collection[str] | None = None,
    ) -> "Lineage":
        """Read `.ktr` and `.kjb` files, those in folders, and those that they run. Nothing is run."""
        listed = [Path(path) for path in ([paths] if isinstance(paths, (str, PathLike)) else paths)]
        project = new_project(
            listed, Definitions(read_definitions(definitions), track), machine_variables() | _as_text(variables)
        )
        project.analyze_all(_as_text(parameters))
        graph, problems, _ = project.finish()
        if not graph.nodes:
            raise KettleBridgeError("\n".join(problems) or f"there is no .ktr or .kjb file in {quoted(listed)}.")
        declared = {name for document in project.files.documents for name in document.parameters}
        if unknown := [name for name in parameters or () if name not in declared]:
            raise KettleBridgeError(
                f"no file declares the parameter {quoted(unknown)}. Correct the name, or pass it as a variable."
            )
        lineage = cls(graph, problems)
        lineage.name = project.files.root.name or lineage.name
        lineage.files = frozenset(project.files.looked_for.union(project.files.paths))
        return lineage

    @classmethod
    def load(cls, path: Location) -> "Lineage":
        """Open the JSON, or the profile of a run, that this or an earlier release wrote."""
        lineage = cls(*from_json(path))
        lineage.name = Path(path).stem
        return lineage

    @cached_property
    def feeds(self) -> dict[str, Feed]:
        """Each transformation and job, by its path."""
        return feeds_of(self.graph)

    @property
    def datasources(self) -> list[Node]:
        return self.graph.of_type(*DATASOURCES)

    @property
    def coverage(self) -> dict[str, int]:
        """How many steps are `exact`, `assumed` or `idle`. One that is exact for some callers only is assumed."""
        states: dict[str, str] = {}
        for step in self.graph.of_type(STEP):
            earlier = states.get(str(step), "idle")
            states[str(step)] = min(earlier, step.properties["lineage"], key=("assumed", "exact", "idle").index)
        return {"exact": 0, "assumed": 0, "idle": 0} | Counter(states.values())

    def origins(self, field: str, of: str | None = None, file: str | None = None) -> list[Origin]:
        """Where a field or column comes from. `of` names its datasource or step, and `file` its transformation."""
        targets = select(self.graph, field, of, file, last=True)
        return [origin for target in targets for origin in origins_of(self.graph, self._gaps, target)]

    def impact(self, name: str, of: str | None = None, file: str | None = None) -> Impact:
        """What depends on a field, a column, or a whole table or file."""
        whole = [] if of or file else datasources_named(self.graph, name)
        return impact_of(self.graph, self._gaps, whole or select(self.graph, name, of, file, last=False))

    def possibly_same(self, datasource: str | Node) -> list[Node]:
        """The other datasources that may be the same as this one, once every variable has a value."""
        found = [datasource] if isinstance(datasource, Node) else datasources_named(self.graph, datasource)
        if not found:
            raise not_found("datasource", str(datasource), self.datasources)
        return distinct(other for each in found for other in self._gaps.possibly_same(each))

    def column_sources(self, datasource: str) -> dict[str, list[str]]:
        """For each column of a datasource, the names of the columns that it is written from."""
        found = datasources_named(self.graph, datasource)
        if len(found) != 1:
            names = [node.properties["identity"] for node in found or self.datasources]
            raise KettleBridgeError(f"'{datasource}' must name one datasource. Use one of {quoted(names)}.")
        return {
            column.name: [source.name for source in source_columns(self.graph, column)]
            for column in named_columns(self.graph, found)
        }

    def write(
        self,
        path: Location | None,
        format: str | None = None,
        *,
        styles: Location | None = None,
        namespace: str = "kettle",
        run_events: bool = False,
    ) -> None:
        """Write html, graphml, json or openlineage; by default, as the suffix says. None is standard output."""
        format = format or FORMATS.get(Path(path or "").suffix.lower())
        if format == "html":
            text = self.page(styles)
        elif format == "graphml":
            text = to_graphml(self.graph)
        elif format == "json":
            text = to_json(self.graph, self.feeds, self.problems, self.profile)
        elif format == "openlineage":
            from kettle_bridge.lineage.exports.openlineage import to_json_lines

            text = to_json_lines(self.graph, self.profile, namespace, run_events)
        else:
            known = quoted(dict.fromkeys(FORMATS.values()))
            raise KettleBridgeError(f"{path}: no format is known for it. Name one of {known} with format (--format).")
        with atomic_output(path) as file:
            file.write(text.encode("utf-8", "replace"))

    def send(self, client: Any = None, *, namespace: str = "kettle", run_events: bool = False) -> int:
        """Send the OpenLineage events through this client, or one that the user has configured; say how many."""
        from kettle_bridge.lineage.exports.openlineage import send

        return send(self.graph, self.profile, namespace, run_events, client)

    def page(self, styles: Location | None = None, revision: str | None = None) -> str:
        """The page's HTML. With a `revision`, it asks the service that sent it whether there is a newer one."""
        extra = {"name": self.name, "problems": self.problems, "profile": self.profile, "revision": revision}
        return to_html(self.graph, self.feeds, self._gaps, extra | {"styles": styles_in_force(read_styles(styles))})

    def _repr_html_(self) -> str:
        """A notebook shows the page."""
        return in_a_frame(self.page())

    @cached_property
    def _gaps(self) -> Gaps:
        return Gaps(self.graph, self.problems)


def _as_text(values: Mapping[str, object] | None) -> dict[str, str]:
    return {name: "" if value is None else str(value) for name, value in (values or {}).items()}
