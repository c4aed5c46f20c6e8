"""`kettle-bridge run X.kjb`: runs a job on PDI, and shows each entry's result."""

import argparse
import logging
import textwrap

from kettle_bridge.cli.options import java_settings
from kettle_bridge.documents.install import find_install
from kettle_bridge.documents.job import JobDocument, load_job
from kettle_bridge.documents.settings import settings_for
from kettle_bridge.engines.pdi.configuration import Configuration
from kettle_bridge.engines.pdi.jobs import run_job
from kettle_bridge.errors import KettleBridgeError


def run(arguments: argparse.Namespace) -> int:
    document = load_job(arguments.transformation)
    if arguments.engine == "arrow":
        raise KettleBridgeError(f"{document.file}: a job runs only on PDI. Leave out --engine.")
    if arguments.input or arguments.output:
        raise KettleBridgeError(f"{document.file}: a job takes and gives no rows. Leave out --input and --output.")
    if arguments.quiet:
        logging.getLogger("kettle_bridge.pdi").setLevel(logging.WARNING)
    parameters, variables = dict(arguments.parameter), dict(arguments.variable)
    settings = settings_for(
        document,
        parameters,
        variables,
        arguments.locale,
        arguments.timezone,
        arguments.kettle_home,
        **java_settings(arguments),
    )
    install = find_install(arguments.kettle_home)
    configuration = Configuration(settings, install, arguments.java, tuple(arguments.java_option))
    if path := getattr(arguments, "profile", None):
        from kettle_bridge.lineage.profile import profiled

        with profiled(path, document, settings) as profile:
            profile.engine = "pdi"
            _run_and_report(document, configuration)
    else:
        _run_and_report(document, configuration)
    return 0


def _run_and_report(document: JobDocument, configuration: Configuration) -> None:
    entries, whole = run_job(document, configuration)
    for entry in entries:
        print(f"{'success' if entry.succeeded else 'failure'}  {entry.name}")
        if entry.message and not entry.succeeded:
            print(textwrap.indent(entry.message, " " * 9))
    if not whole.succeeded:
        cause = f"its last entry was '{entries[-1].name}'" if entries else whole.message
        raise KettleBridgeError(f"{document.file}: the job failed: {cause}")
    print(f"{document.file}: the job succeeded.")
