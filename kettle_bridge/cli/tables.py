"""The files that stand in for input steps."""

import argparse
import atexit
import codecs
import gzip
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from kettle_bridge.api.transformation import Transformation
from kettle_bridge.cli.options import load_from, name_and_value
from kettle_bridge.cli.own_files import given_file, reading_itself
from kettle_bridge.connectors.files.locations import FileError, Location, locate
from kettle_bridge.connectors.row_files.csv_reader import read_csv
from kettle_bridge.connectors.row_files.jsonl_reader import read_jsonl
from kettle_bridge.connectors.row_files.parquet_reader import read_parquet
from kettle_bridge.connectors.row_files.text_tables import ReadOptions
from kettle_bridge.connectors.row_files.writers import write_csv, write_jsonl, write_parquet
from kettle_bridge.errors import KettleBridgeError, UnsupportedError, quoted
from kettle_bridge.planner.inputs import declared_fields, optional_fields
from kettle_bridge.planner.request import Request
from kettle_bridge.planner.selection import find_ends
from kettle_bridge.steps.registry import has_trait
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import KettleType

FORMATS = ("csv", "jsonl", "parquet")
_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".parquet": "parquet", ".pq": "parquet"}
_SPREADSHEETS = (".xls", ".xlsx", ".xlsm", ".ods")
_NOT_WRITTEN = (".zip", ".bz2", ".xz", ".zst", ".7z", ".xml", ".avro", ".orc", ".feather", ".arrow", ".html", ".pdf")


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
    """The transformation, with an input step for each `--input`, and those files by step.

    A step that reads files of the given kind reads that file itself, and so is no input step.
    """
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
    readers = {}
    for step, file in zip(request.input_steps, files.values(), strict=True):
        # A flag about the file says that it is not in the step's own format.
        is_described = options != ReadOptions() or arguments.input_format or format_of(file) != "csv"
        own = None if is_described or not Path(file).is_file() else reading_itself(request, step, Path(file))
        if own is None:
            readers[step] = open_table(file, request, step, options, arguments.input_format)
        request = transformation.request = own or request
    columns = {name.lower() for reader in readers.values() for name in reader.schema.names}
    if unknown := [name for name, _ in arguments.type if name.lower() not in columns]:
        raise KettleBridgeError(f"--type names {quoted(unknown)}, but the columns are {quoted(sorted(columns))}.")
    return transformation, readers


def replaced_files(arguments: argparse.Namespace, request: Request) -> dict[str, str]:
    """The file of each step that `open_inputs` left an input step."""
    problems: list[KettleBridgeError] = []
    files = input_files(arguments)
    steps = find_ends(request.document, list(files), "input", problems)
    return {step: file for step, file in zip(steps, files.values(), strict=False) if step in request.input_steps}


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
        raise KettleBridgeError(f"{file}: spreadsheets are read only by an Excel Input step. Save the sheet as CSV.")
    options = replace(options or ReadOptions(), timezone=request.settings.environment.timezone)
    with suppress(UnsupportedError):  # only PDI knows the fields of some steps
        where = (request.document, step, request.settings)
        options = replace(options, declared=declared_fields(*where), optional=optional_fields(*where))
        options = replace(options, rules=given.rules if (given := given_file(request, step)) else {})
    steps = [each for name, each in request.document.steps.items() if name != step]
    texts = (each.value for one in steps for each in one.options.walk() if each.value and each.tag != "description")
    calls_others = any(has_trait(one.type, Trait.CALLS_FILE) for one in steps)
    options = replace(options, step_texts=None if calls_others else "\n".join(texts).lower())
    label, path = ("standard input" if file == "-" else file), Path(file)
    if file != "-" and (path.is_dir() or not path.exists()):
        raise KettleBridgeError(f"{file}: there is no such file. Check the path.")
    # Text is read more than once, which a pipe does not allow.
    path = path if file != "-" and path.is_file() else _spooled(file)
    path = _unpacked(path) if path.suffix.lower() == ".gz" else path
    read = {"csv": read_csv, "jsonl": read_jsonl, "parquet": read_parquet}[format or format_of(file)]
    return read(path, label, options)


def format_of(file: str) -> str:
    return _SUFFIXES.get(Path(file.lower().removesuffix(".gz")).suffix, "csv")


def add_output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--output",
        metavar="FILE",
        help="CSV, Parquet or JSON Lines, packed if it ends in .gz (default: CSV on standard output)",
    )
    add("--output-format", choices=FORMATS, help="default: by the file's ending, else csv")
    add(
        "--escape-formulas",
        action="store_true",
        help="in CSV, put ' before text that starts with = + - or @, which a spreadsheet would run as a formula",
    )


def output_writer(arguments: argparse.Namespace) -> Callable[[IO[bytes], pa.Schema, Iterable[pa.RecordBatch]], None]:
    name = (arguments.output or "").lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix in (*_SPREADSHEETS, *_NOT_WRITTEN) and not arguments.output_format:
        raise KettleBridgeError(
            f"{arguments.output}: {suffix} files are not written. End the name in .csv, .jsonl or .parquet, with .gz "
            "after it to pack the file."
        )
    writers: dict[str, Callable[..., None]] = {
        "csv": partial(write_csv, escape_formulas=arguments.escape_formulas),
        "jsonl": write_jsonl,
        "parquet": write_parquet,
    }

    def write(file: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
        with gzip.GzipFile("", "wb", 6, file, mtime=0) if name.endswith(".gz") else nullcontext(file) as target:
            writers[arguments.output_format or format_of(name)](target, schema, batches)

    return write


def _unpacked(path: Path) -> Path:
    location = Location("gz", "/rows", archive=locate(str(path).replace("%", "%25")))
    try:
        with location.open() as stream:
            return _copied(stream)
    except FileError as error:
        raise KettleBridgeError(str(error)) from None


def _spooled(file: str) -> Path:
    with sys.stdin.buffer if file == "-" else open(file, "rb") as pipe:
        return _copied(pipe)


def _copied(stream: IO[bytes]) -> Path:
    with tempfile.NamedTemporaryFile(delete=False) as spool:
        atexit.register(Path(spool.name).unlink)
        shutil.copyfileobj(stream, spool)
    return Path(spool.name)


def _step_and_file(text: str, default_step: str) -> tuple[str, str]:
    step, equals, file = text.partition("=")
    return (step, file) if equals and not Path(text).exists() else (default_step, text)


def _encoding(name: str) -> str:
    try:
        canonical = codecs.lookup(name).name
        b"a".decode(name, "replace")
    except (LookupError, UnicodeError):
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
