"""`KettleBridge`: a transformation one row at a time, for embedding in any host."""

import weakref
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from os import PathLike
from typing import Any

import pyarrow as pa

from kettle_bridge.engines.arrow.executor import record_batch
from kettle_bridge.engines.bound import BoundTransformation
from kettle_bridge.engines.host_columns import host_type, kettle_type
from kettle_bridge.errors import KettleBridgeError, Origin, RowError, UnsupportedError, quoted
from kettle_bridge.runtime.host_values import HostValues
from kettle_bridge.runtime.push_adapter import PushAdapter
from kettle_bridge.values.fields import FieldHolder, RowMeta
from kettle_bridge.values.types import KettleType, to_column, to_values

_BATCH_ROWS = 8192
_OPTIONS = (
    *("input_step", "output_step", "parameters", "variables", "locale", "timezone"),
    *("engine", "kettle_home", "java", "java_options", "rhino"),
    *("connections", "tables", "repository"),
)


class KettleBridge:
    """Runs one transformation at a time. It takes the options of `Transformation.load`; see docs/embedding.md."""

    def __init__(self, **options: Any) -> None:
        self._options = _checked(options)
        self._run: _Run | None = None

    def init(self, **options: Any) -> "KettleBridge":
        """Take further options. With `engine="pdi"`, stop here if there is no PDI."""
        self._options |= _checked(options)
        if self._options.get("engine") == "pdi":
            self.get_kettle_classpath()
        return self

    def get_kettle_classpath(self) -> list[str]:
        """The folders and jars of the user's PDI, as its launcher would load them."""
        from kettle_bridge.documents.install import find_install

        return list(map(str, find_install(self._options.get("kettle_home")).class_path()))

    @staticmethod
    def get_field_holder(name: str, type: KettleType | str) -> FieldHolder:
        return FieldHolder(name, type)  # type: ignore[arg-type]  # It looks a type's name up.

    def start_transformation(self, path: str | PathLike[str], fields: Sequence[FieldHolder] | None = None) -> RowMeta:
        """Get ready for rows of these fields, by default those of the input step. Returns the fields that come out."""
        from kettle_bridge.api.transformation import Transformation
        from kettle_bridge.runtime.engine_choice import prepare

        if self._run and not self._run.finished:
            raise KettleBridgeError("a transformation is running. Call finish_transformation or close first.")
        transformation = Transformation.load(path, **self._options)
        request, declared = transformation.request, RowMeta()
        with suppress(UnsupportedError):  # Only PDI knows the fields of some steps.
            declared = RowMeta(transformation.input_fields())  # type: ignore[arg-type]
        (step,) = request.input_steps
        schema = _schema(Origin(request.document.file, step), declared if fields is None else fields, declared)
        return self._start(prepare(request, {step: schema}), {})

    def add_row(self, row: Sequence[object]) -> None:
        """One value for each field, in order."""
        self._started().add(row)

    def next_row(self) -> list[Any] | None:
        """The next row out, or None if there is none until more rows are added or the transformation is finished."""
        return self._started().next()

    def finish_transformation(self) -> None:
        """End the input and wait for every step. Rows that are unread, or were held back, stay readable."""
        self._started().finish()

    def close(self) -> None:
        """Stop the transformation, if one is running, and drop its rows."""
        if self._run:
            self._run.stop()
        self._run = None

    def __enter__(self) -> "KettleBridge":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _start(self, prepared: BoundTransformation, tables: Mapping[str, pa.Table], zoned: bool = False) -> RowMeta:
        self.close()
        self._run = _Run(prepared, tables, zoned)
        return self._run.fields_out

    def _started(self) -> "_Run":
        if self._run is None:
            raise KettleBridgeError("no transformation is started. Call start_transformation first.")
        return self._run


class _Run:
    """Gathers rows into batches, and sends one as soon as the host asks for a result."""

    def __init__(self, prepared: BoundTransformation, tables: Mapping[str, pa.Table], zoned: bool) -> None:
        step, schema = next(iter(prepared.input_schemas.items()))
        ((output_step, self.fields_out),) = prepared.run.outputs.items()
        self._input, self._output = Origin(prepared.file, step), Origin(prepared.file, output_step)
        self._names, self._kinds = schema.names, [kettle_type(host) for host in schema.types]
        self._values = HostValues(prepared.timezone, zoned)
        self._added: list[list[Any]] = []
        self._results: deque[pa.RecordBatch] = deque()
        self._rows: Iterator[list[Any]] = iter(())
        self._input_ended = False
        others = {name: prepared._arriving(name, table.to_batches()) for name, table in tables.items()}
        self._turns = PushAdapter(prepared.run, step, others, prepared.secrets)
        self.stop = weakref.finalize(self, self._turns.stop)
        self._take_result()  # A step that cannot start fails here.

    @property
    def finished(self) -> bool:
        return self._input_ended or self._turns.failure is not None

    def add(self, row: Sequence[object]) -> None:
        self._turns.raise_failure()
        if self._input_ended:
            raise KettleBridgeError("the transformation is finished. Call start_transformation to run it again.")
        if isinstance(row, (str, bytes, Mapping)) or not hasattr(row, "__len__") or len(row) != len(self._names):
            raise self._input.error(f"a row must be a list of {len(self._names)} values, for {quoted(self._names)}.")
        values = []
        for name, kind, value in zip(self._names, self._kinds, row, strict=True):
            try:
                values.append(self._values.from_host(value, kind))  # type: ignore[arg-type]
            except RowError as error:
                raise self._input.error(f"field '{name}': {error}") from None
        self._added.append(values)
        if len(self._added) >= _BATCH_ROWS:
            self._send()

    def next(self) -> list[Any] | None:
        while (row := next(self._rows, None)) is None:
            if not self._results and not self._take_result():
                if not self._added:
                    return None
                self._send()
            else:
                self._rows = iter(self._rows_of(self._results.popleft()))
        return row

    def finish(self) -> None:
        if self._added:
            self._send()
        self._take_results()
        self._turns.give(None)
        self._input_ended = True
        self._take_results()

    def _send(self) -> None:
        self._take_results()
        rows, self._added = self._added, []
        columns = [to_column([row[at] for row in rows], kind) for at, kind in enumerate(self._kinds)]
        self._turns.give(record_batch(columns, self._names, len(rows)))

    def _take_result(self) -> bool:
        batch = self._turns.take()
        if batch is not None:
            self._results.append(batch)
        return batch is not None

    def _take_results(self) -> None:
        self._results.extend(iter(self._turns.take, None))

    def _rows_of(self, batch: pa.RecordBatch) -> list[list[Any]]:
        rows: list[list[Any]] = [[] for _ in range(batch.num_rows)]
        for holder, column in zip(self.fields_out, batch.columns, strict=True):
            try:
                for row, value in zip(rows, to_values(column, holder.type), strict=True):
                    row.append(self._values.to_host(value, holder.type))  # type: ignore[arg-type]
            except RowError as error:
                self._turns.fail(self._output.error(f"field '{holder.name}': {error}"))
        return rows


def _checked(options: dict[str, Any]) -> dict[str, Any]:
    if unknown := [name for name in options if name not in _OPTIONS]:
        raise KettleBridgeError(f"KettleBridge has no option {quoted(unknown)}; it has {quoted(_OPTIONS)}.")
    if not all(isinstance(options.get(end, ""), str) for end in ("input_step", "output_step")):
        raise KettleBridgeError("KettleBridge has one input step and one output step. For several, use Transformation.")
    return options


def _schema(origin: Origin, fields: Sequence[FieldHolder], declared: RowMeta) -> pa.Schema:
    if not fields:
        raise origin.error("there are no fields. Pass them, as in [bridge.get_field_holder('id', 'Integer')].")
    for holder in fields:
        if not isinstance(holder, FieldHolder):
            raise origin.error(f"{holder!r} is not a field. Make each with get_field_holder.")
        if holder not in (FieldHolder(holder.name, holder.type), *declared):
            raise origin.error(f"field '{holder.name}' has formats of its own. Set them in the transformation.")
    return pa.schema((holder.name, host_type(holder.type, (38, 18), None)) for holder in fields)
