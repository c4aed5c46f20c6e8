"""Reads a host's tab-separated lines, runs the transformation on them, and writes its rows as lines."""

import gc
import logging
import os
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from traceback import walk_stack
from typing import IO

import pyarrow as pa

from kettle_bridge.documents.secrets import without_secrets
from kettle_bridge.engines.arrow.batch import unsliced
from kettle_bridge.engines.bound import BoundTransformation
from kettle_bridge.errors import KettleBridgeError, Origin, RowError, UnsupportedError, quoted
from kettle_bridge.errors.masking import shown
from kettle_bridge.plan.partitioning import Scope
from kettle_bridge.udfs.filters import cells, lines
from kettle_bridge.udfs.filters.formats import Format

_SHOWN = 80
_CHUNKS_AHEAD = 2


def refuse_writing(origin: Origin) -> UnsupportedError:
    return origin.unsupported(
        "it writes, and Pig and Hive may run a task twice. End the transformation before this step with "
        "--output-step, and store the rows in your script.",
        "a step that writes, in a filter",
    )


@dataclass(frozen=True)
class Filter:
    """Feeds the engine directly, since no Arrow decimal type could hold Pig's unlimited decimals."""

    prepared: BoundTransformation
    format: Format
    # The rows of the input steps after the first, which every process gets whole.
    tables: Mapping[str, pa.Table] = field(default_factory=dict)

    def __post_init__(self) -> None:
        plan = self.prepared.plan
        for write in (each for each in (plan.writes if plan else ()) if each.resources):
            raise refuse_writing(write.origin)

    @property
    def sent(self) -> pa.Schema:
        return next(iter(self.prepared.input_schemas.values()))

    @property
    def returned(self) -> pa.Schema:
        return next(iter(self.prepared.output_schemas.values()))

    def serve(self, grouped: bool) -> None:
        """Filter standard input to standard output."""
        self.format.check_surroundings()
        if not grouped:
            self.check_row_by_row(
                "Take the script that --script prints, or group the rows yourself and pass --grouped."
            )
        # From here on, what a step, a library or a child process prints cannot be taken for a row.
        with open(os.dup(1), "wb") as rows:
            os.dup2(2, 1)
            self.run(sys.stdin.buffer, rows)

    def run(self, source: IO[bytes], sink: IO[bytes]) -> None:
        prepared = self.prepared
        arriving = self._read(source)
        inputs = {next(iter(prepared.input_schemas)): arriving}
        inputs |= {step: prepared._arriving(step, table.to_batches()) for step, table in self.tables.items()}
        with without_secrets(prepared.secrets), closing(prepared.run.execute(inputs)) as results:  # type: ignore[type-var]
            for step, batch in results:
                if batch.num_rows:
                    sink.write(self._lines(step, batch))
            # Hive fails a script that leaves input unread, as a step that ends early may.
            deque(arriving, maxlen=0)

    def check_row_by_row(self, advice: str) -> None:
        partitioning = self.prepared.partitioning
        if partitioning.scope is Scope.ROW:
            return
        rows = f"rows with the same {quoted(partitioning.keys)}" if partitioning.scope is Scope.KEYED else "all rows"
        declare = "".join(
            f" If step '{step}' looks at one row at a time, say so: --partitioning '{step}=row'."
            for step in partitioning.unknown_steps
        )
        raise KettleBridgeError(
            f"{self.prepared.file}: {rows} must reach one process: {'; '.join(partitioning.reasons).rstrip('.')}. "
            f"{advice}{declare}"
        )

    def _read(self, source: IO[bytes]) -> Iterator[pa.RecordBatch]:
        """A second thread takes the next chunk apart while the engine works on this one."""
        lines_read = 0

        def parse(chunk: bytes) -> pa.RecordBatch:
            nonlocal lines_read
            batch = self._batch(chunk, lines_read + 1)
            lines_read += batch.num_rows
            return batch

        with ThreadPoolExecutor(1) as parser:
            parsed: deque[Future[pa.RecordBatch]] = deque()
            for chunk in self.format.chunks(source, self.sent):
                parsed.append(parser.submit(parse, chunk))
                if len(parsed) > _CHUNKS_AHEAD:
                    yield parsed.popleft().result()
            yield from map(Future.result, parsed)

    def _batch(self, chunk: bytes, first_line: int) -> pa.RecordBatch:
        origin, schema = Origin(self.prepared.file, next(iter(self.prepared.input_schemas))), self.sent
        try:
            columns = lines.split(chunk, len(schema))
        except lines.LineError as error:
            raise origin.error(f"line {first_line + error.index:,} {_wrong_field_count(error, schema)}") from None
        for at, (host, column) in enumerate(zip(schema, columns, strict=True)):
            try:
                columns[at] = cells.read(self.format.decode(column, host.type), host.type, self.prepared.timezone)
            except cells.CellError as error:
                where = f"line {first_line + error.index:,}, field '{host.name}'"
                raise origin.error(f"{where}: the value {_shown(column, error.index)} {error}") from None
        return pa.RecordBatch.from_arrays(columns, names=schema.names)

    def _lines(self, step: str, batch: pa.RecordBatch) -> memoryview:
        origin, columns = Origin(self.prepared.file, step), []
        for host, column in zip(self.returned, map(unsliced, batch.columns), strict=True):
            try:
                columns.append(self.format.encode(cells.write(column, host.type, self.prepared.timezone), host.type))
            except cells.CellError as error:
                raise origin.error(f"field '{host.name}': the value {_shown(column, error.index)} {error}") from None
            except RowError as error:
                raise origin.error(f"field '{host.name}': {error}") from None
        return lines.join(columns, self.format.null).data


def set_up_process() -> None:
    """Sets up logging, imports and threads, only in a process that is ours.

    Call it before planning, which skips unread logs.
    """
    logging.basicConfig(format="%(message)s")
    logging.getLogger("kettle_bridge").setLevel(logging.INFO)
    sys.meta_path.insert(0, _NoPandas())
    pa.set_cpu_count(max(1, pa.cpu_count() - 1))  # one core takes the lines apart
    gc.freeze()  # or the collector would search all that was imported, again at the end


class _NoPandas:
    """pyarrow imports pandas, if it can, when it makes an array. That would take longer than all else in starting."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name != "pandas":
            return
        packages = (frame.f_globals.get("__name__", "").partition(".")[0] for frame, _ in walk_stack(sys._getframe(1)))
        importer = next(package for package in packages if "importlib" not in package)
        if importer in ("pyarrow", "kettle_bridge"):  # A plugin's step may really need it.
            raise ModuleNotFoundError(name)


def _wrong_field_count(error: lines.LineError, schema: pa.Schema) -> str:
    advice = "Send one column for each. If a value holds a tab or a line break, pass --lossless."
    if len(error.fields) == 1 and b"\x01" in error.fields[0]:
        advice = "Its fields seem to be separated by 0x01. Take the script that --script prints."
    return f"should have {len(schema)} fields ({quoted(schema.names)}), but has {len(error.fields)}. {advice}"


def _shown(column: pa.Array, index: int) -> str:
    value = column[index : index + 1]
    if pa.types.is_timestamp(column.type):
        return f"{value.to_numpy(zero_copy_only=False)[0]}Z"
    text = value[0].as_py()
    text = text.decode(errors="backslashreplace") if isinstance(text, bytes) else text
    return shown(text, _SHOWN)
