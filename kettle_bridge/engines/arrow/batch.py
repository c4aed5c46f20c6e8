"""Some consecutive rows of an operator."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import pyarrow as pa

from kettle_bridge.plan.expressions import Column
from kettle_bridge.values.types import storage_type

# Operators that make rows give about this many at a time.
BATCH_ROWS = 65_536

# A scalar stands for the same value in every row.
Data: TypeAlias = pa.Array | pa.Scalar


def as_array(data: Data, length: int) -> pa.Array:
    return pa.repeat(data, length) if isinstance(data, pa.Scalar) else data


def unsliced(data: Data) -> Data:
    """Text that starts at its buffers' beginning. On any other, `if_else` of pyarrow 17 gives wrong values."""
    is_text_slice = isinstance(data, (pa.StringArray, pa.BinaryArray)) and (data.offset or _first_offset(data))
    return pa.concat_arrays([data]) if is_text_slice else data


def _first_offset(text: pa.Array) -> int:
    return int.from_bytes(text.buffers()[1][:4], "little") if len(text) else 0


@dataclass(frozen=True)
class Batch:
    columns: Mapping[Column, Data]
    length: int

    def __getitem__(self, column: Column) -> pa.Array:
        return as_array(self.columns[column], self.length)

    @cached_property
    def nbytes(self) -> int:
        arrays = {id(data): data for data in self.columns.values() if isinstance(data, pa.Array)}
        return sum(array.nbytes for array in arrays.values())

    def adding(self, columns: Mapping[Column, Data]) -> "Batch":
        return Batch({**self.columns, **columns}, self.length)

    def only(self, columns: Collection[Column]) -> "Batch":
        """Without the columns that are not named."""
        return Batch({column: data for column, data in self.columns.items() if column in columns}, self.length)

    def filter(self, mask: pa.Array) -> "Batch":
        """The rows where the mask is true."""
        if mask.true_count == self.length:
            return self
        kept = {
            column: data if isinstance(data, pa.Scalar) else data.filter(mask) for column, data in self.columns.items()
        }
        return Batch(kept, mask.true_count)

    def take(self, indices: pa.Array) -> "Batch":
        """The rows at these indices. A null index gives a row of nulls."""
        constant = pa.Scalar if indices.null_count == 0 else ()
        taken = {
            column: data if isinstance(data, constant) else self[column].take(indices)
            for column, data in self.columns.items()
        }
        return Batch(taken, len(indices))

    def slice(self, start: int, length: int) -> "Batch":
        length = min(length, self.length - start)
        sliced = {
            column: data if isinstance(data, pa.Scalar) else data.slice(start, length)
            for column, data in self.columns.items()
        }
        return Batch(sliced, length)


def concatenate(batches: Sequence[Batch], columns: Collection[Column]) -> Batch:
    """One batch of these columns. Text of more than 2 GB in a column does not fit."""
    if len(batches) == 1:
        return batches[0].only(columns)
    joined = {
        column: pa.concat_arrays([batch[column] for batch in batches] or [pa.array([], storage_type(column.type))])
        for column in columns
    }
    return Batch(joined, sum(batch.length for batch in batches))
