"""Looks up whether the files that rows name exist."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from kettle_bridge.connectors.files.locations import FileError
from kettle_bridge.connectors.files.selection import file_named
from kettle_bridge.errors import Origin
from kettle_bridge.plan.session import Session


@dataclass(frozen=True)
class FileKinds:
    """For each name: `file`, `folder` or null, and what went wrong, if anything."""

    origin: Origin
    folder: str  # of relative names
    adds_to_result: bool
    needs = ()
    row_by_row = True

    def start(self, session: Session) -> "_Run":
        return _Run(self, session)


@dataclass(frozen=True)
class _Run:
    program: FileKinds
    session: Session

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[tuple[pa.Array, Sequence[pa.Array]]]:
        found = map(self._look_up, arguments[0].to_pylist())
        yield pa.array(np.arange(length)), [pa.array(column, pa.string()) for column in zip(*found, strict=True)]

    def finish(self) -> None:
        return None

    def _look_up(self, name: str | None) -> tuple[str | None, str | None]:
        try:
            file = file_named(self.session, name, self.program.folder) if name else None
        except FileError as error:
            return None, str(error)
        if file and file.facts.is_file and self.program.adds_to_result:
            self.session.add_result_file(self.program.origin, file.location.uri, "File was checked by File Exists")
        return file.facts.kind if file and file.facts.exists else None, None
