"""Holds rows back until other operators have ended."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO

import pyarrow as pa

from kettle_bridge.engines.arrow.batch import Batch
from kettle_bridge.engines.arrow.runner import Runner, runs
from kettle_bridge.errors import RowError
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import Wait

MOST_BYTES_IN_MEMORY = 2**27


@runs(Wait)
class WaitRunner(Runner[Wait]):
    def __init__(self, operator: Wait, live: frozenset[Column]) -> None:
        super().__init__(operator, live)
        self.columns = list(self.live)
        self.open_ports, self.batches = len(operator.inputs), 0
        self.waiting_ports = (0,) if operator.after else ()
        self.held: IO[bytes] = tempfile.SpooledTemporaryFile(MOST_BYTES_IN_MEMORY)  # noqa: SIM115

    def push(self, port: int, batch: Batch) -> Iterable[Batch]:
        if port == 0:
            # A slice would be pickled with all of its parent's bytes.
            arrays = [pa.concat_arrays([batch[column]]) for column in self.columns]
            try:
                pickle.dump((arrays, batch.length), self.held, pickle.HIGHEST_PROTOCOL)
            except OSError as error:
                raise RowError(f"cannot keep its rows in {tempfile.gettempdir()}: {error.strerror}.") from None
            self.batches += 1
        return ()

    def finish(self, port: int) -> Iterator[Batch]:
        self.open_ports -= 1
        if self.open_ports:
            return
        with self.held:
            self.held.seek(0)
            for _ in range(self.batches):
                arrays, length = pickle.load(self.held)
                yield Batch(dict(zip(self.columns, arrays, strict=True)), length)
