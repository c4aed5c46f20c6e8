"""Programs that get all their rows before they act, as steps do that speak to the job around them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from kettle_bridge.plan.session import Session


class Finale(Protocol):
    def __call__(self, session: Session, batches: list[pa.RecordBatch]) -> Iterable[pa.RecordBatch] | None:
        """The batches have the arguments of all rows. It may give rows at the end."""


@dataclass(frozen=True)
class Collecting:
    finale: Finale
    passes_rows: bool = True
    row_by_row = False
    needs = ()

    def start(self, session: Session) -> "_Run":
        return _Run(self, session)


@dataclass
class _Run:
    program: Collecting
    session: Session
    batches: list[pa.RecordBatch] = field(default_factory=list)

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[tuple[pa.Array, Sequence[pa.Array]]]:
        self.batches.append(batch_of(arguments, length))
        if self.program.passes_rows:
            yield pa.array(np.arange(length)), ()

    def finish(self) -> Iterable[pa.RecordBatch] | None:
        return self.program.finale(self.session, self.batches)


@dataclass(frozen=True)
class GivenRows:
    """A reader of batches that are there already."""

    batches: tuple[pa.RecordBatch, ...] = field(repr=False)
    needs = ()

    def splits(self, session: Session, most: int) -> Sequence[Any]:
        return [None]

    def read(self, session: Session, split: Any) -> Iterator[pa.RecordBatch]:
        return iter(self.batches)


def batch_of(columns: Sequence[pa.Array], length: int) -> pa.RecordBatch:
    """It keeps the number of rows even where there are no columns."""
    names = [str(at) for at in range(len(columns) + 1)]
    return pa.RecordBatch.from_arrays([*columns, pa.nulls(length)], names=names).select(range(len(columns)))
