"""The command line of `kettle-pig` and `kettle-hive`."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import pyarrow as pa

from kettle_bridge.cli.options import add_load_options, load_from, name_and_value, run_command
from kettle_bridge.cli.parser import MaskingParser
from kettle_bridge.documents.java_options import system_properties
from kettle_bridge.documents.secrets import is_secret_name, redact
from kettle_bridge.engines import pdi
from kettle_bridge.engines.host_columns import row_meta
from kettle_bridge.errors import KettleBridgeError, Origin, UnsupportedError
from kettle_bridge.jdk.environment import RHINO_VERSIONS
from kettle_bridge.plan.partitioning import Scope
from kettle_bridge.plan.resources import Access
from kettle_bridge.planner.inputs import bind_input, declared_fields
from kettle_bridge.planner.request import Request
from kettle_bridge.planner.survey import survey
from kettle_bridge.runtime.engine_choice import prepare
from kettle_bridge.udfs.filters.dialect import Call, Dialect, command_line
from kettle_bridge.udfs.filters.filter import Filter, refuse_writing, set_up_process
from kettle_bridge.udfs.filters.shipping import ShippedFile, shipped_build, shipped_files
from kettle_bridge.values.fields import RowMeta

_NOT_FOR_WORKERS = ("transformation", "input", "script", "source", "target", "order_by", "grouped", "python", "hdfs")
_NO_ORDER = "-- Rows reach the transformation in no fixed order. If its steps depend on one, pass --order-by."
_UNPACKS_EACH_TIME = "note: every task will unpack the libraries. With --hdfs, each node does so once."


def run_filter_command(language: type[Dialect], argv: Sequence[str] | None) -> int:
    parser = make_parser(language)
    arguments = parser.parse_args(argv)
    if arguments.bundle_libraries and not arguments.build:
        parser.error("--bundle-libraries goes with --build")
    if getattr(arguments, "udf", None) and (arguments.build or arguments.lossless):
        parser.error("--udf goes with neither --build nor --lossless")
    if arguments.hdfs and not (arguments.build or arguments.script):
        parser.error("--hdfs goes with --build or --script")
    set_up_process()
    return run_command(lambda: _run(language(arguments), parser))


def make_parser(language: type[Dialect]) -> argparse.ArgumentParser:
    parser = MaskingParser(prog=language.program, description=language.summary)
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
    add("--hdfs", metavar="LOCATION", help="the HDFS folder where you will put what is shipped, for the script to name")
    add("--python", default="python3", metavar="COMMAND", help="the workers' Python (default: python3)")
    add("--from", dest="source", default="source", metavar="NAME", help="what the script reads (default: source)")
    language.add_options(parser)
    add_load_options(parser)
    return parser


def _run(dialect: Dialect, parser: argparse.ArgumentParser) -> None:
    arguments = dialect.arguments
    request, row_filter = make_filter(dialect)
    if getattr(arguments, "udf", None):
        print(dialect.build_udf(row_filter))  # type: ignore[attr-defined]
    elif arguments.build:
        from kettle_bridge.connectors.atomic_output import atomic_output
        from kettle_bridge.udfs.filters.archive import write_archive

        archive = Path(arguments.build).absolute()
        shipped = shipped_build(archive, arguments.hdfs, arguments.bundle_libraries, dialect.unpacks_local_archives)
        script = _script(dialect, row_filter, [arguments.python, shipped.name], [shipped])
        if arguments.bundle_libraries and not shipped.is_archive:
            print(_UNPACKS_EACH_TIME, file=sys.stderr)
        with atomic_output(archive) as file:
            write_archive(row_filter, file, arguments.bundle_libraries)
        print(script)
    elif arguments.script:
        command = [dialect.program, request.document.file, *_worker_options(arguments, parser, request)]
        if any(redact(word, request.settings.secrets) != word for word in command[2:]):
            raise KettleBridgeError("an option holds a password, which a script would show in logs. Pass --build.")
        print(_script(dialect, row_filter, command, shipped_files(_files(arguments, request), arguments.hdfs)))
    else:
        row_filter.serve(arguments.grouped)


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
    writes = prepared.plan.writes if prepared.plan else []
    calls_the_web = any(resource.kind == "url" for write in writes for resource in write.resources)
    if calls_the_web and request.engine == "auto" and pdi.is_available(request):
        # The Arrow engine promises to make each call once, which no filter can. PDI makes no such promise.
        prepared = prepare(replace(request, engine="pdi"), schemas, by_position=True, zoned=dialect.has_offsets)
    if prepared.plan is None:  # PDI would run it
        for name, resource in survey(request).resources:
            if resource.access is Access.WRITE:
                raise refuse_writing(Origin(prepared.file, name))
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


def _script(dialect: Dialect, row_filter: Filter, command: list[str], files: Sequence[ShippedFile]) -> str:
    partitioning = row_filter.prepared.partitioning
    spans_rows = partitioning.scope is not Scope.ROW
    command = [*command, "--grouped"] if spans_rows else command
    script = dialect.script(Call(row_filter.sent, row_filter.returned, partitioning, command, files))
    uploads = [f"-- First: hdfs dfs -put -f {_typed(file.local)} {file.uri}" for file in files if file.uri]
    return "\n".join([*uploads, *[_NO_ORDER] * (spans_rows and not dialect.order), script])


def _typed(path: PurePath) -> str:
    """As it would be typed in a shell, and on one line."""
    return command_line([path.as_posix()], '"')


def _worker_options(arguments: argparse.Namespace, parser: argparse.ArgumentParser, request: Request) -> Iterator[str]:
    for name, value in (*arguments.parameter, *arguments.variable, *arguments.connection):
        if is_secret_name(name) or redact(value, request.settings.secrets) != value:
            raise KettleBridgeError(f"'{name}' is a secret, which a script would show in the job's logs. Pass --build.")
    # A worker has neither this machine's PDI nor its -D options, so what they decided is spelled out.
    environment = request.settings.environment
    decided: dict[str, Any] = {
        "timezone": environment.timezone,
        "locale": None if environment.locale == "en_US" else environment.locale,
        "rhino": arguments.rhino or (environment.rhino if environment.rhino in RHINO_VERSIONS[1:] else None),
    }
    inherited = [f"-D{name}={value}" for name, value in system_properties(arguments.java_option).items()]
    decided["java_option"] = list(dict.fromkeys([*arguments.java_option, *inherited]))
    decided["table"] = [(name, Path(file).name) for name, file in arguments.table]
    for name, given in (vars(arguments) | decided).items():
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
    from kettle_bridge.engines.pdi.referenced_files import find_referenced_files

    document = request.document
    steps = [step.options for name, step in document.steps.items() if name not in request.input_steps]
    referenced_files, _ = find_referenced_files(document, steps, request.settings.variables)
    files = [
        referenced_files.main,
        *sorted(referenced_files.files),
        *(Path(file).absolute() for _, file in (*arguments.input, *arguments.table)),
    ]
    files = list(dict.fromkeys(files))
    if any(path.parent != referenced_files.main.parent for path in referenced_files.files):
        raise KettleBridgeError(f"{document.file}: needs files from other folders, which only --build can ship.")
    if len({path.name for path in files}) < len(files):
        raise KettleBridgeError(f"{document.file}: needs two files of the same name, which only --build can ship.")
    return files
