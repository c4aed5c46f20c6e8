"""A transformation that is ready for rows on PDI, and the loop that moves them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from kettle_bridge.engines.arrow.executor import record_batch
from kettle_bridge.engines.base import StepCounts
from kettle_bridge.engines.pdi import batches
from kettle_bridge.engines.pdi.batch_file import BatchFile
from kettle_bridge.engines.pdi.configuration import Configuration, encode_variables
from kettle_bridge.engines.pdi.jvm import JavaError
from kettle_bridge.engines.pdi.messages import condense
from kettle_bridge.engines.pdi.metadata import encode_fields, pack_foreign, type_name, unpack_foreign
from kettle_bridge.engines.pdi.referenced_files import ReferencedFiles
from kettle_bridge.engines.pdi.runtime import Runtime
from kettle_bridge.errors import KettleBridgeError, Origin
from kettle_bridge.values.fields import RowMeta
from kettle_bridge.values.types import Foreign

# The schema metadata of an empty batch that means: give every row that you can before you ask for the next batch.
FLUSH = {b"kettle_bridge": b"flush"}


@dataclass(frozen=True)
class InputStep:
    """An input step: its fields, and for each the place and type of the host's column."""

    fields: RowMeta
    columns: tuple[int, ...]
    arriving: RowMeta

    def attach(self, run: Any, step: str) -> None:
        host_columns = set(self.arriving)
        run.addInput(step, encode_fields(self.fields, host_columns), encode_fields(self.arriving, host_columns))

    def encode(self, stream: Iterable[pa.RecordBatch]) -> Iterator[bytes | None]:
        """None stands for a batch that asks the steps for all the rows that they can give."""
        names = [type_name(holder) for holder in self.arriving]
        for batch in stream:
            if not batch.num_rows and batch.schema.metadata == FLUSH:
                yield None
            for piece in batches.split(batch):
                columns = [
                    pack_foreign(piece.column(at)) if isinstance(holder.type, Foreign) else piece.column(at)
                    for at, holder in zip(self.columns, self.arriving, strict=True)
                ]
                yield batches.encode(columns, names, piece.num_rows)


@dataclass(frozen=True)
class OutputStep:
    """An output step: the fields that PDI writes, and the `fields` that the host gets from these `columns` of them."""

    written: RowMeta
    fields: RowMeta
    columns: tuple[int, ...]

    def decode(self, batch: bytes) -> pa.RecordBatch:
        written, rows = batches.decode(batch)
        columns = [
            unpack_foreign(written[at], holder.type) if isinstance(holder.type, Foreign) else written[at]
            for at, holder in zip(self.columns, self.fields, strict=True)
        ]
        return record_batch(columns, self.fields.names, rows)


@dataclass(frozen=True)
class Subgraph:
    """A cut-down transformation with all that PDI needs to load it."""

    xml: bytes = field(repr=False)
    variables: list[tuple[str, str]] = field(repr=False)
    referenced_files: ReferencedFiles = field(repr=False)

    @contextmanager
    def loaded(self, runtime: Runtime) -> Iterator[Any]:
        """A `kettlebridge.Run`, which is ended with the block."""
        with self.referenced_files.in_place(self.xml) as (path, xml), runtime.jvm.calling():
            run = runtime.bridge.transformation(xml, str(path), encode_variables(self.variables))
            try:
                yield run
            finally:
                runtime.finish(run)


@dataclass(frozen=True)
class PdiRun:
    file: str
    configuration: Configuration
    subgraph: Subgraph
    running: tuple[str, ...]
    pure_steps: tuple[str, ...]  # the steps known to do nothing but feed others
    input_steps: Mapping[str, InputStep]
    output_steps: Mapping[str, OutputStep]
    # The input step and column of each output column that no step touches, by output step and place.
    passed_through: Mapping[tuple[str, int], tuple[str, int]]

    @property
    def outputs(self) -> Mapping[str, RowMeta]:
        return {name: output_step.fields for name, output_step in self.output_steps.items()}

    def execute(
        self, inputs: Mapping[str, Iterable[pa.RecordBatch]], counts: dict[str, StepCounts] | None = None
    ) -> Iterator[tuple[str, pa.RecordBatch]]:
        try:
            with self.configuration.runtime() as runtime, self.subgraph.loaded(runtime) as run:
                for name, input_step in self.input_steps.items():
                    input_step.attach(run, name)
                for name, output_step in self.output_steps.items():
                    run.addOutput(name, encode_fields(output_step.written))
                run.addPureSteps(batches.encode_text([[name] for name in self.pure_steps]))
                with closing(BatchFile(runtime.jvm.scratch)) as batch_file:
                    run.start(batch_file.path)
                    batch_file.hide()
                    yield from self._exchange(run, batch_file, inputs)
                if counts is not None:
                    counts.update(self._counts(run))
        except JavaError as error:
            raise KettleBridgeError(f"{self.file}: PDI failed: {condense(str(error))}") from None

    def _exchange(
        self, run: Any, batch_file: BatchFile, inputs: Mapping[str, Iterable[pa.RecordBatch]]
    ) -> Iterator[tuple[str, pa.RecordBatch]]:
        """PDI's steps work on while this thread serves whichever end is ready, so neither end can block the other."""
        feeds = [input_step.encode(inputs[name]) for name, input_step in self.input_steps.items()]
        output_steps = list(self.output_steps.items())
        poll, put = run.poll, run.put
        while True:
            match poll().split():
                case ["rows", index, size]:
                    name, output_step = output_steps[int(index)]
                    yield name, output_step.decode(batch_file.read(int(size)))
                case ["wants", index]:
                    batch = next(feeds[int(index)], b"")
                    if batch is None:
                        run.flush(int(index))
                    else:
                        put(int(index), batch_file.write(batch))
                case ["failed"]:
                    raise self._failure(run)
                case ["done"]:
                    return

    def _failure(self, run: Any) -> KettleBridgeError:
        ((step, words),) = batches.decode_rows(run.failure())
        message = condense(words or "") or "it stopped the transformation before all rows were through."
        if "OutOfMemoryError" in message:
            message += "\nGive PDI more memory with java_options, such as -Xmx8g."
        return Origin(self.file, step).error(message) if step else KettleBridgeError(f"{self.file}: {message}")

    def _counts(self, run: Any) -> dict[str, StepCounts]:
        totals = {name: StepCounts() for name in self.running}
        for name, read, written, rejected in batches.decode_rows(run.counts()):
            if name in totals:
                totals[name].read += read
                totals[name].written += written
                totals[name].rejected += rejected
        return totals
