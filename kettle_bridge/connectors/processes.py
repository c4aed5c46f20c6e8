"""Starts other programs, never through a shell, and ends them and their children if the run is stopped."""

import errno
import os
import selectors
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from kettle_bridge.errors import RowError

_SECONDS_TO_END = 2


class CannotStartError(RowError):
    """Its text is Java's, since Execute a Process puts it into a field."""


@contextmanager
def started(
    command: Sequence[str], environment: Mapping[str, str] | None = None, folder: str | None = None
) -> Iterator["subprocess.Popen[bytes]"]:
    """The block should read its `output` to the end."""
    with _start(command, environment, folder) as process:
        try:
            yield process
        except BaseException:
            for number in (signal.SIGTERM, signal.SIGKILL):
                with suppress(OSError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, number)
                    process.wait(_SECONDS_TO_END)
            raise


def output(process: "subprocess.Popen[bytes]", patience: float | None = None) -> Iterator[tuple[bool, bytes]]:
    """Pieces of what it writes, each with whether it is standard error, until it has ended.

    An empty piece comes whenever it has been silent for `patience` seconds.
    """
    with selectors.DefaultSelector() as pipes:
        for pipe in filter(None, (process.stdout, process.stderr)):
            pipes.register(pipe, selectors.EVENT_READ)
        while pipes.get_map():
            ready = pipes.select(patience)
            for key, _ in ready:
                if piece := os.read(key.fd, 2**16):
                    yield key.fileobj is process.stderr, piece
                else:
                    pipes.unregister(key.fileobj)
            if not ready:
                yield False, b""
    while process.returncode is None:
        try:
            process.wait(patience)
        except subprocess.TimeoutExpired:
            yield False, b""


def exit_status(process: "subprocess.Popen[bytes]") -> int:
    """As Java and the shell give it for a process that a signal ended."""
    return process.returncode if process.returncode >= 0 else 128 - process.returncode


def _start(
    command: Sequence[str], environment: Mapping[str, str] | None, folder: str | None
) -> "subprocess.Popen[bytes]":
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
            env=environment,
            cwd=folder,
            start_new_session=True,
        )
    except OSError as error:
        if error.errno == errno.ENOEXEC:  # a script without a first line of #!, which Java hands to sh
            return _start(["/bin/sh", shutil.which(command[0]) or command[0], *command[1:]], environment, folder)
        place = f' (in directory "{folder}")' if folder else ""
        raise CannotStartError(
            f'Cannot run program "{command[0]}"{place}: error={error.errno}, {error.strerror}'
        ) from None
    except ValueError as error:
        raise CannotStartError(f'Cannot run program "{command[0]}": {error}') from None
