"""A project's lineage, analysed again whenever one of its files has changed."""

import os
import threading
import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kettle_bridge.lineage.analysis.files import Files
from kettle_bridge.lineage.definitions import Definition, Definitions, as_json, read_definitions, updated
from kettle_bridge.lineage.exports.styles import Styles, read_styles, styles_in_force
from kettle_bridge.lineage.json_files import write_json
from kettle_bridge.lineage.lineage import Lineage

Stamps = dict[Path, tuple[int, ...] | None]


@dataclass(frozen=True)
class Snapshot:
    lineage: Lineage
    revision: str
    stamps: Stamps


class WatchedProject:
    """The definitions and styles files need not exist until something is saved to them."""

    def __init__(
        self,
        paths: Sequence[str],
        definitions: str | None,
        styles: str | None,
        track: Collection[str] | None,
        parameters: Mapping[str, str],
        variables: Mapping[str, str],
    ) -> None:
        self._paths = [Path(path).absolute() for path in paths]
        folder = self._paths[0] if self._paths[0].is_dir() else self._paths[0].parent
        self.definitions_file = Path(definitions or folder / "datasource-definitions.json").absolute()
        self.styles_file = Path(styles or folder / "datasource-styles.json").absolute()
        self._track, self._parameters, self._variables = track, parameters, variables
        self._lock = threading.Lock()
        self._snapshot: Snapshot | None = None

    def current(self) -> Snapshot:
        with self._lock:
            last = self._snapshot
            found = Files(self._paths, lambda problem: None).paths
            # Taken before the analysis, so that a change during it is seen the next time.
            stamps = _stamps((*found, self.definitions_file, self.styles_file, *(last.lineage.files if last else ())))
            if last is None or stamps != last.stamps:
                last = self._snapshot = self._analyzed({*found, self.definitions_file, self.styles_file}, stamps)
            return last

    def page(self) -> str:
        snapshot = self.current()
        return snapshot.lineage.page(_if_present(self.styles_file), snapshot.revision)

    def definitions(self) -> list[dict[str, Any]]:
        return as_json(Definitions(read_definitions(_if_present(self.definitions_file)), self._track).in_force)

    def styles(self) -> Styles:
        return styles_in_force(read_styles(_if_present(self.styles_file)))

    def update_definitions(self, newer: Sequence[Definition]) -> None:
        with self._lock:
            own = updated(read_definitions(_if_present(self.definitions_file)), newer)
            Definitions(own, self._track)  # fails if a tracked type would be left without a definition
            write_json(self.definitions_file, as_json(own))

    def update_styles(self, newer: Styles) -> None:
        with self._lock:
            write_json(self.styles_file, read_styles(_if_present(self.styles_file)) | newer)

    def _analyzed(self, listed: set[Path], stamps: Stamps) -> Snapshot:
        lineage = Lineage.analyze(
            self._paths,
            parameters=self._parameters,
            variables=self._variables,
            definitions=_if_present(self.definitions_file),
            track=self._track,
        )
        kept = {path: stamp for path, stamp in stamps.items() if path in listed or path in lineage.files}
        return Snapshot(lineage, uuid.uuid4().hex, _stamps(lineage.files - kept.keys()) | kept)


def _if_present(path: Path) -> Path | None:
    return path if path.exists() else None


def _stamps(paths: Iterable[Path]) -> Stamps:
    return {path: _stamp(path) for path in set(paths)}


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
