"""What the two engines have in common.

Each has `prepare(request, inputs, by_position) -> EngineRun`, where `inputs` gives the host's columns for each input
step. Batches in both directions match their RowMeta by position, in the storage types of `values.types`.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol

import pyarrow as pa

from kettle_bridge.values.fields import RowMeta


@dataclass
class StepCounts:
    read: int = 0
    written: int = 0
    rejected: int = 0


class EngineRun(Protocol):
    """A transformation that is ready for rows. It can be pickled, and executed any number of times."""

    @property
    def outputs(self) -> Mapping[str, RowMeta]:
        """The fields of each output step."""

    def execute(
        self, inputs: Mapping[str, Iterable[pa.RecordBatch]], counts: dict[str, StepCounts] | None = None
    ) -> Iterator[tuple[str, pa.RecordBatch]]:
        """Give batches with the name of their output step, and fill `counts` by the end."""
