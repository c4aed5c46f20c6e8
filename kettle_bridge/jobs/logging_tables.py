"""The logging tables that a file configures. They are not written, so a run names them."""

from collections.abc import Iterator, Mapping

from kettle_bridge.documents.element import Element
from kettle_bridge.documents.job import JobDocument
from kettle_bridge.documents.repository import Document
from kettle_bridge.documents.variables import substitute
from kettle_bridge.jobs.state import WholeRun

# Each table's tag, and the word in the variables that stand in for its settings.
_OF_JOBS = {"job": "JOB", "jobentry": "JOBENTRY", "channel": "CHANNEL"}
_OF_TRANSFORMATIONS = {
    "trans": "TRANS",
    "step": "STEP",
    "perf": "TRANS_PERFORMANCE",
    "channel": "CHANNEL",
    "metrics": "METRICS",
}


def logging_tables(document: Document, variables: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The connection and name of each."""
    is_job = isinstance(document, JobDocument)
    parent = document.root if is_job else document.root.child("info/log")
    for tag, word in (_OF_JOBS if is_job else _OF_TRANSFORMATIONS).items():
        table = parent.child(f"{tag}-log-table")
        if tag in ("job", "trans") and not table.children:
            table = _as_kettle_3_saved_it(parent) if is_job else parent
        connection, name = (
            substitute(table.text(option) or "", variables) or variables.get(f"KETTLE_{word}_LOG_{suffix}")
            for option, suffix in (("connection", "DB"), ("table", "TABLE"))
        )
        if connection and name:
            yield connection, name


def warn_of_logging_tables(run: WholeRun, document: Document, variables: Mapping[str, str]) -> None:
    for connection, name in logging_tables(document, variables):
        run.warn_once(f"{document.file}: the logging table {name} on connection '{connection}' is not written.")


def _as_kettle_3_saved_it(job: Element) -> Element:
    return Element("", None, (Element("connection", job.text("logconnection")), Element("table", job.text("logtable"))))
