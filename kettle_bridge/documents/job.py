"""A `.kjb` file: entries and the hops between them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from kettle_bridge.documents.element import Element
from kettle_bridge.documents.transformation import read_parameters
from kettle_bridge.documents.xml import parse, read_source


@dataclass(frozen=True, eq=False)
class JobEntry:
    name: str
    type: str
    options: Element


@dataclass(frozen=True)
class JobHop:
    source: str
    target: str
    enabled: bool
    condition: str  # unconditional, success or failure


@dataclass(frozen=True, eq=False)
class JobDocument:
    path: Path
    name: str
    entries: Mapping[str, JobEntry]  # an entry drawn several times stands once
    hops: tuple[JobHop, ...]
    parameters: Mapping[str, str] = field(repr=False)
    root: Element = field(repr=False)
    source: bytes = field(repr=False)

    @property
    def file(self) -> str:
        return self.path.name


def load_job(path: str | PathLike[str]) -> JobDocument:
    path = Path(path)
    source = read_source(path)
    root = parse(source, str(path), "job")
    entries = [
        JobEntry(entry.text("name") or "", entry.text("type") or "", entry) for entry in root.all("entries/entry")
    ]
    return JobDocument(
        path=path.absolute(),
        name=root.text("name") or "",
        entries={entry.name: entry for entry in entries},
        hops=tuple(_hop(hop) for hop in root.all("hops/hop")),
        parameters=read_parameters(root),
        root=root,
        source=source,
    )


def _hop(hop: Element) -> JobHop:
    outcome = "success" if hop.flag("evaluation", default=True) else "failure"
    condition = "unconditional" if hop.flag("unconditional") else outcome
    return JobHop(hop.text("from") or "", hop.text("to") or "", hop.flag("enabled", default=True), condition)
