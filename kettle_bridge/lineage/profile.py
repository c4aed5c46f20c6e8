"""The execution profile of a run, written together with its graph."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime, timezone
from os import PathLike
from typing import Any

from kettle_bridge.connectors.atomic_output import atomic_output
from kettle_bridge.documents.secrets import is_secret_name
from kettle_bridge.documents.settings import Settings
from kettle_bridge.engines.base import StepCounts
from kettle_bridge.engines.bound import BoundTransformation
from kettle_bridge.errors import StepError
from kettle_bridge.lineage.analysis.instance import Document
from kettle_bridge.lineage.exports.versioned_json import to_json
from kettle_bridge.lineage.feeds import feeds_of
from kettle_bridge.lineage.graph import DATASOURCES, Graph
from kettle_bridge.lineage.hosts import Locations, analyze_run, project_of
from kettle_bridge.planner.request import Request


@dataclass
class Run:
    """What the caller of `profiled` fills in."""

    engine: str | None = None
    counts: dict[str, StepCounts] = field(default_factory=dict)
    bound: tuple[Any, ...] | None = field(default=None, repr=False)

    def bind(
        self,
        request: Request,
        prepared: BoundTransformation,
        inputs: Locations | None = None,
        outputs: Locations | None = None,
        by_position: bool = False,
    ) -> None:
        """Say what runs. `inputs` and `outputs` give the files that stand for those steps."""
        self.engine = prepared.engine
        self.bound = (request, prepared.input_schemas, by_position, inputs or {}, outputs or {})


@contextmanager
def profiled(path: str | PathLike[str], document: Document, settings: Settings) -> Iterator[Run]:
    """Write the profile when the block ends, however it ends. A path that cannot be written fails first."""
    run, failure = Run(), None
    with atomic_output(path) as file:
        start, clock = datetime.now(timezone.utc), time.monotonic()
        try:
            yield run
        except BaseException as error:
            failure = error
        times = {
            "startTime": start.isoformat(),
            "endTime": datetime.now(timezone.utc).isoformat(),
            "seconds": round(time.monotonic() - clock, 3),
        }
        file.write(_with_graph(document, settings, run, times, failure).encode("utf-8", "replace"))
    if failure:
        raise failure


def _with_graph(
    document: Document, settings: Settings, run: Run, times: dict[str, Any], failure: BaseException | None
) -> str:
    project = project_of(document, settings)
    if run.bound:
        analyze_run(project, *run.bound)
    else:
        project.analyze_all(settings.parameters)
    graph, problems, redactor = project.finish()
    step = failure.step if isinstance(failure, StepError) else None
    profile = {
        "runId": str(uuid.uuid4()),
        "name": redactor.text(graph.nodes[0].name),
        "path": str(graph.nodes[0]),
        "engine": run.engine,
        "status": "failed" if failure else "succeeded",
        **times,
        "parameters": {
            name: "***" if is_secret_name(name) else redactor.text(value) for name, value in settings.parameters.items()
        },
        "resources": _resources(graph),
        "steps": {redactor.text(name): asdict(counts) for name, counts in run.counts.items()},
        "errors": redactor.data([{"step": step, "message": str(failure) or type(failure).__name__}] if failure else []),
    }
    return to_json(graph, feeds_of(graph), problems, profile)


def _resources(graph: Graph) -> list[dict[str, Any]]:
    return [
        {
            "type": node.properties["datasourceType"],
            "identity": node.properties["identity"],
            "input": bool(graph.leaving(node, "isreadby")),
            "output": bool(graph.arriving(node, "writesto")),
        }
        for node in graph.of_type(*DATASOURCES)
    ]
