"""A host's table in memory, as a `ReplacementTable` and its `Reader`. It travels to workers inside the plan."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa

from kettle_bridge.engines.host_columns import from_host, kettle_type, row_meta
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.plan.session import Session
from kettle_bridge.values.fields import RowMeta


@dataclass(frozen=True, eq=False)
class HostTable:
    table: pa.Table = field(repr=False)
    timezone: str = "UTC"
    needs = ()

    def fields(self, environment: Environment) -> RowMeta:
        return row_meta(self.table.schema, environment)

    def reader(self, environment: Environment) -> "HostTable":
        return replace(self, timezone=environment.timezone)

    def splits(self, session: Session, most: int) -> Sequence[None]:
        return [None]

    def read(self, session: Session, split: None) -> Iterator[pa.RecordBatch]:
        for batch in self.table.to_batches():
            columns = [from_host(column, kettle_type(column.type), self.timezone) for column in batch.columns]
            yield pa.RecordBatch.from_arrays(columns, names=batch.schema.names)
