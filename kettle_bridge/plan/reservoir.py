"""Decides which rows enter a sample of fixed size, and in which place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from kettle_bridge.jdk.random import Random
from kettle_bridge.plan.session import Session

_WARM_UP = 100


@dataclass(frozen=True)
class Reservoir:
    """Only rows that enter go on, with their place. A later one in the same place replaces an earlier one."""

    size: int
    seed: int
    row_by_row: bool = False
    needs: tuple[str, ...] = ()

    def start(self, session: Session) -> "_Run":
        return _Run(self)


class _Run:
    def __init__(self, reservoir: Reservoir) -> None:
        self.size, self.random, self.seen = reservoir.size, Random(reservoir.seed), 0
        for _ in range(_WARM_UP):
            self.random.next_double()

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[tuple[pa.Array, Sequence[pa.Array]]]:
        places = {}
        for at, number in enumerate(range(self.seen, self.seen + length)):
            if number < self.size:
                places[at] = number
            elif self.random.next_double() < self.size / number:
                places[at] = int(self.size * self.random.next_double())
        self.seen += length
        yield pa.array(list(places), pa.int64()), [pa.array(list(places.values()), pa.int64())]

    def finish(self) -> None:
        pass
