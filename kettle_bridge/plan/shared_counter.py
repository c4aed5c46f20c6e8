"""A counter that several steps of a run draw their numbers from."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from kettle_bridge.plan.session import Participant, Session


@dataclass(frozen=True)
class SharedCounter:
    """A program whose one result counts from 1."""

    key: Hashable
    row_by_row: bool = False
    allows_copies: bool = True
    needs: tuple[str, ...] = ()

    def start(self, session: Session) -> "_Count":
        return session.shared(self, _Count)


class _Count(Participant):
    taken = 0

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[tuple[pa.Array, Sequence[pa.Array]]]:
        positions = np.arange(length)
        first, self.taken = self.taken + 1, self.taken + length
        yield pa.array(positions), [pa.array(positions + first)]

    def finish(self) -> None:
        pass
