import operator
import os
import shutil
from collections.abc import Callable, Iterator

from kettle_bridge.connectors.files import archives
from kettle_bridge.connectors.files.facts import FileFacts
from kettle_bridge.connectors.files.locations import Location
from kettle_bridge.errors import RowError
from kettle_bridge.jobs.common import files
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access, Resource

_DELETE, _MOVE = 1, 2
# Whether to replace a file, from the sizes of the new and the old. Kitchen finds sizes equal only below 128 bytes.
_REPLACES: dict[str, Callable[[int, int], bool]] = {
    "OVERWRITE": lambda new, old: True,
    "UNIQ": lambda new, old: True,
    "OVERWRITE_DIFF_SIZE": lambda new, old: not new == old < 128,
    "OVERWRITE_EQUAL_SIZE": lambda new, old: new == old < 128,
    "OVERWRITE_ZIP_BIG": operator.gt,
    "OVERWRITE_ZIP_BIG_EQUAL": operator.ge,
    "OVERWRITE_ZIP_BIG_SMALL": operator.lt,
    "OVERWRITE_ZIP_BIG_SMALL_EQUAL": operator.le,
}


def _resources(entry: Entry) -> Iterator[Resource]:
    from_rows = entry.options.flag("isfromprevious")
    name = "the previous result rows" if from_rows else entry.text("zipfilename")
    yield Resource(Access.READ, "file", name, from_field=from_rows)
    yield Resource(Access.WRITE, "folder", entry.text("targetdirectory"))
    if entry.options.integer("afterunzip", -1) in (_DELETE, _MOVE):
        yield Resource(Access.WRITE, "file", name, from_field=from_rows)
    if entry.options.integer("afterunzip", -1) == _MOVE:
        yield Resource(Access.WRITE, "folder", entry.text("movetodirectory"))


@entry_type("UNZIP", "Unzip File", resources=_resources, check=files.check_wildcards)
def unzip(entry: Entry) -> None:
    options, tally = entry.options, files.Tally(entry, "nr_limit")
    from_rows = options.flag("isfromprevious")
    if from_rows and not entry.result.row_count:
        raise RowError("there are no result rows to name the archives.")
    target = entry.location(entry.text("targetdirectory"))
    files.ready_folder(target, options.flag("createfolder"))
    if options.integer("afterunzip", -1) == _MOVE:
        files.ready_folder(entry.location(entry.text("movetodirectory")), options.flag("create_move_to_directory"))
    if not from_rows:
        entry.location(entry.text("zipfilename")).existing()
    for name, wildcard in (
        entry.previous_rows(2) if from_rows else [(entry.text("zipfilename"), entry.text("wildcardSource"))]
    ):
        if tally.is_broken:
            tally.conclude(gave_up=True)
            return
        with tally.attempt():
            for archive in _archives(entry.location(name).existing(), wildcard):
                if not tally.is_broken:
                    _unzip(entry, tally, archive, target)
    tally.conclude("written")


def _archives(source: Location, wildcard: str | None) -> list[Location]:
    if source.facts().is_file:
        return [source]
    return [file for file in files.files_in(source, None, deep=False) if files.matches(wildcard, file.path)]


def _unzip(entry: Entry, tally: files.Tally, archive: Location, target: Location) -> None:
    options = entry.options
    if options.flag("rootzip"):
        target = target.child(archive.name.rpartition(".")[0] or archive.name)
        files.make_folder(target)
    with tally.attempt(errors=2), archive.open() as file:
        index, content = archives.ZipIndex(file), archives.checked_zip(file)
        for info in content.infolist():
            if ".." in info.filename.replace("\\", "/").split("/"):
                raise RowError(
                    f"'{archive}' holds '{info.filename}', which lies outside the target. Nothing is unzipped."
                )
            if info.flag_bits & 1:
                raise RowError(f"'{archive}' is encrypted. Unzip it with a Shell entry.")
        for path in _depth_first(index, "/"):
            if tally.is_broken:
                tally.errors += 1
                return
            with tally.attempt(), archive.reporting("read"):
                if chosen := _chosen(entry, archive, path, index.facts[path], target):
                    with content.open(index.members[path]) as packed, files.written(entry, chosen) as stream:
                        shutil.copyfileobj(packed, stream, 2**20)
                    _note(entry, chosen, index.facts[path])
        tally.successes += 1
        if options.integer("afterunzip", -1) == _DELETE:
            files.delete_file(archive)
        elif options.integer("afterunzip", -1) == _MOVE:
            files.move_file(entry, archive, entry.location(entry.text("movetodirectory")).child(archive.name))


def _depth_first(index: archives.ZipIndex, folder: str) -> Iterator[str]:
    """Each folder after what it holds."""
    pending, found = [folder], []
    while pending:
        found.append(path := pending.pop())
        pending += [f"{path.rstrip('/')}/{name}" for name in index.children.get(path, ())]
    return reversed(found[1:])


def _chosen(entry: Entry, archive: Location, path: str, facts: FileFacts, target: Location) -> Location | None:
    """Where to write a member, if it is a file that is wanted. A folder is made at once."""
    options, if_exists = entry.options, (entry.options.text("iffileexists") or "").upper()
    if facts.is_file:
        mask = options.text("date_time_format") if options.flag("SpecifyFormat") else None
        instant = facts.modified if options.flag("addOriginalTimestamp") else None
        suffix = files.time_suffix(entry, options.flag("adddate"), options.flag("addtime"), mask, instant)
    place = target.child((files.before_extension(path, suffix) if facts.is_file else path).lstrip("/"))
    if target.is_local:
        inside = os.path.realpath(target.local_path)
        if os.path.commonpath([inside, os.path.realpath(place.local_path)]) != inside:
            raise RowError(f"'{place}' is a link that leads outside '{target}'. Remove the link.")
    if facts.is_folder:
        files.make_folder(place)
        return None
    # Kitchen looks for an older file only at a plain path, so under a URI it always replaces it.
    old = place.facts() if "://" not in entry.text("targetdirectory") else None
    if old and old.exists and if_exists == "FAIL":
        raise RowError(f"file '{place}' exists already.")
    if old and old.exists and not (if_exists in _REPLACES and _REPLACES[if_exists](facts.size, old.size)):
        return None
    uri, spared = f"zip:{archive.escaped_uri}!{path}", entry.text("wildcardexclude")
    if not files.matches(entry.text("wildcard"), uri) or (spared and files.matches(spared, uri)):
        return None
    files.make_folder(place.parent)
    return place


def _note(entry: Entry, file: Location, facts: FileFacts) -> None:
    if entry.options.flag("setOriginalModificationDate") and file.is_local:
        os.utime(file.local_path, (facts.modified / 1000, facts.modified / 1000))
    if entry.options.flag("addfiletoresult"):
        entry.add_file(file)
