"""Where a script tells Pig or Hive to fetch the files that workers need."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from kettle_bridge.errors import KettleBridgeError


@dataclass(frozen=True)
class ShippedFile:
    local: PurePath
    uri: str | None = None  # where the user puts it, such as on HDFS
    is_archive: bool = False  # whether Hadoop's distributed cache unpacks it, once on each node

    @property
    def name(self) -> str:
        """What a task finds in its working folder."""
        return self.uri.rpartition("/")[2] if self.uri else self.local.name

    @property
    def source(self) -> str:
        """Neither host takes a backslash, and both would read a Windows drive as a URI's scheme."""
        path = self.local.as_posix()
        return self.uri or (f"file:///{path}" if self.local.drive else path)


def shipped_files(paths: Sequence[PurePath], folder: str | None) -> list[ShippedFile]:
    return [ShippedFile(path, folder and f"{_checked(folder)}/{path.name}") for path in paths]


def shipped_build(path: PurePath, location: str | None, with_libraries: bool, unpacks_local: bool) -> ShippedFile:
    """`location` is a folder, or the file itself. Hadoop unpacks a file only if its name ends in `.zip`."""
    if not location:
        return ShippedFile(path, None, with_libraries and unpacks_local and path.suffix == ".zip")
    uri = _checked(location)
    if not uri.endswith((".pyz", ".zip")):
        uri += f"/{path.stem}.zip" if with_libraries else f"/{path.name}"
    elif with_libraries and not uri.endswith(".zip"):
        raise KettleBridgeError(
            "Hadoop unpacks only a file whose name ends in .zip. End --hdfs in .zip, or name a folder."
        )
    return ShippedFile(path, uri, with_libraries)


def _checked(location: str) -> str:
    if not re.fullmatch(r"([a-z][a-z0-9]+://[\w.:-]*|[a-z][a-z0-9]+://[\w.-]+@[\w.-]+)?(/[\w.=+@-]*)+", location):
        raise KettleBridgeError(
            f"--hdfs is '{location}'. Give an absolute path without spaces, as in hdfs:///apps/kettle."
        )
    return re.sub(r"^/", "hdfs:///", location).removesuffix("/")
