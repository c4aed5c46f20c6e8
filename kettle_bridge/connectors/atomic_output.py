"""Output that is either whole or absent."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from kettle_bridge.errors import KettleBridgeError


@contextmanager
def atomic_output(path: str | os.PathLike[str] | None) -> Iterator[IO[bytes]]:
    """A binary file that reaches `path`, or standard output for None or `-`, only if the block succeeds."""
    to_stdout = path is None or path == "-"
    target = Path(os.path.realpath(path or ""))
    if not to_stdout and target.is_dir():
        raise KettleBridgeError(f"{path}: is a folder. Name a file to write.")
    if to_stdout or (Path(path or "").exists() and not target.is_file()):
        # A pipe or a device cannot be replaced, so it gets a copy at the end.
        with tempfile.TemporaryFile() as spool:
            yield spool
            spool.seek(0)
            if to_stdout:
                shutil.copyfileobj(spool, sys.stdout.buffer)
            else:
                with open(path or "", "wb") as device:
                    shutil.copyfileobj(spool, device)
        return
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        file = partial.open("wb")
    except OSError as error:
        raise KettleBridgeError(f"{path}: cannot be written: {error.strerror}. Check the folder.") from None
    try:
        with file:
            yield file
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
