"""The files that stand in for input steps."""

import argparse
import atexit
import codecs
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from kettle_bridge.api.transformation import Transformation
from kettle_bridge.cli.options import load_from, name_and_value
from kettle_bridge.connectors.row_files.csv_reader import read_csv
from kettle_bridge.connectors.row_files.jsonl_reader import read_jsonl
from kettle_bridge.connectors.row_files.text_tables import ReadOptions
from kettle_bridge.errors import KettleBridgeError, UnsupportedError, quoted
from kettle_bridge.planner.inputs import declared_fields, optional_fields
from kettle_bridge.planner.request import Request
from kettle_bridge.values.types import KettleType

FORMATS = ("csv", "jsonl", "parquet")
_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".parquet": "parquet", ".pq": "parquet"}
_SPREADSHEETS = (".xls", ".xlsx", ".ods")


def add_input_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("input files").add_argument
    add(
        "--input",
        action="append",
        default=[],
        metavar="[STEP=]FILE",
        help="CSV, Parquet or JSON Lines, or - for standard input; repeat it as STEP=FILE for further input steps",
    )
    add("--input-format", choices=FORMATS, help="default: by the file's ending, else csv")
    add("--encoding", type=_encoding, default="utf-8-sig", help="of text files (default: UTF-8)")
    add("--separator", type=_separator, help="of CSV values (default: whichever of , ; | and tab the file uses)")
    add("--decimal", choices=(".", ","), metavar=".|,", help="the decimal mark, where numbers are ambiguous")
    add("--date-order", choices=("dmy", "mdy"), help="where dates such as 01/02/2024 are ambiguous")
    add("--type", action="append", type=_typed_column, default=[], metavar="COLUMN=TYPE", help="such as zip=String")


def open_inputs(
    arguments: argparse.Namespace, **overrides: Any
) -> tuple[Transformation, dict[str, pa.RecordBatchReader]]:
    """The transformation, with an input step for each `--input`, and those files by step."""
    files = input_files(arguments)
    transformation = load_from(arguments, input_step=list(files), **overrides)
    request = transformation.request
    options = ReadOptions(
        encoding=arguments.encoding,
        separator=arguments.separator,
        decimal=arguments.decimal,
        date_order=arguments.date_order,
        types=dict(arguments.type),
    )
    readers = {
        step: open_table(file, request, step, options, arguments.input_format)
        for step, file in zip(request.input_steps, files.values(), strict=True)
    }
    columns = {name.lower() for reader in readers.values() for name in reader.schema.names}
    if unknown := [name for name, _ in arguments.type if name.lower() not in columns]:
        raise KettleBridgeError(f"--type names {quoted(unknown)}, but the columns are {quoted(sorted(columns))}.")
    return transformation, readers


def input_files(arguments: argparse.Namespace) -> dict[str, str]:
    files = dict(_step_and_file(text, arguments.input_step) for text in arguments.input)
    if len(files) < len(arguments.input):
        raise KettleBridgeError("two --input files are for the same step. Write the further ones as STEP=FILE.")
    return files


def open_table(
    file: str, request: Request, step: str, options: ReadOptions | None = None, format: str | None = None
) -> pa.RecordBatchReader:
    """A file's rows, typed as far as the input step declares its fields."""
    if Path(file).suffix.lower() in _SPREADSHEETS:
        raise KettleBridgeError(f"{file}: spreadsheets are not read. Save the sheet as CSV.")
    options = replace(options or ReadOptions(), timezone=request.settings.environment.timezone)
    with suppress(UnsupportedError):  # only PDI knows the fields of some steps
        where = (request.document, step, request.settings)
        options = replace(options, declared=declared_fields(*where), optional=optional_fields(*where))
    label, path = ("standard input" if file == "-" else file), Path(file)
    if file != "-" and (path.is_dir() or not path.exists()):
        raise KettleBridgeError(f"{file}: there is no such file. Check the path.")
    # Text is read more than once, which a pipe does not allow.
    path = path if file != "-" and path.is_file() else _spooled(file)
    read = {"csv": read_csv, "jsonl": read_jsonl, "parquet": _read_parquet}[format or format_of(file)]
    return read(path, label, options)


def format_of(file: str) -> str:
    return _SUFFIXES.get(Path(file).suffix.lower(), "csv")


def _spooled(file: str) -> Path:
    with (
        tempfile.NamedTemporaryFile(delete=False) as spool,
        sys.stdin.buffer if file == "-" else open(file, "rb") as pipe,
    ):
        atexit.register(Path(spool.name).unlink)
        shutil.copyfileobj(pipe, spool)
    return Path(spool.name)


def _read_parquet(path: Path, file: str, options: ReadOptions) -> pa.RecordBatchReader:
    import pyarrow.parquet as pq

    def unreadable(error: Exception) -> KettleBridgeError:
        return KettleBridgeError(f"{file}: is not a readable Parquet file: {error}")

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            yield from parquet.iter_batches()
        except (pa.ArrowException, OSError) as error:
            raise unreadable(error) from None

    try:
        parquet = pq.ParquetFile(path, coerce_int96_timestamp_unit="us")
    except (pa.ArrowException, OSError) as error:
        raise unreadable(error) from None
    return pa.RecordBatchReader.from_batches(parquet.schema_arrow, batches())


def _step_and_file(text: str, default_step: str) -> tuple[str, str]:
    step, equals, file = text.partition("=")
    return (step, file) if equals and not Path(text).exists() else (default_step, text)


def _encoding(name: str) -> str:
    try:
        canonical = codecs.lookup(name).name
        b"".decode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"there is no encoding '{name}'; try utf-8, utf-16 or cp1252") from None
    return "utf-8-sig" if canonical == "utf-8" else canonical


def _separator(text: str) -> str:
    separator = "\t" if text.lower() in ("\\t", "tab") else text
    if len(separator) != 1 or separator in '"\r\n':
        raise argparse.ArgumentTypeError("give one character, or tab")
    return separator


def _typed_column(text: str) -> tuple[str, KettleType]:
    column, name = name_and_value(text)
    kind = KettleType.named(name)
    if kind is None:
        raise argparse.ArgumentTypeError(f"there is no type '{name}'; use one of {quoted(KettleType)}")
    return column, kind
