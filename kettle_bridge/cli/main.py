"""The `kettle-bridge` command. Each subcommand is a module with `add_arguments` and `run`."""

import logging
import sys
from collections.abc import Sequence
from importlib import import_module

from kettle_bridge.cli.options import run_command
from kettle_bridge.cli.parser import MaskingParser

COMMANDS = {
    "run": "run a job or a whole transformation, or a transformation on your own rows",
    "kitchen": "run a job, with the flags and exit codes of kitchen.sh",
    "pan": "run a transformation, with the flags and exit codes of pan.sh",
    "check": "show a file's steps, fields and problems, or a migration report for a folder",
    "verify": "run both engines on a file and show where they differ",
    "lineage": "trace fields through transformations and jobs",
    "doctor": "report the PDI, Java, plugins and hosts that are found",
    "example": "copy the example warehouse into a new folder",
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if argv[:1] and argv[0] in ("kitchen", "pan"):  # argparse cannot read their flags
        return run_command(lambda: import_module(f"{__package__}.pdi_scripts").run(argv[0], argv[1:]))
    parser = MaskingParser(prog="kettle-bridge", description="Run Kettle jobs and transformations.")
    parser.add_argument("--version", action="version", version=_version() if "--version" in argv else "")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name in argv[:1]:
            module = import_module(f"{__package__}.{name}")
            module.add_arguments(command)
    arguments = parser.parse_args(argv)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("kettle_bridge").setLevel(logging.INFO)
    return run_command(lambda: module.run(arguments))


def _version() -> str:
    from importlib import metadata

    return f"kettle-bridge {metadata.version('kettle-bridge')}"
