"""Packs this library for workers that lack it: into a pickled Spark function, or into a Pig or Hive archive."""

import hashlib
import io
import pickle
import zipfile
from collections.abc import Callable, Collection, Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

# In a wheel the second package lies inside the first.
_PACKAGES = ("kettle_bridge", "kettle_bridge.udfs")
_UNUSED_ON_WORKERS = ("__pycache__", "lineage", "transforms")


def library_files(other_packages: Iterable[str] = (), without: Collection[str] = ()) -> dict[str, Path]:
    """The files that a worker needs, by their names in an archive. `without` names folders to leave out."""
    files, unused = {}, {*_UNUSED_ON_WORKERS, *without}
    for package in (*_PACKAGES, *other_packages):
        folder = Path(import_module(package).__path__[0])
        for path in folder.rglob("*"):
            inside = path.relative_to(folder)
            if unused.isdisjoint(inside.parts) and path.is_file():
                files[Path(*package.split("."), inside).as_posix()] = path
    return dict(sorted(files.items()))


@cache
def zipped_library() -> tuple[str, bytes]:
    """A digest of the library's files, and a zip file of them."""
    archive, digest = io.BytesIO(), hashlib.sha256()
    with zipfile.ZipFile(archive, "w") as files:
        for name, path in library_files(without=["cli"]).items():
            content = path.read_bytes()
            digest.update(name.encode() + hashlib.sha256(content).digest())
            files.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return digest.hexdigest()[:20], archive.getvalue()


class Bundle:
    """Unpickles as its content, also where this library is not installed. It needs no SparkContext."""

    def __init__(self, content: Any, needs: Iterable[str] = ()) -> None:
        self.arguments = (*zipped_library(), pickle.dumps(content), sorted(needs))

    def __reduce__(self) -> tuple[Any, ...]:
        return _opener(), self.arguments


def _opener() -> Callable[..., Any]:
    # Spark pickles a nested function by value, provided that it uses nothing of this module.
    def open_bundle(digest: str, library: bytes, content: bytes, needs: list[str]) -> Any:
        import importlib
        import importlib.util
        import os
        import sys
        import tempfile

        if missing := [name for name in needs if not importlib.util.find_spec(name.replace("-", "_"))]:
            raise ImportError(f"this transformation needs {', '.join(missing)}; install that on Spark's workers.")
        loaded = sys.modules.get("kettle_bridge")
        if loaded is None:
            # Spark empties its local folders when the application ends.
            scratch = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or tempfile.mkdtemp()
            folder = os.path.join(scratch, f"kettle-bridge-{digest}")
            if not os.path.isdir(folder):
                unpacked = tempfile.mkdtemp(dir=scratch)
                zipfile.ZipFile(io.BytesIO(library)).extractall(unpacked)
                try:
                    os.rename(unpacked, folder)
                except OSError:
                    if not os.path.isdir(folder):  # else another worker was first
                        raise
            sys.path.insert(0, folder)
            try:
                importlib.import_module("kettle_bridge")
            finally:
                sys.path.remove(folder)
        elif digest not in str(loaded.__file__):
            try:
                is_same = importlib.import_module("kettle_bridge.engines.bundle").zipped_library()[0] == digest
            except ImportError:
                is_same = False
            if not is_same:
                raise ImportError(
                    f"this Spark worker has already imported another version of kettle-bridge, {loaded.__file__}. "
                    "Install the driver's version there, or set spark.python.worker.reuse to false."
                )
        return pickle.loads(content)

    return open_bundle
