from kettle_bridge.jobs.common.files import check_wildcards, matches
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type


@entry_type("DELETE_RESULT_FILENAMES", "Delete Filenames from Result", check=check_wildcards)
def delete_result_filenames(entry: Entry) -> None:
    wanted, spared = entry.text("wildcard"), entry.text("wildcardexclude")

    def is_named(uri: str) -> bool:
        file = entry.location(uri)
        return file.exists() and matches(wanted, file.base_name) and not (spared and matches(spared, file.base_name))

    result, is_choosy = entry.result, entry.options.flag("specify_wildcard")
    result.files = {uri: file for uri, file in result.files.items() if is_choosy and not is_named(uri)}
    result.success = True
