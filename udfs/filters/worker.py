"""The start of a built archive. It imports no library until those that the archive holds are in place."""

import argparse
import json
import os
import pickle
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from kettle_bridge.cli.options import run_command
from kettle_bridge.errors import KettleBridgeError

MANIFEST, PAYLOAD, LIBRARIES = "manifest.json", "payload.pickle", "libraries"


def main(archive: str) -> int:
    parser = argparse.ArgumentParser(
        description="Filter rows through the transformation that was built into this file."
    )
    parser.add_argument("--grouped", action="store_true", help="the rows are grouped as the transformation needs")
    grouped = parser.parse_args().grouped

    def serve() -> None:
        with loaded_filter(archive, owns_process=True) as row_filter:
            row_filter.serve(grouped)

    return run_command(serve)


def platform_name() -> str:
    """Compiled libraries run only where this is the same."""
    return f"Python {sysconfig.get_python_version()} on {sysconfig.get_platform()}"


def path_from(text: str) -> Path:
    """Unpickles a path. Its own class has another module in each Python, and another name on Windows."""
    return Path(text)


@contextmanager
def loaded_filter(archive: str, owns_process: bool) -> Iterator[Any]:
    """The `Filter` that was built into the archive. That is a folder if Hadoop's distributed cache has unpacked it."""
    with ExitStack() as stack:
        root = Path(archive) if os.path.isdir(archive) else zipfile.Path(stack.enter_context(zipfile.ZipFile(archive)))
        manifest, payload = json.loads((root / MANIFEST).read_bytes()), (root / PAYLOAD).read_bytes()
        if manifest["bundled_for"]:
            sys.path.insert(1, stack.enter_context(_libraries(archive, manifest["bundled_for"])))
        if missing := [name for module, name in manifest["needs"].items() if find_spec(module) is None]:
            raise KettleBridgeError(
                f"this worker's {sys.executable} lacks {', '.join(missing)}. "
                "Install what is missing there, or build with --bundle-libraries."
            )
        if owns_process:
            from kettle_bridge.udfs.filters.filter import set_up_process

            set_up_process()
        yield pickle.loads(payload)


@contextmanager
def _libraries(archive: str, bundled_for: str) -> Iterator[str]:
    """The folder of the bundled libraries. Compiled code cannot be loaded from inside a zip file."""
    if bundled_for != platform_name():
        raise KettleBridgeError(
            f"its libraries are for {bundled_for}, but this worker has {platform_name()}. "
            "Build it on a machine like the workers."
        )
    if os.path.isdir(archive):
        yield os.path.join(archive, LIBRARIES)
        return
    with tempfile.TemporaryDirectory(prefix="kettle-bridge-") as folder, zipfile.ZipFile(archive) as files:
        files.extractall(folder, [name for name in files.namelist() if name.startswith(f"{LIBRARIES}/")])
        yield os.path.join(folder, LIBRARIES)
