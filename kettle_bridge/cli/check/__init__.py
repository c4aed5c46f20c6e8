"""`kettle-bridge check`: what a file would do and what stands in its way, or a migration report for a folder."""

import argparse
import json
from pathlib import Path

from kettle_bridge.cli.check import text
from kettle_bridge.cli.check.file_report import job_report, transformation_report
from kettle_bridge.cli.check.migration import migration_report
from kettle_bridge.cli.check.page import migration_page
from kettle_bridge.cli.options import add_load_options
from kettle_bridge.errors import KettleBridgeError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("transformation", metavar="PATH", help="a .ktr, a .kjb, or a folder of them")
    parser.add_argument("--format", choices=("table", "json", "html"), default="table", help="html: for a folder")
    parser.add_argument("--json", dest="format", action="store_const", const="json", help="the same as --format json")
    add_load_options(parser)


def run(arguments: argparse.Namespace) -> int:
    path = Path(arguments.transformation)
    if path.is_dir():
        report = migration_report(path, arguments)
        show = migration_page if arguments.format == "html" else text.migration
    elif arguments.format == "html":
        raise KettleBridgeError(f"{path}: --format html reports on a folder. Name the project's folder.")
    elif path.suffix.lower() == ".kjb":
        report, show = job_report(path, arguments), text.job
    else:
        report, show = transformation_report(path, arguments), text.transformation
    print(json.dumps(report, indent=2, ensure_ascii=False) if arguments.format == "json" else show(report))
    return 1 if report.get("problems") else 0
