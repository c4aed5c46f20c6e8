"""What the entries that work on files share. Each file changes at once, and whole or not at all."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from kettle_bridge.connectors.files.locations import FileError, Location
from kettle_bridge.connectors.files.staging import staged_files
from kettle_bridge.documents.element import to_int
from kettle_bridge.errors import KettleBridgeError, RowError, UnsupportedError
from kettle_bridge.jdk.regex.pattern import compile_java
from kettle_bridge.jobs.entry import Entry, JobCrash
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.session import Session

EntryResources = Callable[[Entry], Iterator[Resource]]


def named_by(access: Access, kind: str, *paths: str) -> EntryResources:
    """The resources of an entry whose options at these paths name files or folders."""

    def resources(entry: Entry) -> Iterator[Resource]:
        if entry.options.flag("arg_from_previous") and any(path.startswith("fields/") for path in paths):
            yield Resource(access, kind, "the previous result rows", from_field=True)
            return
        for path in paths:
            above, _, tag = path.rpartition("/")
            for element in entry.options.all(above) if above else [entry.options]:
                if name := entry.resolve(element.text(tag)):
                    yield Resource(access, kind, name)

    return resources


def listed(entry: Entry, *tags: str) -> Iterator[list[str | None]]:
    """The lines of the entry's table or, if it is told so, the previous result rows. Variables are replaced in both."""
    lines = (
        entry.previous_rows(len(tags))
        if entry.options.flag("arg_from_previous")
        else ([line.text(tag) for tag in tags] for line in entry.options.all("fields/field"))
    )
    return ([entry.resolve(text) for text in line] for line in lines)


def matches(wildcard: str | None, name: str) -> bool:
    """No wildcard matches every name."""
    return not wildcard or compile_java(wildcard).fullmatch(name) is not None


def check_wildcards(entry: Entry) -> None:
    for element in entry.options.walk():
        if element.value and ("wildcard" in element.tag or "mask" in element.tag) and element.tag[:7] != "specify":
            compile_java(entry.resolve(element.value))


def files_in(folder: Location, wildcard: str | None, deep: bool) -> list[Location]:
    return [
        each for each, is_folder in folder.walk(lambda _: deep) if not is_folder and matches(wildcard, each.base_name)
    ]


def relative(file: Location, folder: Location) -> str:
    return file.path[len(folder.path) :].lstrip("/")


def make_folder(folder: Location | None) -> None:
    if folder and not folder.facts().is_folder:
        with folder.reporting("make"):
            system, path = folder.file_system()
            system.create_dir(path)


@contextmanager
def written(entry: Entry, file: Location, append: bool = False) -> Iterator[IO[bytes]]:
    """Its folder must exist."""
    with Session() as session, staged_files(session).open(entry.origin, file, append).stream() as stream:
        yield stream


def copy_file(entry: Entry, source: Location, target: Location, append: bool = False) -> None:
    with source.open() as old, written(entry, target, append) as new:
        shutil.copyfileobj(old, new, 2**20)


def move_file(entry: Entry, source: Location, target: Location) -> None:
    if source.is_local and target.is_local:
        with suppress(OSError):  # as from one disk to another
            os.replace(source.local_path, target.local_path)
            return
    copy_file(entry, source, target)
    delete_file(source)


def delete_file(file: Location) -> None:
    with file.reporting("delete"):
        if file.is_local:
            os.unlink(file.local_path)
        else:
            system, path = file.file_system()
            system.delete_file(path)


def delete_folder(folder: Location) -> None:
    """With all that it holds. A link is removed, and never followed."""
    if folder.is_local and os.path.islink(folder.local_path):
        delete_file(folder)
        return
    with folder.reporting("delete"):
        if folder.is_local:
            shutil.rmtree(folder.local_path)
        else:
            system, path = folder.file_system()
            system.delete_dir(path)


def ready_folder(folder: Location | None, may_create: bool) -> None:
    if folder and not folder.exists():
        if not may_create:
            raise FileError(f"{folder.missing('folder')} Or let the entry create it.")
        make_folder(folder)


def time_suffix(entry: Entry, date: bool, time: bool, mask: str | None, instant: int | None = None) -> str:
    """What Kettle adds to a file's name: the time in its own `mask`, or else the date and the time of day."""
    if mask:
        return entry.formatted_time(mask, instant)
    masks = [each for each, wanted in (("yyyyMMdd", date), ("HHmmssSSS", time)) if wanted]
    return "".join(f"_{entry.formatted_time(each, instant)}" for each in masks)


def before_extension(name: str, suffix: str) -> str:
    stem, dot, extension = name.rpartition(".")
    return f"{stem}{suffix}.{extension}" if dot else name + suffix


class Tally:
    """Counts what an entry has done and failed to do, against its success condition."""

    def __init__(self, entry: Entry, limit_tag: str | None = None) -> None:
        self.entry, self.errors, self.successes = entry, 0, 0
        self.limit = to_int(entry.text(limit_tag), 10) if limit_tag else 0
        self.condition = (entry.options.text("success_condition") or "success_if_no_errors") if limit_tag else None

    @property
    def is_broken(self) -> bool:
        """Whether the entry should try no more."""
        most = {"success_if_no_errors": 1, "success_if_errors_less": max(self.limit, 1)}.get(self.condition or "")
        return most is not None and self.errors >= most

    @property
    def is_met(self) -> bool:
        if self.condition == "success_when_at_least":
            return self.successes >= self.limit
        return self.errors <= (self.limit if self.condition == "success_if_errors_less" else 0)

    @contextmanager
    def attempt(self, errors: int = 1) -> Iterator[None]:
        """A failure in the block is logged and counted, and the entry goes on."""
        try:
            yield
        except (UnsupportedError, JobCrash):
            raise
        except (RowError, KettleBridgeError) as error:
            self.errors += errors
            self.entry.complain(str(error))

    def conclude(self, lines: str | None = None, gave_up: bool = False) -> None:
        """`lines` names the count of the result that gets the successes."""
        result = self.entry.result
        result.success, result.errors = self.is_met and not gave_up, self.errors
        if lines:
            result.lines[lines] = self.successes
