"""`kettle-bridge example`: copies the example warehouse out of the installed package."""

import argparse
import shutil
from importlib import resources
from pathlib import Path

from kettle_bridge.errors import KettleBridgeError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default="warehouse", help="a new folder (default: warehouse)")


def run(arguments: argparse.Namespace) -> int:
    if arguments.folder.exists():
        raise KettleBridgeError(f"{arguments.folder}: exists already. Name a new folder.")
    source = str(resources.files("kettle_bridge.examples") / "warehouse")
    shutil.copytree(source, arguments.folder, ignore=shutil.ignore_patterns("__pycache__"))
    print(f"The example is in {arguments.folder}.")
    return 0
