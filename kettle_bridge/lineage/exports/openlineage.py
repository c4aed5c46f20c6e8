"""OpenLineage events, made of the official client's classes: job events, or run events for a profile."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timezone
from importlib.metadata import version
from typing import Any

from openlineage.client import OpenLineageClient, event_v2
from openlineage.client.facet_v2 import (
    column_lineage_dataset,
    documentation_job,
    error_message_run,
    job_type_job,
    output_statistics_output_dataset,
    parent_run,
    schema_dataset,
)
from openlineage.client.serde import Serde
from openlineage.client.uuid import generate_new_uuid

from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.errors.masking import masked
from kettle_bridge.lineage.exports.column_flows import ColumnFlows, Contribution
from kettle_bridge.lineage.exports.dataset_names import dataset_name
from kettle_bridge.lineage.graph import DOCUMENTS, STEP, Graph, Node, distinct
from kettle_bridge.lineage.queries import named_columns
from kettle_bridge.lineage.traversal import breadth_first
from kettle_bridge.steps.registry import has_trait
from kettle_bridge.steps.traits import Trait

PRODUCER = f"pkg:pypi/kettle-bridge@{version('kettle-bridge')}"
_DIRECT = ("identity", "transformation", "aggregation")

Profile = dict[str, Any] | None


def to_json_lines(graph: Graph, profile: Profile, namespace: str, run_events: bool) -> str:
    return "".join(Serde.to_json(event) + "\n" for event in _events(graph, profile, namespace, run_events))


def send(graph: Graph, profile: Profile, namespace: str, run_events: bool, client: OpenLineageClient | None) -> int:
    events = list(_events(graph, profile, namespace, run_events))
    sent = 0
    try:
        sender = client or _configured_client()
        for sent, event in enumerate(events):  # noqa: B007
            sender.emit(event)
        if client is None and not sender.close():
            raise OSError("not all were delivered")
    except KettleBridgeError:
        raise
    except Exception as error:  # each transport has errors of its own
        raise KettleBridgeError(
            f"sending failed after {sent} of {len(events)} OpenLineage events: {masked(str(error))}. "
            "Check the client's configuration."
        ) from None
    return len(events)


def _configured_client() -> OpenLineageClient:
    client = OpenLineageClient()
    if client.transport.kind == "noop" or (client.transport.kind == "console" and not client.config.transport):
        raise KettleBridgeError(
            "no OpenLineage transport is in force. Set OPENLINEAGE_URL, or name one in openlineage.yml."
        )
    return client


def _events(graph: Graph, profile: Profile, namespace: str, run_events: bool) -> Iterator[Any]:
    """First those of a profile's runs, in the order in which they happened, then one for each file that did not run."""

    def describe(documents: list[Node], counts: dict[str, Any]) -> dict[str, Any]:
        parts = _parts(graph, documents)
        own_counts = {part: counts[part.name] for part in parts if part.owner in documents and part.name in counts}
        datasets = {"inputs": _inputs(graph, parts), "outputs": _outputs(graph, parts, own_counts)}
        return {"producer": PRODUCER, "job": _job(documents[0], namespace), **datasets}

    runs = {run["runId"]: run for run in (profile, *profile.get("runs", ()))} if profile else {}
    happened = [
        event
        for run in runs.values()
        for event in _run_events(run, describe([graph.nodes[run.get("node", 0)]], run["steps"]), runs)
    ]
    yield from sorted(happened, key=lambda event: datetime.fromisoformat(event.eventTime))
    now, ran = datetime.now(timezone.utc).isoformat(), {run["path"] for run in runs.values()}
    for documents in (documents for path, documents in _by_path(graph).items() if path not in ran):
        if not run_events:
            yield event_v2.JobEvent(eventTime=now, **describe(documents, {}))
        elif not profile:  # beside real runs, a made-up one would say that a skipped file had run
            run = {"runId": str(generate_new_uuid()), "startTime": now, "endTime": now, "status": "succeeded"}
            yield from _run_events(run | {"errors": []}, describe(documents, {}), {})


def _by_path(graph: Graph) -> dict[str, list[Node]]:
    """A Mapping's sub-transformation is no job of its own, but part of each that calls it."""
    documents = defaultdict(list)
    for node in graph.of_type(*DOCUMENTS):
        callers = graph.sources(node, "executes")
        if not callers or not all(_is_mapping(graph, caller) for caller in callers):
            documents[str(node)].append(node)
    return documents


def _is_mapping(graph: Graph, node: Node) -> bool:
    """Whether this is a step whose rows go straight into the steps of another file, or come from them."""
    called = graph.targets(node, "executes") if node.type == STEP else []
    types = [step.properties["pluginId"] for document in called for step in graph.targets(document, "contains")]
    return any(has_trait(type, Trait.MAPPING_INPUT) or has_trait(type, Trait.MAPPING_OUTPUT) for type in types)


def _parts(graph: Graph, documents: list[Node]) -> list[Node]:
    def inside(node: Node) -> list[Node]:
        return graph.targets(node, "executes" if _is_mapping(graph, node) else "contains")

    return [node for node in breadth_first(documents, inside) if node.type not in DOCUMENTS]


def _job(document: Node, namespace: str) -> event_v2.Job:
    facets: dict[str, Any] = {
        "jobType": job_type_job.JobTypeJobFacet("BATCH", "KETTLE", document.type.upper(), producer=PRODUCER)
    }
    if description := document.properties.get("description"):
        facets["documentation"] = documentation_job.DocumentationJobFacet(description, producer=PRODUCER)
    return event_v2.Job(namespace, str(document), facets)


def _run_events(run: dict[str, Any], event: dict[str, Any], runs: dict[str, Any]) -> Iterator[event_v2.RunEvent]:
    state, namespace = event_v2.RunState, event["job"].namespace
    facets: dict[str, Any] = {}
    if parent := runs.get(run.get("parentRunId", "")):
        root = next(iter(runs.values()))
        facets["parent"] = parent_run.ParentRunFacet(
            parent_run.Run(parent["runId"]),
            parent_run.Job(namespace, parent["path"]),
            parent_run.Root(parent_run.RootRun(root["runId"]), parent_run.RootJob(namespace, root["path"])),
            producer=PRODUCER,
        )
    started = {"producer": PRODUCER, "job": event["job"], "run": event_v2.Run(run["runId"], dict(facets))}
    yield event_v2.RunEvent(eventTime=run["startTime"], eventType=state.START, **started)
    if message := "\n".join(error["message"] for error in run["errors"]):
        facets["errorMessage"] = error_message_run.ErrorMessageRunFacet(message, "Python", producer=PRODUCER)
    end = state.FAIL if run["status"] == "failed" else state.COMPLETE
    yield event_v2.RunEvent(eventTime=run["endTime"], eventType=end, run=event_v2.Run(run["runId"], facets), **event)


def _schema(graph: Graph, datasource: Node) -> dict[str, Any]:
    fields = [schema_dataset.SchemaDatasetFacetFields(column.name) for column in named_columns(graph, [datasource])]
    return {"schema": schema_dataset.SchemaDatasetFacet(fields, producer=PRODUCER)} if fields else {}


def _inputs(graph: Graph, parts: list[Node]) -> list[event_v2.InputDataset]:
    sources = distinct(source for part in parts for source in graph.sources(part, "isreadby"))
    return [event_v2.InputDataset(*dataset_name(source), facets=_schema(graph, source)) for source in sources]


def _outputs(graph: Graph, parts: list[Node], counts: dict[Node, Any]) -> list[event_v2.OutputDataset]:
    writers = defaultdict(list)
    for part in parts:
        for destination in graph.targets(part, "writesto"):
            writers[destination].append(part)
    outputs = []
    for destination, steps in writers.items():
        facets, flows = _schema(graph, destination), ColumnFlows(graph, steps)
        fields = {
            column.name: column_lineage_dataset.Fields(_input_fields(contributions))
            for column in graph.targets(destination, "contains")
            if (contributions := flows.into(column))
        }
        if fields:
            facets["columnLineage"] = column_lineage_dataset.ColumnLineageDatasetFacet(
                fields, _input_fields(flows.deciding()), producer=PRODUCER
            )
        output_facets: dict[str, Any] = {}
        if all(step in counts for step in steps):
            output_facets["outputStatistics"] = output_statistics_output_dataset.OutputStatisticsOutputDatasetFacet(
                sum(counts[step]["written"] for step in steps), producer=PRODUCER
            )
        outputs.append(event_v2.OutputDataset(*dataset_name(destination), facets=facets, outputFacets=output_facets))
    return outputs


def _input_fields(contributions: Iterable[Contribution]) -> list[column_lineage_dataset.InputField]:
    by_column = defaultdict(list)
    for each in contributions:
        description = " ".join(filter(None, (each.description, "(assumed)" if each.assumed else "")))
        kind = "DIRECT" if each.kind in _DIRECT else "INDIRECT"
        by_column[each.column].append(
            column_lineage_dataset.Transformation(kind, each.kind.upper(), description or None)
        )
    return [
        column_lineage_dataset.InputField(*dataset_name(column.owner), column.name, transformations)
        for column, transformations in by_column.items()
        if column.owner
    ]
