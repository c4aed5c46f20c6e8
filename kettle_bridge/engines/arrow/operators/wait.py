"""Holds rows back until other operators have ended."""

from collections.abc import Iterable

from kettle_bridge.engines.arrow.batch import Batch
from kettle_bridge.engines.arrow.batch_queue import BatchQueue
from kettle_bridge.engines.arrow.memory import Memory
from kettle_bridge.engines.arrow.runner import Runner, runs
from kettle_bridge.plan.operators import Wait
from kettle_bridge.plan.session import Session


@runs(Wait)
class WaitRunner(Runner[Wait]):
    def open(self, session: Session) -> None:
        self.held = BatchQueue(self.live, Memory.of(session))
        self.open_ports = len(self.operator.inputs)
        self.waiting_ports = (0,) if self.operator.after else ()

    def push(self, port: int, batch: Batch) -> Iterable[Batch]:
        if port == 0:
            self.held.add(batch)
        return ()

    def finish(self, port: int) -> Iterable[Batch]:
        self.open_ports -= 1
        return () if self.open_ports else self.held.drain()
