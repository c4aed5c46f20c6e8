"""Finds the user's PDI and reads its layout. Nothing here starts Java or writes a file."""

import os
import platform
import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kettle_bridge.errors import KettleBridgeError

_REQUIRED_JARS = ("kettle-core", "kettle-engine")
_LAUNCHER_DEFAULTS = {"classpath": "../classes:../:../ui:../ui/images:../lib", "libraries": "../lib:../libswt"}
_HOW_TO_SET = "Set KETTLE_HOME, or the kettle_home option, to PDI's data-integration folder."


class PdiNotFoundError(KettleBridgeError):
    """There is no PDI where the user pointed, or the user pointed nowhere."""


@dataclass(frozen=True)
class Install:
    """A `data-integration` folder."""

    folder: Path

    @property
    def version(self) -> str:
        return _jars(self.folder, "kettle-engine")[0].stem.removeprefix("kettle-engine").lstrip("-") or "unknown"

    @property
    def rhino(self) -> str | None:
        """The version of the JavaScript engine that it ships."""
        names = (re.fullmatch(r"(?:js|rhino(?:-all)?)-(\d[\w.]*).*\.jar", jar.name) for jar in _jars(self.folder, ""))
        return next((name[1] for name in names if name), None)

    def class_path(self) -> list[Path]:
        """The folders and jars that PDI's launcher would load, in its order."""
        launcher = self.folder / "launcher"
        lists = dict(_LAUNCHER_DEFAULTS)
        if (launcher / "launcher.properties").is_file():
            text = (launcher / "launcher.properties").read_text("latin-1")
            lists.update(re.findall(r"^\s*(classpath|libraries)\s*=\s*(.*?)\s*$", text, re.MULTILINE))
        folders, libraries = (
            [Path(os.path.normpath(launcher / entry)) for entry in lists[key].split(":") if entry]
            for key in ("classpath", "libraries")
        )
        libraries.append(self.folder / "libswt" / _swt_platform())
        jars = [jar for library in libraries for jar in sorted(library.glob("*.jar"))]
        return list(dict.fromkeys([folder for folder in folders if folder.is_dir()] + jars))

    def plugin_folders(self) -> list[Path]:
        return [folder for folder in (self.folder / "plugins", user_folder() / "plugins") if folder.is_dir()]

    def java(self) -> str:
        """The Java that PDI's own scripts would choose."""
        return find_java([self.folder / up / name for up in (".", "..", "../..") for name in ("jre", "java")])


def find_java(bundled: Sequence[Path] = ()) -> str:
    for variable, folders in (("PENTAHO_JAVA_HOME", bundled), ("JAVA_HOME", ()), ("JRE_HOME", ())):
        if home := os.environ.get(variable):
            if java := shutil.which("java", path=Path(home, "bin")):
                return java
            raise KettleBridgeError(f"{variable} is {home}, but there is no bin/java in it. Point it at a JRE.")
        for folder in folders:
            if java := shutil.which("java", path=os.path.normpath(folder / "bin")):
                return java
    if java := shutil.which("java"):
        return java
    raise KettleBridgeError("No Java is on PATH, and PDI needs one. Set PENTAHO_JAVA_HOME or JAVA_HOME.")


def find_install(kettle_home: str | os.PathLike[str] | None = None) -> Install:
    """The PDI that the option names or, without the option, that KETTLE_HOME does."""
    named = kettle_home or os.environ.get("KETTLE_HOME")
    if not named:
        raise PdiNotFoundError(f"No PDI was found, as KETTLE_HOME is not set. {_HOW_TO_SET}")
    home = Path(named).expanduser().absolute()
    candidates = [home, home / "data-integration"]
    # To PDI itself the variable means the parent of .kettle, which says nothing of where the install is.
    holds_settings = not kettle_home and (home / ".kettle").is_dir()
    if holds_settings and (script := shutil.which("pan.sh") or shutil.which("Pan.bat")):
        candidates.append(Path(script).resolve().parent)
    for folder in candidates:
        if not _lacks(folder):
            return Install(folder)
    looked = "; ".join(f"{folder} {_lacks(folder)}" for folder in candidates)
    advice = _HOW_TO_SET
    if holds_settings:
        advice = (
            "KETTLE_HOME names the parent of .kettle, which is fine: name PDI's data-integration folder with "
            "the kettle_home option (--kettle-home), or put that folder on PATH."
        )
    raise PdiNotFoundError(f"No PDI was found at {'kettle_home' if kettle_home else 'KETTLE_HOME'}: {looked}. {advice}")


def user_folder() -> Path:
    """The user's `.kettle` folder, whichever way KETTLE_HOME is meant."""
    home = os.environ.get("KETTLE_HOME")
    if home and Path(home, ".kettle").is_dir():
        return Path(home, ".kettle").absolute()
    return Path(os.path.expanduser("~/.kettle"))


def _lacks(folder: Path) -> str:
    if not folder.is_dir():
        return "is not a folder"
    missing = [f"lib/{name}*.jar" for name in _REQUIRED_JARS if not _jars(folder, name)]
    return f"has no {' or '.join(missing)}" if missing else ""


def _jars(folder: Path, name: str) -> list[Path]:
    return sorted(folder.glob(f"lib/{name}*.jar"))


def _swt_platform() -> str:
    arm = platform.machine().lower() in ("arm64", "aarch64")
    if sys.platform == "darwin":
        return "osx64_aarch" if arm else "osx64"
    if sys.platform == "win32":
        return "win64"
    return "linux/aarch64" if arm else "linux/x86_64"
