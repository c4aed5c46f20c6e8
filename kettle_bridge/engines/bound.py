"""A transformation bound to a host's schemas and to an engine: what every host runs, and ships to its workers."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.documents.secrets import without_secrets
from kettle_bridge.engines.arrow.executor import record_batch
from kettle_bridge.engines.base import EngineRun, StepCounts
from kettle_bridge.engines.host_columns import from_host, kettle_type, to_host
from kettle_bridge.errors import Origin, RowError
from kettle_bridge.plan.partitioning import Partitioning
from kettle_bridge.plan.plan import Plan
from kettle_bridge.values.types import BINARY, STRING


@dataclass(frozen=True)
class BoundTransformation:
    """It can be pickled, and run any number of times."""

    file: str
    plan: Plan | None  # None on PDI
    run: EngineRun
    input_schemas: Mapping[str, pa.Schema]
    output_schemas: Mapping[str, pa.Schema]
    timezone: str
    partitioning: Partitioning
    engine_reason: str
    secrets: tuple[str, ...] = field(repr=False)

    @property
    def engine(self) -> str:
        return "pdi" if self.plan is None else "arrow"

    def stream(
        self, inputs: Mapping[str, Iterable[pa.RecordBatch]], counts: dict[str, StepCounts] | None = None
    ) -> Iterator[tuple[str, pa.RecordBatch]]:
        """From each input step's batches to batches with the name of their output step, all in the host's types."""
        with without_secrets(self.secrets):
            arriving = {name: self._arriving(name, inputs[name]) for name in self.input_schemas}
            batches = self.run.execute(arriving, counts)
            try:
                for name, batch in batches:
                    yield name, self._leaving(name, batch)
            finally:
                batches.close()  # type: ignore[attr-defined]

    def stream_one(
        self, batches: Iterable[pa.RecordBatch], counts: dict[str, StepCounts] | None = None
    ) -> Iterator[pa.RecordBatch]:
        """`stream` for one input and one output."""
        (name,) = self.input_schemas
        return (batch for _, batch in self.stream({name: batches}, counts))

    def _arriving(self, name: str, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        schema = self.input_schemas[name]
        kinds = [kettle_type(column.type) for column in schema]
        for given in batches:
            batch = _in_order_of(schema, given)
            if batch is None or not all(map(_fits, batch.columns, schema.types)):
                raise Origin(self.file, name).error(
                    f"a batch has the columns ({_listed(given.schema)}), not ({_listed(schema)}). Give all one schema."
                )
            columns = []
            for label, column, kind in zip(schema.names, batch.columns, kinds, strict=True):
                with self._naming(name, label):
                    columns.append(from_host(column, kind, self.timezone))
            # An engine may read marks that a host puts in a batch's metadata.
            yield record_batch(columns, schema.names, batch.num_rows).replace_schema_metadata(batch.schema.metadata)

    def _leaving(self, name: str, batch: pa.RecordBatch) -> pa.RecordBatch:
        schema = self.output_schemas[name]
        columns = []
        for column, holder, host in zip(batch.columns, self.run.outputs[name], schema, strict=True):
            with self._naming(name, holder.name):
                columns.append(to_host(column, holder.type, host.type, self.timezone))
        return record_batch(columns, schema.names, batch.num_rows)

    @contextmanager
    def _naming(self, step: str, label: str) -> Iterator[None]:
        try:
            yield
        except RowError as error:
            raise Origin(self.file, step).error(f"field '{label}': {error}") from None


def _in_order_of(schema: pa.Schema, batch: pa.RecordBatch) -> pa.RecordBatch | None:
    """Columns bind by name, as the first batch's did: ignoring case, unless only case tells two apart."""
    if batch.schema.names == schema.names:
        return batch
    for spelled in (str, str.lower):
        wanted, given = list(map(spelled, schema.names)), list(map(spelled, batch.schema.names))
        if len(set(wanted)) == len(wanted) and sorted(wanted) == sorted(given):
            return batch.select([given.index(name) for name in wanted])
    return None


def _fits(column: pa.Array, wanted: pa.DataType) -> bool:
    """A column that passes through leaves in the first batch's type, which must hold all of its values."""
    kind = kettle_type(wanted)
    if column.type == wanted or kettle_type(column.type) != kind or kind in (STRING, BINARY):
        return kettle_type(column.type) == kind
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    try:
        narrowed = column.cast(wanted.value_type if pa.types.is_dictionary(wanted) else wanted).cast(column.type)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return False
    return not pc.any(pc.or_(pc.less(narrowed, column), pc.greater(narrowed, column))).as_py()


def _listed(schema: pa.Schema) -> str:
    return ", ".join(f"{column.name} {column.type}" for column in schema)
