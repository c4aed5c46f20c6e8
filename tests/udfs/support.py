"""Runs the two commands, and makes workers that have neither the checkout nor the package."""

import os
import re
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

import pytest

from tests.runtimes import COMMANDS

ROOT = Path(__file__).parents[2]
FULLNAME = ROOT / "transforms" / "fullname.ktr"
PROGRAMS = Path(sysconfig.get_path("scripts"))


def command(host, *arguments, rows=b"", **options):
    program = PROGRAMS / f"kettle-{host}"
    return subprocess.run([program, *arguments], input=rows, capture_output=True, timeout=120, **options)


def output_of(host, *arguments, **options):
    done = command(host, *arguments, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def error_of(host, *arguments, **options):
    return message_of(command(host, *arguments, **options))


def message_of(done):
    assert done.returncode == 1 and done.stderr.startswith(b"error: "), done
    return done.stderr.decode()


def bare_python(folder, libraries=("numpy", "pyarrow")):
    """The path of a `python3` that can import these libraries and no others."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    for library in map(metadata.distribution, libraries):
        for top in {file.parts[0] for file in library.files} - {"..", "__pycache__"}:
            (packages / top).symlink_to(library.locate_file(top))
    python = folder / "bin" / "python3"
    python.unlink()
    python.symlink_to(Path(sys.executable).resolve())
    (folder / "bin" / "python").unlink()
    assert subprocess.run([python, "-c", "import kettle_bridge"], cwd=folder, capture_output=True).returncode == 1
    return python


def run_host(host, script, folder):
    """In tasks, `python3` lacks this package. `python` and the two commands are those of the tests' own environment."""
    for name in ("scratch", "tasks"):
        (folder / name).mkdir()
    (folder / "script").write_text(script, encoding="utf-8")
    path = os.pathsep.join([str(bare_python(folder / "worker").parent), str(PROGRAMS), os.environ["PATH"]])
    return subprocess.run(
        [*COMMANDS[host](folder / "scratch"), "-f", folder / "script"],
        cwd=folder / "tasks",
        env=os.environ | {"PATH": path, "PYTHONPATH": "", "TZ": "UTC"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=500,
    )


def complaints(done):
    lines = [line for line in done.stderr.splitlines() if re.search("(?i)error|exception|failed", line)]
    return "\n".join(list(dict.fromkeys(lines))[-15:])


def check_success(done):
    if done.returncode:
        pytest.fail(f"exit status {done.returncode}:\n{complaints(done)}")


def run_example(host, script):
    done = subprocess.run(
        [sys.executable, "-m", "tests.runtimes", host, *script],
        cwd=ROOT,
        env=os.environ | {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        timeout=500,
    )
    check_success(done)
    return done.stdout.splitlines()
