"""`kettle-bridge run`: a transformation on files, or a job."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from kettle_bridge.api.running import running
from kettle_bridge.cli.layout import table
from kettle_bridge.cli.options import add_load_options
from kettle_bridge.cli.tables import FORMATS, add_input_options, format_of, input_files, open_inputs
from kettle_bridge.connectors.atomic_output import atomic_output
from kettle_bridge.connectors.row_files.writers import write_csv, write_jsonl, write_parquet
from kettle_bridge.errors import KettleBridgeError

_WRITERS = {"csv": write_csv, "jsonl": write_jsonl, "parquet": write_parquet}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("transformation", metavar="FILE", help="a .ktr, or a .kjb")
    parser.add_argument("--output", metavar="FILE", help="default: CSV on standard output")
    parser.add_argument("--output-format", choices=FORMATS, help="default: by the file's ending, else csv")
    parser.add_argument("--quiet", "-q", action="store_true", help="show neither progress nor rows per step")
    parser.add_argument("--profile", metavar="FILE", help="write an execution profile, with the lineage graph")
    add_load_options(parser)
    add_input_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if Path(arguments.transformation).suffix.lower() == ".kjb":
        from kettle_bridge.cli import job

        return job.run(arguments)
    transformation, readers = open_inputs(arguments)
    request = transformation.request
    if not readers and request.document.find(arguments.input_step):
        raise KettleBridgeError(
            f"{request.document.file}: step '{arguments.input_step}' needs rows. Pass --input FILE, or --input -."
        )
    schemas = {step: reader.schema for step, reader in readers.items()}
    files = dict(zip(request.input_steps, input_files(arguments).values(), strict=True))
    output = {request.output_steps[0]: arguments.output} if arguments.output else {}
    inputs = {step: _with_progress(step, reader, arguments.quiet) for step, reader in readers.items()}
    write = _WRITERS[arguments.output_format or format_of(arguments.output or "")]
    with (
        running(request, schemas, None, arguments.profile, files, output) as (prepared, counts),
        atomic_output(arguments.output) as file,
    ):
        (schema,) = prepared.output_schemas.values()
        write(file, schema, (batch for _, batch in prepared.stream(inputs, counts)))
    if not arguments.quiet:
        rows = [(step, count.read, count.written, count.rejected) for step, count in counts.items()]
        print(table(("Step", "Rows in", "Rows out", "Rejected"), rows), file=sys.stderr)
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
