"""The start of a built archive. It imports no library until those that the archive holds are in place."""

import argparse
import json
import os
import pickle
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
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
        with opened(archive) as ready:
            ready.serve(grouped)

    return run_command(serve)


def udf_in(archive: str) -> Callable[[str, Sequence[object]], object]:
    """The body of `RunKettleTrans`, for the module that `kettle-pig --udf` writes."""
    with told_to_pig(), opened(archive) as ready:
        from kettle_bridge.udfs.pig_calls import Caller

        caller = Caller(ready)
    return told_to_pig()(caller)


def inside_pig() -> bool:
    return "pig_util" in sys.modules


@contextmanager
def told_to_pig() -> Iterator[None]:
    """Pig's controller loses an exception's message, but Pig shows what a dying process wrote to descriptor 2."""
    try:
        yield
    except KettleBridgeError as error:
        if not inside_pig():
            raise
        os.write(2, f"\nerror: {error}\n".encode())
        os._exit(1)


def platform_name() -> str:
    """Compiled libraries run only where this is the same."""
    return f"Python {sysconfig.get_python_version()} on {sysconfig.get_platform()}"


@contextmanager
def opened(path: str) -> Iterator[Any]:
    """The `Filter` that was built into the archive."""
    with ExitStack() as stack:
        with zipfile.ZipFile(path) as archive:
            manifest, payload = json.loads(archive.read(MANIFEST)), archive.read(PAYLOAD)
            if manifest["bundled_for"]:
                sys.path.insert(1, stack.enter_context(_unpacked(archive, manifest["bundled_for"])))
        if missing := [name for module, name in manifest["needs"].items() if find_spec(module) is None]:
            raise KettleBridgeError(
                f"this worker's {sys.executable} lacks {', '.join(missing)}. "
                "Install what is missing there, or build with --bundle-libraries."
            )
        from kettle_bridge.udfs.filters.filter import set_up_process

        set_up_process()
        yield pickle.loads(payload)


@contextmanager
def _unpacked(archive: zipfile.ZipFile, bundled_for: str) -> Iterator[str]:
    """Compiled code cannot be loaded from inside an archive."""
    if bundled_for != platform_name():
        raise KettleBridgeError(
            f"its libraries are for {bundled_for}, but this worker has {platform_name()}. "
            "Build it on a machine like the workers."
        )
    with tempfile.TemporaryDirectory(prefix="kettle-bridge-") as folder:
        archive.extractall(folder, [name for name in archive.namelist() if name.startswith(f"{LIBRARIES}/")])
        yield f"{folder}/{LIBRARIES}"
