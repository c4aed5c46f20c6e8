"""Which files a step reads: its list of names and masks, or the names in its incoming rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from io import BytesIO
from typing import IO

from kettle_bridge.connectors.files.facts import MISSING, FileFacts
from kettle_bridge.connectors.files.locations import DamagedError, FileError, Location, locate
from kettle_bridge.connectors.files.staged_file import PARTIAL_SUFFIX
from kettle_bridge.connectors.files.staging import staged_files
from kettle_bridge.documents.variables import substitute
from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.errors.masking import masking_logger
from kettle_bridge.jdk.regex.pattern import compile_java
from kettle_bridge.jdk.strings import to_units
from kettle_bridge.plan.session import Session

log = masking_logger("kettle_bridge.files")


@dataclass(frozen=True)
class File:
    """A file to read, or the part of it from byte `start` to `end`."""

    location: Location
    facts: FileFacts
    given: str = field(default="", repr=False)  # its name as the step had it
    staged: Location | None = None  # where this run has written it
    start: int = 0
    end: int | None = None
    content: bytes | None = field(default=None, repr=False)  # of a document that came in a field, or from the web

    def __str__(self) -> str:
        if self.content is None:
            return f"'{self.location}'"
        return "the text in the field" if self.is_text else f"'{self.given}'"

    @property
    def is_text(self) -> bool:
        """Whether it came as text, and so is in UTF-8 whatever it says itself."""
        return self.content is not None and not self.given

    def open(self) -> AbstractContextManager[IO[bytes]]:
        return (self.staged or self.location).open() if self.content is None else nullcontext(BytesIO(self.content))

    def read_bytes(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def error(self, message: str) -> FileError:
        return FileError(f"{self}: {message}")

    def unsupported(self, message: str, feature: str) -> UnsupportedError:
        return UnsupportedError(f"{self}: {message}", feature)


@dataclass(frozen=True)
class FileEntry:
    """A line of a step's list of files, with its variables replaced."""

    name: str = field(repr=False)
    mask: str | None = None
    exclude: str | None = None
    required: bool = False
    subfolders: bool = False


class IfMissing(Enum):
    """What a step does about a required file that it cannot find."""

    FAIL = auto()
    IGNORE = auto()
    IGNORE_IF_NONE_FOUND = auto()
    IGNORE_IF_SOME_FOUND = auto()
    REFUSE = auto()  # Kettle would write its name into a file of errors


@dataclass(frozen=True)
class FileSelection:
    entries: tuple[FileEntry, ...]
    start: str  # the folder of relative names
    kinds: tuple[str, ...] = ("file",)  # what counts within a folder
    if_missing: IfMissing = IfMissing.FAIL
    needs_files: bool = False
    only_below: bool = False  # an entry that is no folder gives nothing

    def files(self, session: Session, warns: bool = True) -> list[File]:
        found: list[File] = []
        problems: list[tuple[bool, RowError]] = []
        for entry in self.entries:
            try:
                self._add(session, entry, found)
            except DamagedError:
                raise
            except RowError as problem:
                problems.append((entry.required, problem))
        spared = (IfMissing.IGNORE, IfMissing.IGNORE_IF_SOME_FOUND if found else IfMissing.IGNORE_IF_NONE_FOUND)
        for required, reason in problems:
            if required and self.if_missing is IfMissing.REFUSE:
                raise UnsupportedError(f"{reason} Listing it in a file of errors is not supported", "error files")
            if (required and self.if_missing not in spared) or (self.needs_files and not found):
                raise reason
            if warns:
                log.warning("%s The step goes on without it.", reason)
        if self.needs_files and not found:
            raise FileError("it names no file to read. Add one.")
        return found

    def _add(self, session: Session, entry: FileEntry, found: list[File]) -> None:
        file = file_named(session, entry.name, self.start)
        if not file.facts.exists:
            raise file.location.missing()
        if not file.facts.readable:
            raise FileError(f"cannot read {file}: permission denied.")
        if not file.facts.is_folder:
            found += [] if self.only_below else [file]
            return
        mask, exclude = (compile_java(each) if each else None for each in (entry.mask, entry.exclude))
        matches = [
            each
            for each in files_below(session, file.location, entry.subfolders)
            if each.facts.kind in self.kinds
            and (each.facts.readable or not self.only_below)
            and (not mask or mask.fullmatch(each.location.base_name))
            and not (exclude and exclude.fullmatch(each.location.base_name))
        ]
        found += matches
        found.sort(key=lambda each: to_units(each.location.filename).encode("utf-16-be", "surrogatepass"))
        if not matches:
            wanted = f"nothing that matches the regular expression {entry.mask}" if entry.mask else "nothing to read"
            raise FileError(f"folder {file} holds {wanted}.")


@dataclass(frozen=True)
class NamedFiles:
    """The files that one incoming row names."""

    start: str
    variables: Mapping[str, str] | None = field(default=None, repr=False)  # where Kettle replaces them in the name
    expands_folders: bool = False
    selection: FileSelection | None = None  # where the row has a name, a mask and a mask to exclude
    holds_content: bool = False  # the row has the document itself
    # Where the name may be a web address: gives that for messages and its content, or None for any other name.
    download: Callable[[Session, str], tuple[str, bytes] | None] | None = None
    repeats: bool = True  # whether two rows may name the same file

    def files(self, session: Session, values: Sequence[str | None]) -> list[File]:
        if self.variables is not None:
            values = [value and substitute(value, self.variables) for value in values]
        name, mask, exclude = [*values, None, None][:3]
        if self.selection:
            entry = FileEntry(name or "", mask, exclude, subfolders=self.expands_folders)
            return replace(self.selection, entries=(entry,)).files(session, warns=False) if name else []
        if name is None:
            raise FileError(f"the field with the {'document' if self.holds_content else 'file name'} is null.")
        if self.holds_content:
            return [File(Location("file", "/"), MISSING, content=name.encode())]
        if self.download and (found := self.download(session, name)):
            return [File(Location("file", "/"), MISSING, found[0], content=found[1])]
        file = file_named(session, name, self.start)
        if self.expands_folders and file.facts.is_folder:
            return [each for each in files_below(session, file.location, True) if each.facts.is_file]
        return [file]


def file_named(session: Session, name: str, start: str) -> File:
    """As this run sees it, with what it has written or deleted."""
    location = locate(name, start)
    return File(location, staged_files(session).facts(location), name)


def readable(session: Session, file: File) -> File:
    if file.content is not None:
        return file
    staged = staged_files(session).readable(file.location)
    return file if staged == file.location else replace(file, staged=staged)


def children_of(session: Session, folder: Location) -> list[Location]:
    return [child for child in staged_files(session).children(folder) if not child.name.endswith(PARTIAL_SUFFIX)]


def files_below(session: Session, folder: Location, subfolders: bool) -> Iterator[File]:
    """Each folder comes after what it holds."""
    folder.check_not_a_loop()
    for child in children_of(session, folder):
        facts = staged_files(session).facts(child)
        if subfolders and facts.is_folder and facts.readable:
            yield from files_below(session, child, True)
        if facts.exists:
            yield File(child, facts)
