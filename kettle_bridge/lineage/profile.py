"""The execution profile of a run, written together with its graph."""

import time
import uuid
from collections.abc import Iterable, Iterator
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
from kettle_bridge.errors import KettleBridgeError, StepError
from kettle_bridge.jobs.records import FileRun
from kettle_bridge.lineage.analysis.instance import Document
from kettle_bridge.lineage.analysis.project import Project
from kettle_bridge.lineage.analysis.variables import Variables
from kettle_bridge.lineage.exports.versioned_json import to_json
from kettle_bridge.lineage.feeds import feeds_of
from kettle_bridge.lineage.graph import DATASOURCES, Graph, Node
from kettle_bridge.lineage.hosts import Locations, analyze_run, outside_variables, project_of
from kettle_bridge.lineage.redaction import Redactor
from kettle_bridge.lineage.traversal import depth_first
from kettle_bridge.planner.request import Request


@dataclass
class Run:
    """What the caller of `profiled` fills in."""

    engine: str | None = None
    counts: dict[str, StepCounts] = field(default_factory=dict)
    runs: Iterable[FileRun] = field(default_factory=list)  # in a whole run: each file that ran, the outermost first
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
    # A long job keeps only its latest runs, which still lead to those that started them.
    runs = depth_first(run.runs, lambda each: filter(None, [each.parent]))
    calls = _calls_of(project, runs)
    graph, problems, redactor = project.finish()
    if runs:
        run.engine, run.counts, failure = runs[0].engine, runs[0].steps, failure or _failure_of(runs[0])
    profile: dict[str, Any] = {
        "runId": runs[0].run_id if runs else str(uuid.uuid4()),
        "name": redactor.text(graph.nodes[0].name),
        "path": str(graph.nodes[0]),
        "engine": run.engine,
        **times,
        "parameters": {
            name: "***" if is_secret_name(name) else redactor.text(value) for name, value in settings.parameters.items()
        },
        "resources": _resources(graph),
        **_outcome(run.counts, failure, redactor),
    }
    if runs[1:]:
        profile["runs"] = [_inner_run(each, calls[each], redactor) for each in runs[1:]]
    return to_json(graph, feeds_of(graph), problems, profile)


def _calls_of(project: Project, runs: list[FileRun]) -> dict[FileRun, Node]:
    """For each run, its call of the file in the graph. Where only the run knew a variable, that is a new one."""
    graph, calls = project.graph, dict.fromkeys(runs[:1], project.graph.nodes[0])
    for run in runs[1:]:
        project.secrets.update(run.settings.secrets)
        parts = graph.targets(calls[run.parent], "contains") if run.parent in calls else []
        callers = [part for part in parts if part.name == run.caller]
        foreseen = [call for caller in callers for call in graph.targets(caller, "executes")][:1]
        if foreseen and str(foreseen[0]) == project.files.label(run.document.path) and _is_resolved(graph, foreseen[0]):
            calls[run] = foreseen[0]
            continue
        try:
            known = Variables().updated(outside_variables(run.settings))
            calls[run] = project.instance_of(project.files.put(run.document), known, run.settings.parameters, {}).node
        except KettleBridgeError as error:
            project.report(str(error))
            calls[run] = (foreseen or graph.nodes)[0]
        for caller in callers:
            graph.link(caller, "executes", calls[run])
    return calls


def _is_resolved(graph: Graph, call: Node) -> bool:
    parts = graph.targets(call, "contains")
    touched = (node for part in parts for node in (*graph.sources(part, "isreadby"), *graph.targets(part, "writesto")))
    return not any("unresolved" in node.properties for node in touched)


def _failure_of(run: FileRun) -> BaseException | None:
    return None if run.success else run.error or KettleBridgeError(f"{run.document.file} failed.")


def _outcome(counts: dict[str, StepCounts], failure: BaseException | None, redactor: Redactor) -> dict[str, Any]:
    step = failure.step if isinstance(failure, StepError) else None
    return {
        "status": "failed" if failure else "succeeded",
        "steps": {redactor.text(name): asdict(each) for name, each in counts.items()},
        "errors": redactor.data([{"step": step, "message": str(failure) or type(failure).__name__}] if failure else []),
    }


def _inner_run(run: FileRun, call: Node, redactor: Redactor) -> dict[str, Any]:
    ended = run.ended or time.time()
    return {
        "runId": run.run_id,
        "parentRunId": run.parent and run.parent.run_id,
        "caller": redactor.text(run.caller or ""),
        "path": str(call),
        "node": call.id,
        "engine": run.engine,
        "startTime": datetime.fromtimestamp(run.started, timezone.utc).isoformat(),
        "endTime": datetime.fromtimestamp(ended, timezone.utc).isoformat(),
        "seconds": round(ended - run.started, 3),
        **_outcome(run.steps, _failure_of(run), redactor),
    }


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
