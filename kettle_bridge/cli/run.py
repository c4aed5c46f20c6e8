"""`kettle-bridge run`: a job or a whole transformation, or a stretch of one on the rows of files."""

import argparse
import logging
import sys
from collections.abc import Iterable, Iterator

import pyarrow as pa

from kettle_bridge.api.execution import load_whole
from kettle_bridge.api.running import running
from kettle_bridge.cli import job
from kettle_bridge.cli.options import add_load_options
from kettle_bridge.cli.progress import step_table
from kettle_bridge.cli.tables import add_input_options, add_output_options, open_inputs, output_writer, replaced_files
from kettle_bridge.connectors.atomic_output import atomic_output
from kettle_bridge.documents.job import JobDocument
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.steps.registry import find_step_type, has_trait
from kettle_bridge.steps.traits import Trait


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("transformation", metavar="FILE", help="a .ktr, or a .kjb")
    add_output_options(parser)
    parser.add_argument("--quiet", "-q", action="store_true", help="show only errors")
    parser.add_argument("--argument", action="append", default=[], help="for Get System Info, in a whole run")
    job.add_whole_run_options(parser)
    add_load_options(parser)
    add_input_options(parser)
    parser.set_defaults(input_step=None, output_step=None)


def run(arguments: argparse.Namespace) -> int:
    document = load_whole(arguments.transformation, arguments.repository)
    names_ends = any((arguments.input, arguments.output, arguments.input_step, arguments.output_step))
    if isinstance(document, JobDocument):
        if names_ends:
            raise KettleBridgeError(f"{document.file}: a job takes and gives no rows. Leave out --input and --output.")
        return job.run(arguments, document)
    if not names_ends and not any(has_trait(step.type, Trait.INJECTOR) for step in document.steps.values()):
        return job.run(arguments, document)
    if arguments.spark:
        raise KettleBridgeError("--spark is for a whole run. For your own rows on Spark, use RunKettleTrans.")
    arguments.input_step, arguments.output_step = arguments.input_step or "INPUT", arguments.output_step or "OUTPUT"
    if arguments.quiet:
        logging.getLogger("kettle_bridge.pdi").setLevel(logging.WARNING)
    return _run_stretch(arguments)


def _run_stretch(arguments: argparse.Namespace) -> int:
    write = output_writer(arguments)
    transformation, readers = open_inputs(arguments)
    request = transformation.request
    if not arguments.input and request.document.find(arguments.input_step):
        raise KettleBridgeError(
            f"{request.document.file}: step '{arguments.input_step}' needs rows. Pass --input FILE, or --input -."
        )
    schemas = {step: reader.schema for step, reader in readers.items()}
    files = replaced_files(arguments, request)
    output = {request.output_steps[0]: arguments.output} if arguments.output else {}
    inputs = {step: _with_progress(step, reader, arguments.quiet) for step, reader in readers.items()}
    with (
        running(request, schemas, None, arguments.profile, files, output) as (prepared, counts),
        atomic_output(arguments.output) as file,
    ):
        (schema,) = prepared.output_schemas.values()
        write(file, schema, (batch for _, batch in prepared.stream(inputs, counts)))
    if not arguments.quiet:
        print(step_table(counts), file=sys.stderr)
        (end,) = request.output_steps
        if getattr(find_step_type(request.document.steps[end].type), "written_fields", None):
            advice = "To let it write, leave out --input, --output, --input-step and --output-step."
            print(f"note: step '{end}' is the output, so it gave its rows and wrote nothing. {advice}", file=sys.stderr)
    return 0


def _with_progress(step: str, batches: Iterable[pa.RecordBatch], quiet: bool) -> Iterator[pa.RecordBatch]:
    if quiet or not sys.stderr.isatty():
        yield from batches
        return
    from tqdm import tqdm

    with tqdm(desc=step, unit=" rows", unit_scale=True, leave=False) as bar:
        for batch in batches:
            yield batch
            bar.update(batch.num_rows)
