"""The command line of `kettle-pig` and `kettle-hive`."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from kettle_bridge.cli.options import add_load_options, load_from, name_and_value, run_command
from kettle_bridge.documents.secrets import is_secret_name
from kettle_bridge.engines.host_columns import row_meta
from kettle_bridge.errors import KettleBridgeError, Origin, UnsupportedError
from kettle_bridge.plan.partitioning import Scope
from kettle_bridge.planner.inputs import bind_input, declared_fields
from kettle_bridge.planner.request import Request
from kettle_bridge.runtime.engine_choice import prepare
from kettle_bridge.udfs.filters.dialect import Call, Dialect
from kettle_bridge.udfs.filters.filter import Filter, set_up_process
from kettle_bridge.values.fields import RowMeta

_NOT_FOR_WORKERS = ("transformation", "input", "script", "source", "target", "order_by", "grouped", "python")
_NO_ORDER = "-- Rows reach the transformation in no fixed order. If its steps depend on one, pass --order-by."


def run_filter_command(language: type[Dialect], argv: Sequence[str] | None) -> int:
    parser = make_parser(language)
    arguments = parser.parse_args(argv)
    if arguments.bundle_libraries and not arguments.build:
        parser.error("--bundle-libraries goes with --build")
    if getattr(arguments, "udf", None) and (arguments.build or arguments.lossless):
        parser.error("--udf goes with neither --build nor --lossless")
    set_up_process()
    return run_command(lambda: _run(language(arguments), parser))


def make_parser(language: type[Dialect]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=language.program, description=language.summary)
    add = parser.add_argument
    add("transformation", metavar="FILE.ktr")
    add("--schema", help=f"the columns that are sent, as in '{language.schema_example}' (default: the input step's)")
    add("--lossless", action="store_true", help="carry tabs, line breaks, empty text and binary; see --script")
    add("--grouped", action="store_true", help="the rows are grouped as the transformation needs")
    add("--order-by", metavar="COLUMN,...", help="the order in which the script sends rows that belong together")
    add("--input", action="append", type=name_and_value, default=[], metavar="STEP=FILE", help="a further input")
    add("--script", action="store_true", help="print the script that calls this filter")
    add("--build", metavar="FILE.pyz", help="write the one file that workers need, and print its script")
    add("--bundle-libraries", action="store_true", help="put pyarrow and numpy in that file too")
    add("--python", default="python3", metavar="COMMAND", help="the workers' Python (default: python3)")
    add("--from", dest="source", default="source", metavar="NAME", help="what the script reads (default: source)")
    language.add_options(parser)
    add_load_options(parser)
    return parser


def _run(dialect: Dialect, parser: argparse.ArgumentParser) -> None:
    arguments = dialect.arguments
    request, ready = make_filter(dialect)
    if getattr(arguments, "udf", None):
        print(dialect.build_udf(ready))  # type: ignore[attr-defined]
    elif arguments.build:
        from kettle_bridge.connectors.atomic_output import atomic_output
        from kettle_bridge.udfs.filters.archive import write_archive

        archive = Path(arguments.build).absolute()
        script = _script(dialect, ready, [arguments.python, archive.name], [archive])
        with atomic_output(archive) as file:
            write_archive(ready, file, arguments.bundle_libraries)
        print(script)
    elif arguments.script:
        command = [dialect.program, request.document.file, *_worker_options(arguments, parser, request)]
        print(_script(dialect, ready, command, _files(arguments, request)))
    else:
        ready.serve(arguments.grouped)


def make_filter(dialect: Dialect) -> tuple[Request, Filter]:
    arguments = dialect.arguments
    request = load_from(arguments, input_step=[arguments.input_step, *(step for step, _ in arguments.input)]).request
    streamed, *others = request.input_steps
    if len(others) != len(arguments.input) or streamed in others:
        raise KettleBridgeError("an input step is named twice. Give --input only for the steps that read a file.")
    sent = dialect.parse_schema(arguments.schema) if arguments.schema else _declared_schema(dialect, request)
    tables = {step: _table(request, step, file) for step, (_, file) in zip(others, arguments.input, strict=True)}
    schemas = {streamed: sent} | {step: table.schema for step, table in tables.items()}
    prepared = prepare(request, schemas, by_position=True, zoned=dialect.has_offsets)
    ((step, derived),) = prepared.output_schemas.items()
    if not derived.names:
        raise Origin(prepared.file, step).error("its rows have no fields, so there is nothing to return.")
    try:
        returned = pa.schema((column.name, dialect.returned_type(column)) for column in derived)
    except UnsupportedError as error:
        raise Origin(prepared.file, step).claim(error) from None
    return request, Filter(replace(prepared, output_schemas={step: returned}), dialect.format, tables)


def _declared_schema(dialect: Dialect, request: Request) -> pa.Schema:
    step = request.input_steps[0]
    declared = _known_fields(request, step)
    if not declared:
        raise Origin(request.document.file, step).error(
            f"its fields are not declared, or only PDI can read them. Name the columns that are sent, as in "
            f"--schema '{dialect.schema_example}'."
        )
    return pa.schema((holder.name, dialect.declared_types[holder.type]) for holder in declared)  # type: ignore[index]


def _known_fields(request: Request, step: str) -> RowMeta:
    try:
        return declared_fields(request.document, step, request.settings)
    except UnsupportedError:  # Only PDI knows those of some steps.
        return RowMeta()


def _table(request: Request, step: str, file: str) -> pa.Table:
    """A file binds by name, so its columns are put in the order of the step's fields."""
    from kettle_bridge.cli.tables import open_table

    if file == "-":
        raise KettleBridgeError(f"standard input has the host's rows. Name a file for step '{step}'.")
    table = open_table(file, request, step).read_all()
    document, settings, declared = request.document, request.settings, _known_fields(request, step)
    if not declared:
        return table
    bindings = bind_input(document, step, settings, row_meta(table.schema, settings.environment), by_position=False)
    return table.select([binding.column for binding in bindings[: len(declared)]])


def _script(dialect: Dialect, ready: Filter, command: list[str], files: Sequence[Path]) -> str:
    partitioning = ready.prepared.partitioning
    spans_rows = partitioning.scope is not Scope.ROW
    command = [*command, "--grouped"] if spans_rows else command
    script = dialect.script(Call(ready.sent, ready.returned, partitioning, command, files))
    return f"{_NO_ORDER}\n{script}" if spans_rows and not dialect.order else script


def _worker_options(arguments: argparse.Namespace, parser: argparse.ArgumentParser, request: Request) -> Iterator[str]:
    for name, value in (*arguments.parameter, *arguments.variable):
        if is_secret_name(name) or value in request.settings.secrets:
            raise KettleBridgeError(f"'{name}' is a secret, which a script would show in the job's logs. Pass --build.")
    for name, given in (vars(arguments) | {"timezone": request.settings.environment.timezone}).items():
        option = "--" + name.replace("_", "-")
        if name in _NOT_FOR_WORKERS or given == parser.get_default(name):
            continue
        if isinstance(given, list):
            yield from (f"{option}={'='.join(each) if isinstance(each, tuple) else each}" for each in given)
        elif isinstance(given, tuple):
            yield f"{option}={','.join(map(str, given))}"
        else:
            yield option if given is True else f"{option}={' '.join(given.split()) if name == 'schema' else given}"
    yield from (f"--input={step}={Path(file).name}" for step, file in arguments.input)


def _files(arguments: argparse.Namespace, request: Request) -> list[Path]:
    """The host puts them all in one folder, by their names."""
    from kettle_bridge.engines.pdi.companions import find_companions

    document = request.document
    steps = [step.options for name, step in document.steps.items() if name not in request.input_steps]
    companions, _ = find_companions(document, steps, request.settings.variables)
    files = [companions.main, *sorted(companions.files), *(Path(file).absolute() for _, file in arguments.input)]
    files = list(dict.fromkeys(files))
    if any(path.parent != companions.main.parent for path in companions.files):
        raise KettleBridgeError(f"{document.file}: needs files from other folders, which only --build can ship.")
    if len({path.name for path in files}) < len(files):
        raise KettleBridgeError(f"{document.file}: needs two files of the same name, which only --build can ship.")
    return files
