"""A `.kjb` file: entries and the hops between them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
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


@dataclass(frozen=True, eq=False)
class EntryCopy:
    """One place on the canvas. An entry may be drawn several times, each copy with hops of its own."""

    entry: JobEntry
    number: int
    is_drawn: bool
    parallel: bool  # whether the entries after it start together


@dataclass(frozen=True)
class JobHop:
    source: str
    target: str
    enabled: bool
    condition: str  # unconditional, success or failure
    source_copy: int = 0
    target_copy: int = 0


@dataclass(frozen=True, eq=False)
class JobDocument:
    path: Path
    name: str
    entries: Mapping[str, JobEntry]  # an entry drawn several times stands once
    hops: tuple[JobHop, ...]
    parameters: Mapping[str, str] = field(repr=False)
    root: Element = field(repr=False)
    source: bytes = field(repr=False)
    copies: Mapping[tuple[str, int], EntryCopy] = field(default_factory=dict, repr=False)  # by lower-case name, number
    directory: str | None = None  # its folder in the repository that it was loaded from

    @property
    def file(self) -> str:
        return self.path.name

    @property
    def start(self) -> EntryCopy | None:
        """Kitchen looks for it by name."""
        start = self.copies.get(("start", 0))
        return start if start and start.is_drawn else None

    def next(self, copy: EntryCopy) -> list[tuple[str, EntryCopy]]:
        """The condition and target of each enabled hop out of a copy, in order."""
        return self._hops_from.get(copy, [])

    @cached_property
    def _hops_from(self) -> dict[EntryCopy, list[tuple[str, EntryCopy]]]:
        found: dict[EntryCopy, list[tuple[str, EntryCopy]]] = {}
        conditions: dict[tuple[EntryCopy, EntryCopy], str] = {}  # twin hops all have the condition of the first
        for hop in self.hops:
            source = self.copies.get((hop.source.lower(), hop.source_copy))
            target = self.copies.get((hop.target.lower(), hop.target_copy))
            if hop.enabled and source and target:
                found.setdefault(source, []).append((conditions.setdefault((source, target), hop.condition), target))
        return found


def load_job(path: str | PathLike[str]) -> JobDocument:
    return job_from(read_source(Path(path)), Path(path))


def job_from(source: bytes, path: Path) -> JobDocument:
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
        copies=_copies(entries),
    )


def _copies(entries: list[JobEntry]) -> dict[tuple[str, int], EntryCopy]:
    copies: dict[tuple[str, int], EntryCopy] = {}
    for entry in entries:
        options, name = entry.options, entry.name.lower()
        number, first = options.integer("nr", 0), copies.get((name, 0))
        shared = first.entry if first and number else entry
        copies[name, number] = EntryCopy(shared, number, options.flag("draw"), options.flag("parallel"))
    return copies


def _hop(hop: Element) -> JobHop:
    outcome = "success" if hop.flag("evaluation", default=True) else "failure"
    condition = "unconditional" if hop.flag("unconditional") else outcome
    ends, copies = (hop.text("from") or "", hop.text("to") or ""), (hop.integer("from_nr", 0), hop.integer("to_nr", 0))
    return JobHop(*ends, hop.flag("enabled", default=True), condition, *copies)
