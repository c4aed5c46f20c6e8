from kettle_bridge.connectors.files.locations import Location
from kettle_bridge.jobs.common import files
from kettle_bridge.jobs.common.transfers import ready_ends, transfer_resources, transfers
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type


@entry_type(
    "COPY_FILES",
    "Copy Files",
    resources=lambda entry: transfer_resources(entry, entry.options.flag("remove_source_files")),
    check=files.check_wildcards,
)
def copy_files(entry: Entry) -> None:
    tally, options = files.Tally(entry), entry.options
    for source, destination, wildcard in transfers(entry):
        with tally.attempt():
            pairs = _pairs(entry, *ready_ends(entry, source, destination), wildcard)
            chosen = [(old, new) for old, new in pairs if options.flag("overwrite_files") or not new.exists()]
            for old, new in chosen:
                files.make_folder(new if old.facts().is_folder else new.parent)
                if old.facts().is_file:
                    files.copy_file(entry, old, new)
            for old, new in chosen:
                if options.flag("remove_source_files") and old.facts().is_file and old != new:
                    files.delete_file(old)
                if options.flag("add_result_filesname") and new.facts().is_file:
                    entry.add_file(new)
    tally.conclude()


def _pairs(entry: Entry, source: Location, target: Location, wildcard: str | None) -> list[tuple[Location, Location]]:
    options = entry.options
    if source.facts().is_file:
        if target.facts().is_folder:
            return [(source, target.child(source.name))]
        return [(source, target)] if options.flag("destination_is_a_file") else []
    if options.flag("destination_is_a_file"):
        # Kitchen only logs it.
        entry.complain(f"the folder '{source}' cannot be copied to the file '{target}'.")
        return []
    is_deep = options.flag("include_subfolders")
    takes_folders = is_deep and options.flag("copy_empty_folders") and not wildcard
    return [
        (each, target.child(files.relative(each, source)))
        for each, is_folder in source.walk(lambda _: is_deep)
        if (takes_folders if is_folder else files.matches(wildcard, each.base_name))
    ]
