"""`Transformation`: load a `.ktr`, and run it on tables or batches."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from kettle_bridge.api.given_tables import given_tables
from kettle_bridge.api.loading import Source, load_document
from kettle_bridge.api.running import running
from kettle_bridge.api.tables import as_reader, as_table, converter_like
from kettle_bridge.documents.secrets import without_secrets
from kettle_bridge.documents.settings import settings_for
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.engines.base import StepCounts
from kettle_bridge.errors import KettleBridgeError, quoted, raise_together
from kettle_bridge.planner.inputs import declared_fields
from kettle_bridge.planner.replacements import check_replacements
from kettle_bridge.planner.request import Request
from kettle_bridge.planner.selection import find_ends
from kettle_bridge.planner.survey import natural_ends, survey
from kettle_bridge.runtime.engine_choice import prepare
from kettle_bridge.values.fields import RowMeta

if TYPE_CHECKING:
    from kettle_bridge.lineage import Lineage

ENGINES = ("auto", "arrow", "pdi")


class Transformation:
    """A loaded `.ktr` with its settings. Make one with `load`."""

    def __init__(self, request: Request, named_inputs: Sequence[str] | None, named_outputs: Sequence[str] | None):
        self.request = request
        # Where the user gave a list of steps: their spelling of each, which keys the tables.
        self.named_inputs = named_inputs
        self.named_outputs = named_outputs

    @classmethod
    def load(
        cls,
        path: Source,
        input_step: str | Sequence[str] = "INPUT",
        output_step: str | Sequence[str] = "OUTPUT",
        parameters: Mapping[str, object] | None = None,
        variables: Mapping[str, object] | None = None,
        locale: str | None = None,
        timezone: str | None = None,
        bignumber: tuple[int, int] | str = (38, 18),
        engine: str = "auto",
        *,
        kettle_home: str | PathLike[str] | None = None,
        java: str | PathLike[str] | None = None,
        java_options: Sequence[str] = (),
        partitioning: Mapping[str, str | Sequence[str]] | None = None,
        connections: Mapping[str, Any] | None = None,
        tables: Mapping[str, Any] | None = None,
        repository: str | PathLike[str] | None = None,
        rhino: str | None = None,
        memory_limit: int | str | None = None,
        location: str | PathLike[str] | None = None,
    ) -> "Transformation":
        """Read the file and fix its settings. docs/python.md describes each option."""
        if engine not in ENGINES:
            raise KettleBridgeError(f"there is no engine '{engine}'; use one of {quoted(ENGINES)}.")
        document = load_document(path, location)
        named_inputs = None if isinstance(input_step, str) else list(input_step)
        named_outputs = None if isinstance(output_step, str) else list(output_step)
        problems: list[KettleBridgeError] = []
        inputs = find_ends(document, [input_step] if isinstance(input_step, str) else input_step, "input", problems)
        outputs = find_ends(
            document, [output_step] if isinstance(output_step, str) else output_step, "output", problems
        )
        if not outputs and not problems:
            raise KettleBridgeError(f"{document.file}: output_step names no step. Name at least one.")
        home = fspath(kettle_home) if kettle_home else None
        request = Request(
            document,
            settings_for(
                document,
                parameters,
                variables,
                locale,
                timezone,
                home,
                connections=connections,
                tables=given_tables(tables),
                repository=repository,
                memory_limit=memory_limit,
                java_options=java_options,
                rhino=rhino,
            ),
            inputs,
            outputs,
            engine,
            _checked_bignumber(bignumber),
            home,
            fspath(java) if java else None,
            tuple(java_options),
            _declared_keys(document, partitioning or {}),
        )
        if problems:
            sources, last_steps = natural_ends(document)
            likely = replace(request, input_steps=inputs or sources, output_steps=outputs or last_steps)
            with without_secrets(request.settings.secrets):
                raise_together([*problems, *survey(likely).problems])
        check_replacements(document, request.settings)
        return cls(request, named_inputs, named_outputs)

    def with_parameters(self, parameters: Mapping[str, object] | None) -> "Transformation":
        """The same transformation with other values for these parameters. The file is not read again."""
        if not parameters:
            return self
        settings = self.request.settings.with_parameters(self.request.document, parameters)
        return Transformation(replace(self.request, settings=settings), self.named_inputs, self.named_outputs)

    def _repr_svg_(self) -> str:
        from kettle_bridge.api.diagram import diagram

        return diagram(self.request)

    def input_fields(self) -> RowMeta | dict[str, RowMeta]:
        """The fields that the input step declares; none if it takes the host's schema."""
        request = self.request
        declared = [declared_fields(request.document, name, request.settings) for name in request.input_steps]
        return declared[0] if self.named_inputs is None else dict(zip(self.named_inputs, declared, strict=True))

    def output_schema(self, schema: pa.Schema | Mapping[str, pa.Schema]) -> pa.Schema | dict[str, pa.Schema]:
        """The Arrow schema that `run` gives for input of this schema. No row flows."""
        return self.per_output(prepare(self.request, self.per_input(schema)).output_schemas)

    def lineage(self, schema: pa.Schema | Mapping[str, pa.Schema]) -> "Lineage":
        """How the output's columns come from those of an input with this schema. No row flows."""
        from kettle_bridge.lineage.hosts import host_lineage

        return host_lineage(self.request, self.per_input(schema))

    def run(
        self,
        data: Any = None,
        counts: dict[str, StepCounts] | None = None,
        profile: str | PathLike[str] | None = None,
        *,
        parameters: Mapping[str, object] | None = None,
    ) -> Any:
        """A pyarrow Table, or a pandas or polars DataFrame, in, the same kind out; a dict of them for a list of steps.

        `counts`, if given, is filled with each step's rows read, written and rejected. `profile` names a file for the
        execution profile, which is written even if the run fails. `parameters` hold for this call only.
        """
        given = self.per_input({} if data is None else data)
        tables = {name: as_table(value) for name, value in given.items()}
        schemas = {name: table.schema for name, table in tables.items()}
        with running(self.with_parameters(parameters).request, schemas, counts, profile) as (prepared, counts):
            batches: dict[str, list[pa.RecordBatch]] = {name: [] for name in prepared.output_schemas}
            for name, batch in prepared.stream({name: table.to_batches() for name, table in tables.items()}, counts):
                batches[name].append(batch)
        convert = converter_like(given.values())
        return self.per_output(
            {
                name: convert(pa.Table.from_batches(batches[name], schema))
                for name, schema in prepared.output_schemas.items()
            }
        )

    def run_batches(
        self,
        batches: Any,
        counts: dict[str, StepCounts] | None = None,
        *,
        parameters: Mapping[str, object] | None = None,
    ) -> Iterator[Any]:
        """Run over an iterable of record batches, reading only as far ahead as the steps need.

        For a list of input steps pass a dict of iterables. For a list of output steps it gives (step, batch) pairs.
        """
        streams = {name: _with_schema(name, stream) for name, stream in self.per_input(batches).items()}
        prepared = prepare(
            self.with_parameters(parameters).request, {name: schema for name, (schema, _) in streams.items()}
        )
        results = prepared.stream({name: stream for name, (_, stream) in streams.items()}, counts)
        if self.named_outputs is None:
            return (batch for _, batch in results)
        spelled = dict(zip(self.request.output_steps, self.named_outputs, strict=True))
        return ((spelled[name], batch) for name, batch in results)

    def per_input(self, given: Any) -> dict[str, Any]:
        """What the user gave, by the document's name of each input step."""
        steps, file = self.request.input_steps, self.request.document.file
        if self.named_inputs is None:
            return {steps[0]: given}
        if not isinstance(given, Mapping) or set(given) != set(self.named_inputs):
            got = quoted(given) if isinstance(given, Mapping) else f"a {type(given).__name__}"
            raise KettleBridgeError(f"{file}: pass a dict with the keys {quoted(self.named_inputs)}; got {got}.")
        return {step: given[name] for step, name in zip(steps, self.named_inputs, strict=True)}

    def per_output(self, results: Mapping[str, Any]) -> Any:
        steps = self.request.output_steps
        if self.named_outputs is None:
            return results[steps[0]]
        return {name: results[step] for step, name in zip(steps, self.named_outputs, strict=True)}


def _with_schema(step: str, batches: Iterable[pa.RecordBatch]) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
    if reader := as_reader(batches):
        return reader.schema, reader
    rest = iter(batches)
    first = next(rest, None)
    if not isinstance(first, pa.RecordBatch):
        raise KettleBridgeError(
            f"step '{step}' got no record batch to take its schema from. Pass at least one, or a RecordBatchReader."
        )
    return first.schema, chain([first], rest)


def _checked_bignumber(bignumber: Any) -> tuple[int, int] | str:
    match bignumber:
        case "text":
            return "text"
        case (int(precision), int(scale)) if 0 <= scale <= precision and 1 <= precision <= 76:
            return precision, scale
    raise KettleBridgeError(f'bignumber is {bignumber!r}; pass (precision, scale), up to 76 digits, or "text".')


def _declared_keys(
    document: TransformationDocument, partitioning: Mapping[str, str | Sequence[str]]
) -> dict[str, tuple[str, ...]]:
    declared = {}
    for name, keys in partitioning.items():
        step = document.find(name)
        if step is None:
            raise KettleBridgeError(f"{document.file}: partitioning names '{name}', but there is no such step.")
        if isinstance(keys, str) and keys != "row":
            raise KettleBridgeError(
                f"partitioning of step '{name}' is {keys!r}; pass \"row\", or a list of key fields."
            )
        declared[step.name] = () if keys == "row" else tuple(keys)
    return declared
