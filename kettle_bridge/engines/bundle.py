"""Sends this library along with the job. It rides inside the pickled function, so it needs no SparkContext."""

import hashlib
import io
import pickle
import zipfile
from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

_PACKAGES = ("kettle_bridge", "kettle_bridge.udfs")
_OF_NO_USE_ON_WORKERS = ("__pycache__", "cli", "lineage", "transforms", "udfs")


class Bundle:
    """Unpickles as its content, on a worker that has another version of this library, or none."""

    def __init__(self, content: Any, needs: Iterable[str] = ()) -> None:
        self.arguments = (*_library(), pickle.dumps(content), sorted(needs))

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
        if getattr(sys.modules.get("kettle_bridge"), "_shipped_as", None) != digest:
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
            for name in [name for name in sys.modules if name.partition(".")[0] == "kettle_bridge"]:
                del sys.modules[name]
            sys.path.insert(0, folder)
            try:
                vars(importlib.import_module("kettle_bridge"))["_shipped_as"] = digest
            finally:
                sys.path.remove(folder)
        return pickle.loads(content)

    return open_bundle


@cache
def _library() -> tuple[str, bytes]:
    """A digest, and the zip file that it names."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for package in _PACKAGES:
            root = Path(str(import_module(package).__file__)).parent
            for path in sorted(filter(Path.is_file, root.rglob("*"))):
                relative = path.relative_to(root)
                if not set(relative.parts).intersection(_OF_NO_USE_ON_WORKERS):
                    entry = zipfile.ZipInfo("/".join([*package.split("."), *relative.parts]))
                    files.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return hashlib.sha256(archive.getvalue()).hexdigest()[:20], archive.getvalue()
