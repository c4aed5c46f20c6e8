"""`kettle-bridge lineage`: analyse a project, then answer a question or write the graph."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from kettle_bridge.cli.options import name_and_value
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.lineage import Lineage, definitions_in_force
from kettle_bridge.lineage.gaps import Stop
from kettle_bridge.lineage.graph import DATASOURCES, Node
from kettle_bridge.lineage.lineage import FORMATS
from kettle_bridge.lineage.queries import Impact, Origin
from kettle_bridge.lineage.service.watched_project import WatchedProject

_MOST_POSSIBLY_SAME = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help=".ktr and .kjb files and folders, or one saved .json")
    add("--format", choices=tuple(dict.fromkeys(FORMATS.values())), help="default: by the suffix of --output")
    add("--output", "-o", metavar="FILE", help="default: standard output")
    question = parser.add_mutually_exclusive_group().add_argument
    question("--origins", metavar="FIELD", help="show where a field or column comes from")
    question("--impact", metavar="NAME", help="show what depends on a field, column, table or file")
    question("--list-definitions", action="store_true", help="print the datasource definitions in force")
    question("--serve", action="store_true", help="serve the page and a JSON API on this machine, following changes")
    add("--port", type=int, metavar="N", help="the port to serve on (default: a free one)")
    add("--of", metavar="NAME", help="the datasource or step that has the field")
    add("--file", metavar="FILE", help="the transformation that has the field")
    add("-p", "--parameter", action="append", type=name_and_value, default=[], metavar="NAME=VALUE")
    add("--variable", action="append", type=name_and_value, default=[], metavar="NAME=VALUE")
    add("--definitions", metavar="FILE", help="JSON that adds or overrides datasource definitions")
    add("--track", action="append", metavar="TYPE", help="track only these datasource or step types")
    add("--styles", metavar="FILE", help="JSON that restyles the page")
    add("--send", action="store_true", help="send OpenLineage events through the configured client")
    add("--run-events", action="store_true", help="give OpenLineage run events in place of job events")
    add("--namespace", default="kettle", help="the OpenLineage namespace of the jobs (default: kettle)")
    add("--strict", action="store_true", help="end with status 1 if a file is broken or missing")


def run(arguments: argparse.Namespace) -> int:
    if arguments.list_definitions:
        print(json.dumps(definitions_in_force(arguments.definitions, arguments.track), indent=2))
        return 0
    asks, writes = arguments.origins or arguments.impact, arguments.format or arguments.output
    openlineage = {"namespace": arguments.namespace, "run_events": arguments.run_events}
    if (arguments.of or arguments.file) and not asks:
        raise KettleBridgeError("--of and --file narrow a question. Add --origins or --impact.")
    if arguments.serve:
        if writes or arguments.send:
            raise KettleBridgeError("--serve writes and sends nothing. Leave out --format, --output and --send.")
        return _serve(arguments)
    if arguments.port is not None:
        raise KettleBridgeError("--port is for the service. Add --serve.")
    if asks and writes and arguments.output in (None, "-"):
        raise KettleBridgeError("the answer and the graph cannot share standard output. Add --output FILE.")
    lineage = _lineage(arguments)
    for problem in lineage.problems:
        print(f"warning: {problem}", file=sys.stderr)
    if arguments.origins:
        print(*_origins(lineage, lineage.origins(arguments.origins, arguments.of, arguments.file)), sep="\n")
    elif arguments.impact:
        print(*_impact(lineage, lineage.impact(arguments.impact, arguments.of, arguments.file)), sep="\n")
    elif not (writes or arguments.send):
        print(*_feeds(lineage), sep="\n")
    if writes:
        lineage.write(arguments.output, arguments.format, styles=arguments.styles, **openlineage)
    if arguments.send:
        print(f"Sent {lineage.send(**openlineage):,} events.", file=sys.stderr)
    if not asks:
        print(_summary(lineage), file=sys.stderr)
    return 1 if arguments.strict and lineage.problems else 0


def _serve(arguments: argparse.Namespace) -> int:
    try:
        from kettle_bridge.lineage.service.server import serve
    except ModuleNotFoundError as error:
        raise KettleBridgeError(f"--serve needs {error.name}. Run: pip install 'kettle-bridge[serve]'") from None
    if not arguments.paths or any(map(_is_saved, arguments.paths)):
        raise KettleBridgeError("--serve follows a project. Name its folder, or its .ktr and .kjb files.")
    values = dict(arguments.parameter), dict(arguments.variable)
    project = WatchedProject(arguments.paths, arguments.definitions, arguments.styles, arguments.track, *values)
    project.styles()  # a faulty file is refused before anything listens
    print(_summary(project.current().lineage), file=sys.stderr)
    print(f"Changes are saved to {project.definitions_file} and {project.styles_file}.", file=sys.stderr)
    serve(project, arguments.port or 0, lambda address: print(f"Serving at {address}", flush=True))
    return 0


def _is_saved(path: str) -> bool:
    return Path(path).suffix.lower() == ".json"


def _lineage(arguments: argparse.Namespace) -> Lineage:
    paths = arguments.paths
    if not paths:
        raise KettleBridgeError("name a .ktr or .kjb file, or a folder that holds some.")
    if not any(map(_is_saved, paths)):
        return Lineage.analyze(
            paths,
            parameters=dict(arguments.parameter),
            variables=dict(arguments.variable),
            definitions=arguments.definitions,
            track=arguments.track,
        )
    if len(paths) > 1 or arguments.parameter or arguments.variable or arguments.definitions or arguments.track:
        raise KettleBridgeError("a saved graph is opened alone, and as it is. Leave out other paths and settings.")
    return Lineage.load(paths[0])


def _labels(lineage: Lineage) -> Callable[[Node | str], str]:
    """Gives a thing's name, followed by its datasource's identity where several datasources have one name."""
    uses = Counter(node.name.lower() for node in lineage.datasources)

    def label(item: Node | str) -> str:
        holder = item.owner or item if isinstance(item, Node) else None
        is_ambiguous = holder and holder.type in DATASOURCES and uses[holder.name.lower()] > 1
        return f"{item}  [{holder.properties['identity']}]" if holder and is_ambiguous else str(item)

    return label


def _origins(lineage: Lineage, origins: list[Origin]) -> Iterator[str]:
    label, target = _labels(lineage), None
    for origin in origins:
        if origin.target is not target:
            target = origin.target
            yield label(target)
        yield f"  from {label(origin.source)}" + (" (assumed)" if origin.assumed else "")
        yield f"    {origin}"
    yield from _stops(stop for origin in origins for stop in origin.stops)


def _impact(lineage: Lineage, impact: Impact) -> Iterator[str]:
    label = _labels(lineage)
    made = [field for field in impact.fields if not field.properties.get("passthrough")]
    sections: dict[str, list[Node] | list[str]] = {
        "Columns": impact.columns,
        "Fields": made,
        "Steps": impact.steps,
        "Datasources": impact.datasources,
        "Feeds": impact.feeds,
    }
    for title, items in sections.items():
        if items:
            yield title
            yield from dict.fromkeys(f"  {label(item)}" for item in items)
    if not any(sections.values()):
        yield "No use of it was found."
    yield from _stops(impact.stops)


def _stops(stops: Iterable[Stop]) -> Iterator[str]:
    yield "Where the trace stopped"
    yield from dict.fromkeys(f"  {stop}" for stop in sorted(stops, key=lambda stop: stop.node is None))


def _feeds(lineage: Lineage) -> Iterator[str]:
    for feed in lineage.feeds.values():
        yield feed.path
        related = {"reads": feed.sources, "writes": feed.destinations, "runs": feed.runs, "after": feed.depends_on}
        for verb, items in related.items():
            yield from (f"  {verb:<7}{item}" for item in items)  # type: ignore[attr-defined]
    for node in lineage.datasources:
        if others := lineage.possibly_same(node):
            yield f"{node.properties['identity']} is possibly the same as"
            yield from (f"  {other.properties['identity']}" for other in others[:_MOST_POSSIBLY_SAME])
            if len(others) > _MOST_POSSIBLY_SAME:
                yield f"  and {len(others) - _MOST_POSSIBLY_SAME:,} more"


def _summary(lineage: Lineage) -> str:
    exact, running = lineage.coverage["exact"], lineage.coverage["exact"] + lineage.coverage["assumed"]
    share = f" ({exact / running:.1%})" if running else ""
    return (
        f"{len(lineage.feeds):,} feeds, {len(lineage.datasources):,} datasources, {len(lineage.problems):,} problems. "
        f"Lineage is exact for {exact:,} of {running:,} steps{share}."
    )
