"""Builds the one file that workers need: this library and a prepared transformation, as a Python zip application."""

import io
import json
import pickle
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path, PurePath
from typing import IO, Any

from kettle_bridge.engines.bundle import library_files
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.udfs.filters.filter import Filter
from kettle_bridge.udfs.filters.worker import LIBRARIES, MANIFEST, PAYLOAD, path_from, platform_name

_MAIN = """\
import sys

if sys.version_info < (3, 10):
    sys.exit("error: %s needs Python 3.10 or later. Name one with --python." % sys.argv[0])

from kettle_bridge.udfs.filters.worker import main

sys.exit(main(sys.path[0]))
"""
_UNUSED_FOLDERS = {"__pycache__", "include", "tests"}


def write_archive(row_filter: Filter, file: IO[bytes], bundle_libraries: bool = False) -> None:
    plan = row_filter.prepared.plan
    installed = metadata.packages_distributions()
    needs = {
        module: installed.get(module, [module])[0] for module in ("numpy", "pyarrow", *(plan.needs if plan else ()))
    }
    manifest = {"needs": needs, "bundled_for": platform_name() if bundle_libraries else None}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        archive.writestr("__main__.py", _MAIN)
        archive.writestr(MANIFEST, json.dumps(manifest))
        archive.writestr(PAYLOAD, _pickled(row_filter))
        files = library_files(() if plan else ["py4j"], without=["spark", "tests"])
        if bundle_libraries:
            files |= {
                f"{LIBRARIES}/{name}": path for library in needs.values() for name, path in _installed_files(library)
            }
        for name, path in files.items():
            archive.write(path, name)


class _PortablePickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        return (path_from, (value.as_posix(),)) if isinstance(value, PurePath) else NotImplemented


def _pickled(row_filter: Filter) -> bytes:
    """For workers with any supported Python, on any system."""
    _PortablePickler(file := io.BytesIO(), protocol=4).dump(row_filter)
    return file.getvalue()


def _installed_files(library: str) -> Iterator[tuple[str, Path]]:
    files = [file for file in metadata.files(library) or () if file.parts[0] != ".."]
    if not files:
        raise KettleBridgeError(f"{library} does not list its files, so it cannot be bundled. Install it with pip.")
    return ((file.as_posix(), Path(file.locate())) for file in files if _UNUSED_FOLDERS.isdisjoint(file.parts))
