"""Copies, moves or deletes the file that a row names."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from kettle_bridge.connectors.files.locations import FileError, Location, locate
from kettle_bridge.connectors.files.staging import staged_files
from kettle_bridge.errors import Origin
from kettle_bridge.plan.session import Session


@dataclass(frozen=True)
class FileOperation:
    origin: Origin
    operation: str  # copy, move or delete
    overwrites: bool
    makes_folder: bool
    simulates: bool
    adds_to_result: bool

    def start(self, session: Session) -> Callable[..., tuple[()]]:
        return partial(self._apply, session)

    def _apply(self, session: Session, source_name: str | None, target_name: str | None = None) -> tuple[()]:
        files, source = staged_files(session), _located(source_name, "source")
        facts = files.facts(source)
        if not facts.is_file:
            raise FileError(f"'{source}' is a folder, not a file.") if facts.exists else source.missing()
        if self.operation == "delete":
            if not self.simulates:
                files.delete(self.origin, source)
            return ()
        target = _located(target_name, "target")
        old, folder = files.facts(target), target.parent
        if old.is_folder or folder is None:
            raise FileError(f"the target '{target}' is a folder, not a file.")
        if self.makes_folder:
            files.make_folder(self.origin, folder)
        elif not target.scheme.startswith("s3") and not files.facts(folder).exists:
            raise folder.missing("folder")
        if (self.overwrites or not old.exists) and not self.simulates:
            files.copy(self.origin, source, target, moves=self.operation == "move")
        if self.adds_to_result and files.facts(source).is_file:
            session.add_result_file(self.origin, target.uri, "File was read by a Process files step")
        return ()


def _located(name: str | None, role: str) -> Location:
    if not name:
        raise FileError(f"the field that names the {role} file is empty.")
    return locate(name)
