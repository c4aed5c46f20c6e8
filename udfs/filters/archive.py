"""Builds the one file that workers need: this library and a prepared transformation, as a Python zip application."""

import json
import pickle
import zipfile
from collections.abc import Iterator
from importlib import import_module, metadata
from pathlib import Path
from typing import IO

from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.udfs.filters.filter import Filter
from kettle_bridge.udfs.filters.worker import LIBRARIES, MANIFEST, PAYLOAD, platform_name

_MAIN = """\
import sys

if sys.version_info < (3, 10):
    sys.exit("error: %s needs Python 3.10 or later. Name one with --python." % sys.argv[0])

from kettle_bridge.udfs.filters.worker import main

sys.exit(main(sys.path[0]))
"""
_UNUSED_FOLDERS = {"__pycache__", "include", "lineage", "spark", "tests"}


def write_archive(ready: Filter, file: IO[bytes], bundle_libraries: bool = False) -> None:
    plan = ready.prepared.plan
    installed = metadata.packages_distributions()
    needs = {
        module: installed.get(module, [module])[0] for module in ("numpy", "pyarrow", *(plan.needs if plan else ()))
    }
    manifest = {"needs": needs, "bundled_for": platform_name() if bundle_libraries else None}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        archive.writestr("__main__.py", _MAIN)
        archive.writestr(MANIFEST, json.dumps(manifest))
        archive.writestr(PAYLOAD, pickle.dumps(ready))
        packages = ("kettle_bridge", "kettle_bridge.udfs", *(() if plan else ("py4j",)))
        # In a wheel the second package lies inside the first.
        files = {name: path for package in packages for name, path in _package_files(package)}
        if bundle_libraries:
            files |= {
                f"{LIBRARIES}/{name}": path for library in needs.values() for name, path in _library_files(library)
            }
        for name, path in files.items():
            archive.write(path, name)


def _package_files(package: str) -> Iterator[tuple[str, Path]]:
    folder = Path(import_module(package).__path__[0])
    for path in sorted(folder.rglob("*")):
        inside = path.relative_to(folder)
        if path.is_file() and _UNUSED_FOLDERS.isdisjoint(inside.parts):
            yield Path(*package.split("."), inside).as_posix(), path


def _library_files(library: str) -> Iterator[tuple[str, Path]]:
    files = [file for file in metadata.files(library) or () if file.parts[0] != ".."]
    if not files:
        raise KettleBridgeError(f"{library} does not list its files, so it cannot be bundled. Install it with pip.")
    return ((file.as_posix(), Path(file.locate())) for file in files if _UNUSED_FOLDERS.isdisjoint(file.parts))
