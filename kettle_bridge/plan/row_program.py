"""Programs that act once for each row, and whose failures can go down an error hop."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from kettle_bridge.errors import RowError
from kettle_bridge.plan.expressions import Column, Expression
from kettle_bridge.plan.operators import External, Write
from kettle_bridge.plan.resources import Resource
from kettle_bridge.plan.session import Session
from kettle_bridge.plan.stream import Problem, Stream
from kettle_bridge.values.types import STRING, DataType, to_column, to_values


class RowAction(Protocol):
    """It can be pickled."""

    def start(self, session: Session) -> Callable[..., Sequence[Any]]:
        """A function from a row's arguments to its results. It raises `RowError` for a row that fails."""


@dataclass(frozen=True)
class RowProgram:
    action: RowAction
    arguments: tuple[DataType, ...]
    results: tuple[DataType, ...]
    catches: bool  # the last result is then the failure's message
    rows_at_once: int
    row_by_row: bool
    needs: tuple[str, ...]
    allows_copies: bool = True

    def start(self, session: Session) -> "_Run":
        return _Run(self, self.action.start(session))


@dataclass
class _Run:
    program: RowProgram
    act: Callable[..., Sequence[Any]]

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[tuple[pa.Array, Sequence[pa.Array]]]:
        program = self.program
        columns = [to_values(array, kind) for array, kind in zip(arguments, program.arguments, strict=True)]
        for start in range(0, length, program.rows_at_once):
            positions = np.arange(start, min(length, start + program.rows_at_once))
            rows = [self._results([column[at] for column in columns]) for at in positions]
            yield (
                pa.array(positions),
                [to_column(*each) for each in zip(zip(*rows, strict=True), program.results, strict=True)],
            )

    def finish(self) -> None:
        pass

    def _results(self, values: list[Any]) -> Sequence[Any]:
        if not self.program.catches:
            return self.act(*values)
        try:
            return (*self.act(*values), None)
        except RowError as error:
            return (*[None] * (len(self.program.results) - 1), str(error))


def for_each_row(
    rows: Stream,
    kind: type[External],
    action: RowAction,
    arguments: Sequence[Expression],
    results: Sequence[DataType],
    resources: Sequence[Resource],
    needs: tuple[str, ...] = (),
    blame: str | None = None,
) -> tuple[Stream, list[Column]]:
    """A `Write` hands each row on before it acts on the next, so that a later step's failure stops it as in Kettle."""
    catches, writes = rows.problems is not None, kind is Write
    kinds = (*results, *[STRING] * catches)
    types = tuple(argument.type for argument in arguments)
    program = RowProgram(action, types, kinds, catches, 1 if writes else 1024, not writes, needs)
    rows, columns = rows.external(kind, program, arguments, kinds, resources=tuple(resources))
    if catches:
        rows = replace(rows, problems=(*(rows.problems or ()), Problem(columns.pop(), blame)))
    return rows, columns
