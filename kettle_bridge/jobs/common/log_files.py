"""PDI's log levels, and the log file that a Transformation, Job or Shell entry can have."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from typing import IO

from kettle_bridge.connectors.files.locations import Location
from kettle_bridge.errors import RowError
from kettle_bridge.jobs.common.files import make_folder, written
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.plan.resources import Access, Resource

TIME_FORMAT = "%Y/%m/%d %H:%M:%S"
_LEVELS = {
    "nothing": logging.CRITICAL + 1,
    "error": logging.ERROR,
    "minimal": logging.INFO + 5,
    "basic": logging.INFO,
    "detailed": logging.DEBUG + 5,
    "debug": logging.DEBUG,
    "rowlevel": logging.DEBUG - 5,
}


def log_level(name: str | None) -> int:
    """Python's level for PDI's. As there, an unknown name means Basic."""
    return _LEVELS.get((name or "").lower(), logging.INFO)


def log_file_resources(entry: Entry) -> Iterator[Resource]:
    if entry.options.flag("set_logfile"):
        yield Resource(Access.WRITE, "file", _name(entry))


@contextmanager
def own_log_file(entry: Entry) -> Iterator[None]:
    """Within the block, the entry's log and that of the files that it runs also go to its log file."""
    options = entry.options
    if not options.flag("set_logfile"):
        yield
        return
    if not (name := _name(entry)):
        raise RowError("its log file has no name. Give it one.")
    file, threshold = entry.location(name), log_level(options.text("loglevel"))
    if file.parent and not file.parent.exists():
        if options.has("create_parent_folder") and not options.flag("create_parent_folder"):
            raise file.parent.missing("the log file's folder")
        make_folder(file.parent)
    with _opened(entry, file, options.flag("set_append_logfile")) as stream:

        def write(level: int, line: str) -> None:
            if level >= threshold:
                stream.write(f"{datetime.now():{TIME_FORMAT}} - {line}\n".encode(errors="replace"))
                stream.flush()

        entry.log_sinks = (*entry.job.log_sinks, write)
        try:
            yield
        finally:
            entry.log_sinks = entry.job.log_sinks
    entry.add_file(file, "LOG")


def _opened(entry: Entry, file: Location, append: bool) -> AbstractContextManager[IO[bytes]]:
    """A local log can be watched while it grows, and is kept if the run is stopped."""
    if not file.is_local:
        return written(entry, file, append)
    with file.reporting("write"):
        return open(file.local_path, "ab" if append else "wb")


def _name(entry: Entry) -> str:
    options = entry.options
    name = options.text("logfile") or ""
    for tag, mask in (("add_date", "yyyyMMdd"), ("add_time", "HHmmss")):
        name += f"_{entry.formatted_time(mask)}" if options.flag(tag) else ""
    return entry.resolve(name + (f".{options.text('logext')}" if options.text("logext") else ""))
