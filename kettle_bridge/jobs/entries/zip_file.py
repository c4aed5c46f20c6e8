import shutil
import tempfile
import time
import zipfile
from collections.abc import Iterator
from typing import IO

from kettle_bridge.connectors.files import archives
from kettle_bridge.connectors.files.locations import Location
from kettle_bridge.documents.element import to_int
from kettle_bridge.errors import RowError
from kettle_bridge.jobs.common import files
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access, Resource

_NEW_NAME, _APPEND, _KEEP, _FAIL = range(4)
_DELETE, _MOVE = 1, 2
_LEVELS = {0: 0, 2: 9, 3: 1}


def _resources(entry: Entry) -> Iterator[Resource]:
    after = entry.options.integer("afterzip", -1)
    if entry.options.flag("isfromprevious"):
        yield Resource(Access.WRITE, "file", "the previous result rows", from_field=True)
    else:
        yield Resource(Access.READ, "file", entry.text("sourcedirectory"))
        yield Resource(Access.WRITE, "file", entry.text("zipfilename"))
        if after in (_DELETE, _MOVE):
            yield Resource(Access.WRITE, "file", entry.text("sourcedirectory"))
    if after == _MOVE:
        yield Resource(Access.WRITE, "folder", entry.text("movetodirectory"))


@entry_type("ZIP_FILE", "Zip File", resources=_resources, check=files.check_wildcards)
def zip_file(entry: Entry) -> None:
    options = entry.options
    if options.integer("afterzip", -1) == _MOVE:
        files.ready_folder(entry.location(entry.text("movetodirectory")), options.flag("createMoveToDirectory"))
    if options.flag("isfromprevious"):
        wanted = spared = None
        for source, wildcard, excluded, name in entry.previous_rows(4):
            if source:
                wanted, spared = wildcard or wanted, excluded or spared  # a row without them keeps the last
            if source and name:
                _zip(entry, entry.location(source), entry.location(name), wanted, spared)
    elif source := entry.text("sourcedirectory"):
        mask = options.text("date_time_format") if options.flag("SpecifyFormat") else None
        suffix = files.time_suffix(entry, options.flag("adddate"), options.flag("addtime"), mask)
        archive = entry.location(files.before_extension(entry.text("zipfilename"), suffix))
        _zip(entry, entry.location(source), archive, entry.text("wildcard"), entry.text("wildcardexclude"))
        entry.result.success = True


def _zip(entry: Entry, source: Location, archive: Location, wanted: str | None, spared: str | None) -> None:
    options, target = entry.options, archive
    source.existing()
    if_exists = options.integer("ifzipfileexists", -1) if archive.exists() else None
    if options.flag("createparentfolder"):
        files.make_folder(archive.parent)
    if if_exists == _FAIL:
        raise RowError(f"file '{archive}' exists already.")
    if if_exists == _NEW_NAME and archive.parent:
        stem = archive.name[:-4] if archive.name.lower().endswith(".zip") else archive.name
        target = archive.parent.child(f"{stem}_{entry.formatted_time('yyyyddMM_hhmmssSSS')}.zip")
    if if_exists != _KEEP:
        members = _members(entry, source, wanted, spared)
        # zipfile must seek, to put each member's sizes before it as Java's reader needs them.
        with tempfile.TemporaryFile() as spool:
            _pack(entry, spool, members, archive if if_exists == _APPEND else None)
            spool.seek(0)
            with files.written(entry, target) as stream:
                shutil.copyfileobj(spool, stream, 2**20)
        _clear_away(entry, source, members)
    if options.flag("addfiletoresult"):
        entry.add_file(archive)


def _members(entry: Entry, source: Location, wanted: str | None, spared: str | None) -> dict[str, Location]:
    if source.facts().is_file:
        depth = to_int(entry.text("stored_source_path_depth").partition(" ")[0], 1)
        depth = depth if entry.options.flag("isfromprevious") else 1
        return {"/".join(source.path.split("/")[-depth:]): source}

    def is_chosen(name: str) -> bool:
        return files.matches(wanted, name) and not (spared and files.matches(spared, name))

    is_deep = entry.options.flag("include_subfolders")
    found = [file for file in files.files_in(source, None, is_deep) if not is_deep or is_chosen(file.base_name)]
    if not found:
        raise RowError(f"there is no file to zip in '{source}'.")
    # With subfolders, Kitchen tests the wildcards on the whole path too.
    return {files.relative(file, source): file for file in found if is_chosen(file.path if is_deep else file.base_name)}


def _pack(entry: Entry, spool: IO[bytes], members: dict[str, Location], earlier: Location | None) -> None:
    level = _LEVELS.get(entry.options.integer("compressionrate", -1), 6)
    with zipfile.ZipFile(spool, "w", zipfile.ZIP_DEFLATED, compresslevel=level) as archive:

        def add(name: str, content: IO[bytes], size: int) -> None:
            if name in archive.NameToInfo:
                raise RowError(f"'{earlier}' holds a file '{name}' already. Zip into a new archive.")
            with archive.open(name, "w", force_zip64=size > 2**30) as member:
                shutil.copyfileobj(content, member, 2**20)
            info = archive.getinfo(name)
            info.date_time, info.external_attr = time.localtime()[:6], 0o644 << 16

        if earlier:
            with earlier.open() as file, archives.checked_zip(file) as old:
                for info in old.infolist():
                    with old.open(info) as content:
                        add(info.filename, content, info.file_size)
        for name, member in members.items():
            with member.open() as content:
                add(name, content, member.facts().size)


def _clear_away(entry: Entry, source: Location, members: dict[str, Location]) -> None:
    after = entry.options.integer("afterzip", -1)
    for file in members.values():
        if after == _DELETE:
            files.delete_file(file)
        elif after == _MOVE:
            target = entry.location(entry.text("movetodirectory")).child(files.relative(file, source) or file.name)
            files.make_folder(target.parent)
            files.move_file(entry, file, target)
            if file != source and file.parent and file.parent != source and not file.parent.children():
                files.delete_folder(file.parent)
