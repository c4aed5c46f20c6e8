"""Finds and reads a project's files, and the file that a step or entry runs."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path

from kettle_bridge.documents.element import Element
from kettle_bridge.documents.job import load_job
from kettle_bridge.documents.transformation import load_transformation
from kettle_bridge.documents.variables import local_path, names_in
from kettle_bridge.errors import KettleBridgeError, quoted
from kettle_bridge.lineage.analysis.instance import Document
from kettle_bridge.steps.registry import has_trait
from kettle_bridge.steps.traits import Trait

_SUFFIXES = (".ktr", ".kjb")
# The tags that name a file in a repository, with the suffix that it has on disk.
_REPOSITORY_NAMES = {"transname": ".ktr", "trans_name": ".ktr", "jobname": ".kjb", "job_name": ".kjb"}


class Files:
    def __init__(self, paths: Sequence[Path], report: Callable[[str], None]) -> None:
        self._report = report
        self._documents: dict[Path, Document | None] = {}
        self.paths = list(dict.fromkeys(file for path in paths for file in self._files_at(path)))
        folders = [path if path.is_dir() else path.parent for path in map(_absolute, paths) if path.exists()]
        self.root = Path(os.path.commonpath(folders or [Path()]))
        self.looked_for: set[Path] = set()  # files other than `paths` that the result depends on, present or not
        self._by_name = defaultdict(list)
        for path in self.paths:
            self._by_name[path.name.lower()].append(path)

    @property
    def documents(self) -> list[Document]:
        """Those that were read so far."""
        return [document for document in self._documents.values() if document]

    def label(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def put(self, document: Document) -> Document:
        """Use this document, whatever its file holds by now. A file that was read before stays as it was."""
        path = _absolute(document.path)
        self._documents[path] = kept = self._documents.get(path) or document
        return kept

    def load(self, path: Path) -> Document | None:
        if path not in self._documents:
            try:
                self._documents[path] = (load_job if path.suffix.lower() == ".kjb" else load_transformation)(path)
            except KettleBridgeError as error:
                self._documents[path] = None
                self._report(str(error).replace(str(path), self.label(path), 1))
        return self._documents[path]

    def callers_first(self) -> list[Document]:
        """A file that another one runs is best analysed with what that one passes it."""
        documents = list(filter(None, map(self.load, self.paths)))
        named = {
            Path(element.value.replace("\\", "/")).name.lower() + _REPOSITORY_NAMES.get(element.tag, "")
            for document in documents
            for caller in (*document.root.all("step"), *document.root.all("entries/entry"))
            for element in caller.children
            if element.value and (element.tag == "filename" or element.tag in _REPOSITORY_NAMES)
        }

        def rank(document: Document) -> tuple[bool, ...]:
            is_mapping = any(
                has_trait(step.text("type") or "", Trait.MAPPING_INPUT) for step in document.root.all("step")
            )
            return is_mapping, document.file.lower() in named, document.root.tag != "job"

        return sorted(documents, key=rank)

    def find_called(self, location: str, beside: Path, report: Callable[[str], None]) -> tuple[Document, bool] | None:
        """The document that a step or entry runs, and whether that is a guess."""
        if not location:
            report("it names no file to run.")
            return None
        path, guessed = local_path(location, beside), False
        self.looked_for.add(path)
        if not os.path.isfile(path):
            # A folder that is not on this machine is a variable, a server's or a repository's.
            same_name = (
                None if os.path.isdir(path.parent) and not names_in(location) else self._by_file_name(path, beside)
            )
            if same_name is None:
                report(f"the file that it runs {self.missing(location, beside)}")
                return None
            path, guessed = same_name, True
        document = self.load(_absolute(path))
        return (document, guessed) if document else None

    def missing(self, location: str, beside: Path) -> str:
        """The end of a sentence about a file that is not there."""
        path, unset = local_path(location, beside), names_in(location)
        is_inside = path.is_relative_to(self.root) and (not unset or location.startswith("file:"))
        advice = f"Pass a value for {quoted(unset)}." if unset else "Check the path."
        return f"is missing: {self.label(path) if is_inside else location}. {advice}"

    def _by_file_name(self, path: Path, beside: Path) -> Path | None:
        """The one file whose path ends most like this one, and of those the nearest to the caller."""

        def likeness(other: Path) -> tuple[int, int]:
            return _in_common(other.parts[::-1], path.parts[::-1]), _in_common(other.parts, beside.parts)

        ranked = sorted(self._by_name.get(path.name.lower(), ()), key=likeness, reverse=True)
        is_tie = len(ranked) > 1 and likeness(ranked[0]) == likeness(ranked[1])
        return ranked[0] if ranked and not is_tie else None

    def _files_at(self, path: Path) -> Iterable[Path]:
        if not path.is_dir():
            return [_absolute(path)]
        found = []
        for folder, folders, names in os.walk(path, onerror=lambda error: self._report(f"{error}. Check the folder.")):
            folders[:] = [name for name in folders if not name.startswith(".")]
            found += [Path(folder, name) for name in names if name.lower().endswith(_SUFFIXES) and name[0] != "."]
        return sorted(_absolute(file) for file in found if not file.is_fifo())


def called_location(options: Element, resolve: Callable[[str | None], str]) -> str:
    """Where the options of a step or entry say that the file to run is."""
    filename = resolve(options.text("filename"))
    if filename and (options.text("specification_method") or "filename") == "filename":
        return filename
    folder = resolve(options.text("directory")) or resolve(options.text("directory_path"))
    for tag, suffix in _REPOSITORY_NAMES.items():
        if name := resolve(options.text(tag)):
            return f"{folder}/{name.removesuffix(suffix)}{suffix}"
    return filename


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))


def _in_common(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(eq, one, other)))
