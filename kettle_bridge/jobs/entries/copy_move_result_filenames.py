from collections.abc import Iterator

from kettle_bridge.connectors.files.locations import Location
from kettle_bridge.jobs.common import files
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access, Resource


def _resources(entry: Entry) -> Iterator[Resource]:
    action = entry.options.text("action")
    yield Resource(Access.READ if action == "copy" else Access.WRITE, "file", "the result files", from_field=True)
    if action != "delete":
        yield Resource(Access.WRITE, "folder", entry.text("destination_folder"))


@entry_type("COPY_MOVE_RESULT_FILENAMES", "Process Result Filenames", resources=_resources, check=files.check_wildcards)
def process_result_files(entry: Entry) -> None:
    options, tally, folder = entry.options, files.Tally(entry, "nr_errors_less_than"), None
    if options.text("action") != "delete":
        folder = entry.location(entry.text("destination_folder"))
        files.ready_folder(folder, options.flag("CreateDestinationFolder"))
    wanted, spared = entry.text("wildcard"), entry.text("wildcardexclude")
    for listed in entry.result.listed_files():
        if tally.is_broken:
            break
        with tally.attempt():
            file = entry.location(listed.uri).existing()
            is_named = files.matches(wanted, file.base_name) and not (spared and files.matches(spared, file.base_name))
            if is_named or not options.flag("specify_wildcard"):
                _process(entry, file, folder)
    # Kitchen counts no successes here.
    tally.conclude("written")


def _process(entry: Entry, file: Location, folder: Location | None) -> None:
    flag = entry.options.flag
    if folder is None:
        files.delete_file(file)
        entry.result.files.pop(file.escaped_uri, None)
        return
    mask = entry.options.text("date_time_format") if flag("SpecifyFormat") else None
    suffix = files.time_suffix(entry, flag("add_date"), flag("add_time"), mask)
    name = files.before_extension(file.name, suffix) if flag("AddDateBeforeExtension") else file.name + suffix
    target = folder.child(name)
    if flag("OverwriteFile") or not target.exists():
        (files.copy_file if entry.options.text("action") == "copy" else files.move_file)(entry, file, target)
        if flag("RemovedSourceFilename"):
            entry.result.files.pop(file.escaped_uri, None)
        if flag("AddDestinationFilename"):
            entry.add_file(target)
