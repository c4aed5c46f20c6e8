"""What the Transformation and Job entries share."""

from collections.abc import Iterator, Sequence
from itertools import count, takewhile

from kettle_bridge.documents.references import called_name, load_called
from kettle_bridge.documents.repository import Document
from kettle_bridge.jobs.common.log_files import log_file_resources
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.values.results import ResultRows

LIMITS = "Running on a server, a cluster or any run configuration but Pentaho local."


def called_file(entry: Entry, kind: str) -> Document:
    return load_called(entry.options, kind, entry.resolve, entry.job.document, entry.job.run.settings.repository)


def call_resources(entry: Entry, kind: str) -> Iterator[Resource]:
    name, _ = called_name(entry.options, entry.resolve, bool(entry.job.run.settings.repository))
    yield Resource(Access.CALL, kind, name)
    yield from log_file_resources(entry)


def check_local(entry: Entry) -> None:
    configuration = entry.text("run_configuration")
    if configuration and configuration.lower() != "pentaho local":
        raise entry.unsupported(f"the run configuration '{configuration}' is not supported", "run configuration")
    if not configuration and (entry.options.text("slave_server_name") or entry.options.flag("cluster")):
        raise entry.unsupported("running on a server or cluster is not supported", "remote execution")


def own_arguments(entry: Entry) -> list[str | None]:
    return list(takewhile(bool, (entry.options.text(f"argument{number}") for number in count())))


def arguments_for(entry: Entry, row: ResultRows | None) -> Sequence[str | None]:
    if entry.options.flag("arg_from_previous"):
        return row.texts()[0] if row else ()
    return [entry.resolve(each) for each in own_arguments(entry) or entry.job.arguments]


def parameter_rows(entry: Entry) -> Iterator[tuple[str, str | None, str | None]]:
    """The name of each parameter that the entry passes, the field that gives its value, and its fixed value."""
    for each in entry.options.all("parameters/parameter"):
        field = each.text("stream_name")
        if name := each.text("name"):
            yield name, field if field and field.strip() else None, each.text("value")


def passes_all(entry: Entry) -> bool:
    return entry.options.flag("parameters/pass_all_parameters", default=True)


def turns(entry: Entry) -> Iterator[ResultRows | None]:
    """Each result row until a run fails, if the entry runs once for each; otherwise None, once."""
    if not entry.options.flag("exec_per_row"):
        yield None
        return
    for row in entry.result.copy().each_row():
        if entry.result.errors or entry.job.stopped:
            return
        yield row
