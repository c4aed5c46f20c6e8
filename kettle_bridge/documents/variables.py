"""Kettle's variables: where they come from, and how `${NAME}`, `%%NAME%%` and `$[41]` are replaced."""

import ntpath
import os
import platform
import posixpath
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path, PurePath, PureWindowsPath
from typing import TypeVar

from kettle_bridge.errors import KettleBridgeError

AnyPath = TypeVar("AnyPath", bound=PurePath)

MAX_NESTING = 50
MAX_LENGTH = 16 * 2**20

_WINDOWS = re.compile(r"%%(.*?)%%", re.DOTALL)
_UNIX = re.compile(r"\$\{([^}]*)\}")
_BYTES = re.compile(r"\$\[([^\]]*)\]")
_JAVA_MACHINES = {"x86_64": "x86_64" if platform.system() == "Darwin" else "amd64", "arm64": "aarch64"}


def substitute(text: str, variables: Mapping[str, str], hex_bytes: bool = True) -> str:
    """Replace the variables that are set; the others stay as they are written."""
    for pattern in (_WINDOWS, _UNIX):
        text = _expand(text, pattern, variables, {}, 0)
    return _expand_bytes(text) if hex_bytes else text


def names_in(text: str) -> list[str]:
    return _WINDOWS.findall(text) + _UNIX.findall(text)


def _expand(text: str, pattern: re.Pattern[str], variables: Mapping[str, str], done: dict[str, str], depth: int) -> str:
    if any(variables.get(name) == text for name in pattern.findall(text)):
        return text  # as for A=${A}x, where Kettle stops too
    length = len(text)

    def value_of(match: re.Match[str]) -> str:
        nonlocal length
        name, value = match[1], variables.get(match[1])
        if value is None:
            return match[0]
        if depth > MAX_NESTING:
            raise KettleBridgeError(f"variable '{name}' is defined in terms of itself. Give it a plain value.")
        if name not in done:
            done[name] = _expand(value, pattern, variables, done, depth + 1)
        length += len(done[name])
        if length > MAX_LENGTH:
            raise KettleBridgeError(f"variable '{name}' expands past the limit of {MAX_LENGTH:,} characters.")
        return done[name]

    return pattern.sub(value_of, text)


def _expand_bytes(text: str) -> str:
    def character(digits: str) -> str:
        byte = int(digits, 16) & 0xFF if re.fullmatch(r"[+-]?[0-9a-fA-F]{1,7}", digits) else 0
        return bytes([byte]).decode("utf-8", "replace")

    def characters(match: re.Match[str]) -> str:
        listed = match[1].rstrip(",")
        return "".join(map(character, listed.split(","))) if listed else ""

    # Kettle stops replacing at the first empty pair of brackets.
    before, empty, after = text.partition("$[]")
    return _BYTES.sub(characters, before) + empty + after


def machine_variables(kettle_home: str | None = None) -> dict[str, str]:
    """The Java system properties that transformations commonly read, then `kettle.properties`."""
    system = {
        "java.io.tmpdir": tempfile.gettempdir(),
        "os.name": {"Darwin": "Mac OS X", "Windows": f"Windows {platform.release()}"}.get(
            name := platform.system(), name
        ),
        "os.arch": _JAVA_MACHINES.get(machine := platform.machine().lower(), machine),
        "user.home": str(Path.home()),
        "user.dir": os.getcwd(),
        "file.separator": os.sep,
        "path.separator": os.pathsep,
        "line.separator": os.linesep,
    }
    if name == "Linux":  # Elsewhere Java has numbers of its own.
        system["os.version"] = platform.release()
    homes = [kettle_home, os.environ.get("KETTLE_HOME"), Path.home()]
    files = [Path(home, ".kettle", "kettle.properties") for home in homes if home]
    found = next((file for file in files if file.is_file()), None)
    return system | (read_properties(found) if found else {})


def read_properties(path: Path) -> dict[str, str]:
    import javaproperties

    try:
        with path.open("rb") as file:
            return javaproperties.load(file)
    except (OSError, ValueError) as error:
        raise KettleBridgeError(f"{path}: cannot be read: {error}. Write each backslash in it twice.") from None


def internal_variables(path: PurePath, name: str, kind: str = "Transformation") -> dict[str, str]:
    """What Kettle sets for the file that it runs. `kind` is Transformation or Job."""
    directory = ("file:///" if path.drive else "file://") + _normalised(path.parent).as_posix().replace("%", "%25")
    return {
        "Internal.Entry.Current.Directory": directory,
        f"Internal.{kind}.Filename.Directory": directory,
        f"Internal.{kind}.Filename.Name": path.name,
        f"Internal.{kind}.Name": name,
        f"Internal.{kind}.Repository.Directory": "/",
    }


def local_path(location: str, beside: AnyPath) -> AnyPath:
    """The path that a resolved file name means. A relative one starts at the folder of `beside`."""
    location, is_windows = location.replace("\\", "/"), isinstance(beside, PureWindowsPath)
    if location[:5].lower() == "file:":
        is_share = is_windows and location[5:].startswith("////")
        location = re.sub(r"^/*(?=/)", "/" if is_share else "", location[5:]).replace("%20", " ").replace("%25", "%")
    if is_windows:
        location = re.sub(r"^/(?=[A-Za-z]:)", "", location)
    return _normalised(beside.parent / location)


def _normalised(path: AnyPath) -> AnyPath:
    return type(path)((ntpath if isinstance(path, PureWindowsPath) else posixpath).normpath(path))
