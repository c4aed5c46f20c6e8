"""The sub-transformations and other files that a transformation names, which travel with it to workers."""

import os
import platform
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.sax.saxutils import escape

from kettle_bridge.documents.element import Element
from kettle_bridge.documents.job import JobDocument, load_job
from kettle_bridge.documents.transformation import TransformationDocument, load_transformation
from kettle_bridge.documents.variables import internal_variables, local_path, substitute
from kettle_bridge.engines.pdi.subgraph import normalised
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.errors.masking import masking_logger

log = masking_logger("kettle_bridge.pdi")

MAX_BYTES = 64 * 2**20
_LEAST_FILE_BYTES = 4096  # so that the limit bounds the number of files too
_LONGEST_PATH = 1024
_DOCUMENTS = {".ktr": load_transformation, ".kjb": load_job}
_OWN_FOLDER = re.compile(r"Internal\.(Entry\.Current|(Transformation|Job)\.Filename)\.Directory")

Document = TransformationDocument | JobDocument


@dataclass
class ReferencedFiles:
    """The files are read when this is pickled, so a run on this machine alone never copies them."""

    main: Path
    files: set[Path] = field(default_factory=set)
    folders: set[Path] = field(default_factory=set)
    # Settings that name a file without the variables for the transformation's own folder, by the file that has them.
    fixed_paths: dict[Path, dict[str, Path]] = field(default_factory=dict)
    contents: dict[Path, bytes] | None = None
    machine: str = field(default_factory=platform.node)

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "contents": self._read_all() if self.contents is None else self.contents}

    @contextmanager
    def in_place(self, xml: bytes) -> Iterator[tuple[Path, bytes]]:
        """Where the main file is to be for one run, and its XML with paths to match."""
        if self.contents is None:
            if missing := sorted(path for path in self.files | self.folders if not path.exists()):
                raise KettleBridgeError(
                    f"{self.main.name}: needs {missing[0]}, which is not on this machine. Files travel with a "
                    f"transformation only up to {MAX_BYTES // 2**20} MB in all: put them at that path on each worker."
                )
            yield self.main, self._relocated(self.main, xml, None)
        elif self._originals_serve(self.contents):
            yield self.main, self._relocated(self.main, xml, None)
        else:
            with TemporaryDirectory(prefix="kettle-bridge-files-") as root:
                for folder in self.folders:
                    _under(root, folder).mkdir(parents=True, exist_ok=True)
                for path, content in {**self.contents, self.main: xml}.items():
                    _under(root, path).parent.mkdir(parents=True, exist_ok=True)
                    _under(root, path).write_bytes(self._relocated(path, content, root))
                unpacked = set(_files_in(Path(root)))
                yield _under(root, self.main), self._relocated(self.main, xml, root)
                for path in set(_files_in(Path(root))) - unpacked:
                    log.warning("%s: %s was written to a temporary copy of its folder.", self.main.name, path.name)

    def _read_all(self) -> dict[Path, bytes] | None:
        """None if there is too much, or a named file has gone."""
        size, paths = 0, set()
        for path in chain(self.files, *map(_files_in, self.folders)):
            if path not in paths and path.is_file() and os.access(path, os.R_OK):
                paths.add(path)
                size += max(path.stat().st_size, _LEAST_FILE_BYTES)
                if size > MAX_BYTES:
                    return None
        return {path: self._content(path) for path in paths - {self.main}} if self.files <= paths else None

    def _content(self, path: Path) -> bytes:
        return normalised(path.read_bytes().lstrip()) if path in self.fixed_paths else path.read_bytes()

    def _originals_serve(self, contents: Mapping[Path, bytes]) -> bool:
        """On the machine that they came from they do even if changed, since a step may be writing to one."""
        if not all(path.exists() for path in (self.main, *self.files, *self.folders)):
            return False
        return self.machine == platform.node() or all(
            path.is_file() and self._content(path) == content for path, content in contents.items()
        )

    def _relocated(self, owner: Path, xml: bytes, root: str | None) -> bytes:
        for text, path in self.fixed_paths.get(owner, {}).items():
            if root or path.suffix.lower() in _DOCUMENTS:
                xml = xml.replace(f">{escape(text)}<".encode(), f">{escape(str(_under(root, path)))}<".encode())
        return xml


def find_referenced_files(
    document: Document, steps: Iterable[Element], variables: Mapping[str, str]
) -> tuple[ReferencedFiles, list[Document]]:
    """The files that these steps of the document name, and the transformations and jobs among them, at any depth."""
    found, documents = ReferencedFiles(Path(os.path.normpath(document.path))), []
    seen = {found.main}
    pending = [(found.main, list(steps), variables)]
    while pending:
        owner, elements, visible = pending.pop()
        for text in {part.value for element in elements for part in element.walk() if part.value}:
            path = _note_files(text, owner, visible, found)
            if path and path not in seen and (inner := _loaded(path)):
                seen.add(path)
                documents.append(inner)
                own = internal_variables(
                    path, inner.name, "Job" if isinstance(inner, JobDocument) else "Transformation"
                )
                pending.append((path, [inner.root], {**inner.parameters, **visible, **own}))
    found.files.discard(found.main)
    return found, documents


def _note_files(text: str, owner: Path, variables: Mapping[str, str], found: ReferencedFiles) -> Path | None:
    """Adds the files that a setting may mean to `found`, and returns the file if it names just one."""
    uses_own_folder = bool(_OWN_FOLDER.search(text))
    location = substitute(text, variables) if len(text) < _LONGEST_PATH else ""
    path = local_path(location, owner)
    absolute = location.lower().startswith("file:") or os.path.isabs(location)
    if absolute or path.suffix.lower() in _DOCUMENTS:
        beside = uses_own_folder or path.is_relative_to(found.main.parent)
        if os.path.isfile(path) and (beside or path.suffix.lower() in _DOCUMENTS):
            if not uses_own_folder:
                found.fixed_paths.setdefault(owner, {})[text] = path
            found.files.add(path)
            return path
        if uses_own_folder and os.path.isdir(path):
            found.folders.add(path)
    elif uses_own_folder:
        found.folders.add(owner.parent)  # A script builds the path, so it may mean any file there.
    return None


def _files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name) for name in names if not name.startswith("."))


def _loaded(path: Path) -> Document | None:
    load = _DOCUMENTS.get(path.suffix.lower())
    try:
        return load(path) if load else None  # type: ignore[return-value]
    except KettleBridgeError:
        return None  # If a step does read it, PDI says what is wrong with it.


def _under(root: str | None, path: Path) -> Path:
    """A Windows drive becomes a folder, so that the same path on two drives stays two files."""
    return Path(root, re.sub(r"\W", "", path.parts[0]), *path.parts[1:]) if root else path
