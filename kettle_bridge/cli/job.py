"""`kettle-bridge run` for a whole job or transformation."""

import argparse
import logging
import sys
import textwrap
from collections.abc import Sequence
from typing import IO, Any

from kettle_bridge.api.execution import ExecutionResult, execute
from kettle_bridge.cli import progress
from kettle_bridge.cli.options import java_settings, replacements
from kettle_bridge.documents.job import JobDocument
from kettle_bridge.documents.repository import Document
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.jobs.records import Observer


def add_whole_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--spark", action="store_true", help="run each transformation of a whole run on Spark")
    parser.add_argument("--profile", metavar="FILE", help="write an execution profile, with the lineage graph")


def run(arguments: argparse.Namespace, document: Document) -> int:
    result = None
    try:
        with progress.shown(logging.ERROR if arguments.quiet else logging.INFO, sys.stderr) as observer:
            result = execute_with(arguments, document, dict(arguments.parameter), observer, arguments.argument)
    except (KettleBridgeError, KeyboardInterrupt) as error:
        result = getattr(error, "result", None)
        raise
    finally:
        if result and not arguments.quiet:
            summarise(result, sys.stderr)
        if result and (arguments.quiet or not sys.stdout.isatty()):
            _list_entries(result)
    if isinstance(document, JobDocument):
        print(f"{document.file}: the job succeeded.")
    return 0


def execute_with(
    arguments: argparse.Namespace,
    document: Document,
    parameters: dict[str, str],
    observer: Observer,
    given: Sequence[str],
) -> ExecutionResult:
    """`execute` with the options of the command line."""
    return execute(
        document,
        parameters,
        dict(arguments.variable),
        arguments=given,
        locale=arguments.locale,
        timezone=arguments.timezone,
        engine=arguments.engine,
        spark=_spark_session() if arguments.spark else None,
        profile=arguments.profile,
        observer=observer,
        kettle_home=arguments.kettle_home,
        java=arguments.java,
        memory_limit=arguments.memory_limit,
        **java_settings(arguments),
        **replacements(arguments),
    )


def summarise(result: ExecutionResult, stream: IO[str]) -> None:
    if result.entries or result.steps:
        print(
            progress.entry_table(result.entries) if result.entries else progress.step_table(result.steps), file=stream
        )


def _list_entries(result: ExecutionResult) -> None:
    """For a program that reads the output."""
    for entry in result.entries:
        if not entry.depth:
            print(f"{'success' if entry.success else 'failure'}  {entry.name}")
            if entry.message and not entry.success:
                print(textwrap.indent(entry.message, " " * 9))


def _spark_session() -> Any:
    try:
        from kettle_bridge.engines.spark.whole import default_session
    except ImportError as error:
        raise KettleBridgeError(f"--spark needs {error.name}. Install it: pip install 'kettle-bridge[spark]'") from None
    return default_session()
