"""A `Scan` on Spark: the driver lists its splits, and the executors read them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import Lookup, Scan, Values
from kettle_bridge.plan.programs import Reader
from kettle_bridge.plan.session import Session
from kettle_bridge.values.types import INTEGER


@dataclass(frozen=True, eq=False, repr=False)
class Splits(Values):
    """A row with the index of each split."""


@dataclass(frozen=True)
class SplitReader:
    """The program that turns the index of a split into its rows. `splits` is filled in when the stage is built."""

    reader: Reader
    splits: Sequence[Any] = ()
    row_by_row = True

    @property
    def needs(self) -> tuple[str, ...]:
        return self.reader.needs

    def start(self, session: Session) -> "_Reading":
        return _Reading(self, session)


@dataclass
class _Reading:
    program: SplitReader
    session: Session

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[tuple[pa.Array, Sequence[pa.Array]]]:
        for row, index in enumerate(arguments[0].to_pylist()):
            for batch in self.program.reader.read(self.session, self.program.splits[index]):
                yield pa.array(np.full(batch.num_rows, row)), batch.columns

    def finish(self) -> None:
        return None


def read_by_split(scan: Scan) -> Lookup:
    """The same rows, from operators that run in one Python stage with those that follow."""
    index = Column(INTEGER, "split")
    splits, results = Splits(scan.origin, (index,), ()), dict.fromkeys(scan.columns, (index,))
    program = SplitReader(scan.reader)
    return Lookup(scan.origin, splits, program, (index,), results, keeps_rows=False, resources=scan.resources)
