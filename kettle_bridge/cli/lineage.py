"""`kettle-bridge lineage`: analyse a project, then answer a question or write the graph."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from kettle_bridge.cli.options import name_and_value
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.lineage import Lineage, definitions_in_force
from kettle_bridge.lineage.graph import Node
from kettle_bridge.lineage.lineage import FORMATS
from kettle_bridge.lineage.queries import Impact, Origin


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help=".ktr and .kjb files and folders, or one saved .json")
    add("--format", choices=tuple(dict.fromkeys(FORMATS.values())), help="default: by the suffix of --output")
    add("--output", "-o", metavar="FILE", help="default: standard output")
    question = parser.add_mutually_exclusive_group().add_argument
    question("--origins", metavar="FIELD", help="show where a field or column comes from")
    question("--impact", metavar="NAME", help="show what depends on a field, column, table or file")
    question("--list-definitions", action="store_true", help="print the datasource definitions in force")
    add("--of", metavar="NAME", help="the datasource or step that has the field")
    add("--file", metavar="FILE", help="the transformation that has the field")
    add("-p", "--parameter", action="append", type=name_and_value, default=[], metavar="NAME=VALUE")
    add("--variable", action="append", type=name_and_value, default=[], metavar="NAME=VALUE")
    add("--definitions", metavar="FILE", help="JSON that adds or overrides datasource definitions")
    add("--track", action="append", metavar="TYPE", help="track only these datasource or step types")
    add("--styles", metavar="FILE", help="JSON that restyles the page")
    add("--send", action="store_true", help="send OpenLineage events through the configured client")
    add("--namespace", default="kettle", help="the OpenLineage namespace of the jobs (default: kettle)")
    add("--strict", action="store_true", help="end with status 1 if a file is broken or missing")


def run(arguments: argparse.Namespace) -> int:
    if arguments.list_definitions:
        print(json.dumps(definitions_in_force(arguments.definitions, arguments.track), indent=2))
        return 0
    asks, writes = arguments.origins or arguments.impact, arguments.format or arguments.output
    if (arguments.of or arguments.file) and not asks:
        raise KettleBridgeError("--of and --file narrow a question. Add --origins or --impact.")
    if asks and writes and arguments.output in (None, "-"):
        raise KettleBridgeError("the answer and the graph cannot share standard output. Add --output FILE.")
    lineage = _lineage(arguments)
    for problem in lineage.problems:
        print(f"warning: {problem}", file=sys.stderr)
    if arguments.origins:
        print(*_origins(lineage.origins(arguments.origins, arguments.of, arguments.file)), sep="\n")
    elif arguments.impact:
        print(*_impact(lineage.impact(arguments.impact, arguments.of, arguments.file)), sep="\n")
    elif not (writes or arguments.send):
        print(*_feeds(lineage), sep="\n")
    if writes:
        lineage.write(arguments.output, arguments.format, styles=arguments.styles, namespace=arguments.namespace)
    if arguments.send:
        print(f"Sent {lineage.send(namespace=arguments.namespace):,} events.", file=sys.stderr)
    if not asks:
        print(_summary(lineage), file=sys.stderr)
    return 1 if arguments.strict and lineage.problems else 0


def _lineage(arguments: argparse.Namespace) -> Lineage:
    paths = arguments.paths
    if not paths:
        raise KettleBridgeError("name a .ktr or .kjb file, or a folder that holds some.")
    if not any(Path(path).suffix.lower() == ".json" for path in paths):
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


def _origins(origins: list[Origin]) -> Iterator[str]:
    target = None
    for origin in origins:
        if origin.target is not target:
            target = origin.target
            yield str(target)
        yield f"  from {origin.source}" + (" (assumed)" if origin.assumed else "")
        yield f"    {origin}"


def _impact(impact: Impact) -> Iterator[str]:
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
            yield from dict.fromkeys(f"  {item}" for item in items)
    if not any(sections.values()):
        yield "Nothing depends on it."


def _feeds(lineage: Lineage) -> Iterator[str]:
    for feed in lineage.feeds.values():
        yield feed.path
        related = {"reads": feed.sources, "writes": feed.destinations, "runs": feed.runs, "after": feed.depends_on}
        for verb, items in related.items():
            yield from (f"  {verb:<7}{item}" for item in items)  # type: ignore[attr-defined]


def _summary(lineage: Lineage) -> str:
    exact, running = lineage.coverage["exact"], lineage.coverage["exact"] + lineage.coverage["assumed"]
    share = f" ({exact / running:.1%})" if running else ""
    return (
        f"{len(lineage.feeds):,} feeds, {len(lineage.datasources):,} datasources, {len(lineage.problems):,} problems. "
        f"Lineage is exact for {exact:,} of {running:,} steps{share}."
    )
