"""Passes batches through the program of a script, a lookup or a write."""

from collections.abc import Iterator

import pyarrow as pa

from kettle_bridge.engines.arrow.batch import Batch
from kettle_bridge.engines.arrow.runner import Runner, runs
from kettle_bridge.plan.operators import External
from kettle_bridge.plan.session import Session
from kettle_bridge.values.types import storage_type


@runs(External)
class ExternalRunner(Runner[External]):
    def open(self, session: Session) -> None:
        self.run = self.operator.program.start(session)

    def push(self, port: int, batch: Batch) -> Iterator[Batch]:
        operator, kept = self.operator, batch.only(self.live)
        for parents, results in self.run.process([batch[column] for column in operator.arguments], batch.length):
            if len(parents):
                rows = kept.slice(parents[0].as_py(), len(parents)) if operator.keeps_rows else kept.take(parents)
                yield rows.adding(dict(zip(operator.results, results, strict=True)))

    def finish(self, port: int) -> Iterator[Batch]:
        for results in self.run.finish() or ():
            nulls = {column: pa.nulls(results.num_rows, storage_type(column.type)) for column in self.live}
            yield Batch(nulls | dict(zip(self.operator.results, results.columns, strict=True)), results.num_rows)
