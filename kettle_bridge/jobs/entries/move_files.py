from collections.abc import Iterator

from kettle_bridge.connectors.files.locations import Location
from kettle_bridge.errors import RowError
from kettle_bridge.jobs.common import files
from kettle_bridge.jobs.common.transfers import ready_ends, transfer_resources, transfers
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access, Resource

_UNIQUE = "ddMMyyyy_HHmmssSSS"


def _resources(entry: Entry) -> Iterator[Resource]:
    yield from transfer_resources(entry, removes=True)
    if entry.options.text("iffileexists") == "move_file":
        yield Resource(Access.WRITE, "folder", entry.text("destinationFolder"))


def _check(entry: Entry) -> None:
    files.check_wildcards(entry)
    options = entry.options
    # Kitchen moves folders only if the entry's own table has no lines.
    if options.flag("include_subfolders") and options.flag("move_empty_folders") and not options.has("fields/field"):
        raise entry.unsupported("moving the empty folders that previous results name is not supported")


@entry_type(
    "MOVE_FILES",
    "Move Files",
    resources=_resources,
    check=_check,
    limits="Moving empty folders for the previous result rows.",
)
def move_files(entry: Entry) -> None:
    mover = _Mover(entry)
    for line in transfers(entry):
        if mover.tally.is_broken:
            mover.tally.conclude(gave_up=True)
            return
        with mover.tally.attempt():
            mover.move_line(*line)
    mover.tally.conclude("written")


class _Mover:
    def __init__(self, entry: Entry) -> None:
        self.entry, self.options, self.tally = entry, entry.options, files.Tally(entry, "nr_errors_less_than")
        self.if_exists = self.options.text("iffileexists")
        if self.if_exists == "move_file":
            self.spare_folder = entry.location(entry.text("destinationFolder"))
            files.ready_folder(self.spare_folder, self.options.flag("create_move_to_folder"))

    def move_line(self, source_name: str, destination_name: str, wildcard: str | None) -> None:
        source, destination = ready_ends(self.entry, source_name, destination_name)
        to_file = self.options.flag("destination_is_a_file")
        if source.facts().is_folder:
            if to_file:
                raise RowError(f"the folder '{source}' cannot be moved to the file '{destination}'.")
            self._move_folder(source, destination, wildcard)
        elif destination.facts().is_folder:
            self._move_alone(source, destination.child(self._dated(source.name)))
        elif to_file and destination.parent:
            self._move_alone(source, destination.parent.child(self._dated(destination.name)))

    def _move_alone(self, source: Location, target: Location) -> None:
        """Kitchen holds it against a file that is named alone if it is left where it is."""
        if not self._attempt(source, target):
            self.tally.errors += 1

    def _move_folder(self, source: Location, destination: Location, wildcard: str | None) -> None:
        for file in files.files_in(source, wildcard, self.options.flag("include_subfolders")):
            if self.tally.is_broken:
                break
            folder = files.relative(file, source).removesuffix(file.name)
            kept = "" if self.options.flag("DoNotKeepFolderStructure") else folder
            self._attempt(file, destination.child(kept + self._dated(file.name)))
        self.tally.errors += self.tally.is_broken

    def _attempt(self, source: Location, target: Location) -> bool:
        """Whether the file counts as moved."""
        with self.tally.attempt():
            is_counted = self._move(source, target)
            self.tally.successes += is_counted
            return is_counted
        return False

    def _move(self, source: Location, target: Location) -> bool:
        if not target.exists() or self.if_exists == "overwrite_file":
            self._rename(source, target)
        elif self.if_exists == "unique_name" and target.parent:
            self._rename(source, target.parent.child(self._dated_aside(target.name, _UNIQUE)))
        elif self.if_exists == "delete_file":
            if not self.options.flag("simulate"):
                files.delete_file(source)
        elif self.if_exists == "move_file":
            return self._move_aside(source, self.spare_folder.child(self._dated_aside(target.name)))
        elif self.if_exists == "fail":
            raise RowError(f"file '{target}' exists already.")
        else:
            self.entry.complain(f"file '{target}' exists already, so '{source}' stays.")
            return False
        return True

    def _move_aside(self, source: Location, target: Location) -> bool:
        if_exists, exists = self.options.text("ifmovedfileexists"), target.exists()
        if not exists or if_exists == "overwrite_file":
            self._rename(source, target)
            return exists
        if if_exists == "unique_name":
            self._rename(source, self.spare_folder.child(f"{target.name}_{self.entry.formatted_time(_UNIQUE)}"))
        elif if_exists == "fail":
            raise RowError(f"file '{target}' exists already.")
        return if_exists == "unique_name"

    def _rename(self, source: Location, target: Location) -> None:
        if not self.options.flag("simulate"):
            files.move_file(self.entry, source, target)
        if self.options.flag("add_result_filesname") and self.if_exists not in ("fail", "do_nothing"):
            self.entry.add_file(target)

    def _dated(self, name: str) -> str:
        flag = self.options.flag
        mask = self.options.text("date_time_format") if flag("SpecifyFormat") else None
        suffix = files.time_suffix(self.entry, flag("add_date"), flag("add_time"), mask)
        return files.before_extension(name, suffix) if flag("AddDateBeforeExtension") else name + suffix

    def _dated_aside(self, name: str, mask: str | None = None) -> str:
        flag = self.options.flag
        mask = mask or (self.options.text("moved_date_time_format") if flag("SpecifyMoveFormat") else None)
        suffix = files.time_suffix(self.entry, flag("add_moved_date"), flag("add_moved_time"), mask)
        return files.before_extension(name, suffix) if flag("AddMovedDateBeforeExtension") else name + suffix
