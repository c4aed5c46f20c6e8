"""What Copy Files and Move Files share: lines of a source, a destination and a wildcard."""

import re
from collections.abc import Iterator
from dataclasses import replace

from kettle_bridge.connectors.files.locations import Location
from kettle_bridge.jobs.common.files import listed, named_by, ready_folder
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.plan.resources import Access, Resource

# Spoon saves this before the names of Copy Files.
_MARK = re.compile(r"^EMPTY_(SOURCE|DEST)_URL-\d+-")


def transfer_resources(entry: Entry, removes: bool) -> Iterator[Resource]:
    sides = [(Access.READ, "source"), (Access.WRITE, "destination"), *[(Access.WRITE, "source")] * removes]
    for access, side in sides:
        for each in named_by(access, "file", f"fields/field/{side}_filefolder")(entry):
            yield replace(each, name=_MARK.sub("", each.name))


def transfers(entry: Entry) -> Iterator[tuple[str, str, str | None]]:
    for source, destination, wildcard in listed(entry, "source_filefolder", "destination_filefolder", "wildcard"):
        source, destination = _MARK.sub("", source or ""), _MARK.sub("", destination or "")
        if source and destination:
            yield source, destination, wildcard


def ready_ends(entry: Entry, source_name: str, destination_name: str) -> tuple[Location, Location]:
    source, destination = entry.location(source_name).existing(), entry.location(destination_name)
    folder = destination.parent if entry.options.flag("destination_is_a_file") else destination
    ready_folder(folder, entry.options.flag("create_destination_folder"))
    return source, destination
