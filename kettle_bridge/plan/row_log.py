"""A program that writes rows to Python's log and changes nothing."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from kettle_bridge.errors import RowError
from kettle_bridge.values.conversion import to_string
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import KettleType, to_values

LOGGER = logging.getLogger("kettle_bridge.rows")


@dataclass(frozen=True)
class RowLog:
    step: str
    level: int
    message: str
    holders: tuple[FieldHolder, ...]
    shows_names: bool
    hidden: frozenset[str]  # fields whose values stay out of the log
    redact: Callable[[str], str] = field(repr=False)
    most_rows: int | None = None  # for each process, so that the rows need not be brought together

    row_by_row = True
    needs = ()

    def start(self) -> tuple[Callable[[Sequence[pa.Array], int], Sequence[pa.Array]], Callable[[], None]]:
        written = 0

        def process(columns: Sequence[pa.Array], length: int) -> Sequence[pa.Array]:
            nonlocal written
            count = length if self.most_rows is None else min(length, self.most_rows - written)
            if count and LOGGER.isEnabledFor(self.level):
                values = [
                    to_values(column[:count], each.type) for column, each in zip(columns, self.holders, strict=True)
                ]
                for at in range(count):
                    cells = [self._cell(column[at], each) for column, each in zip(values, self.holders, strict=True)]
                    text = self.redact("\n".join(filter(None, [self.message, *cells])))
                    LOGGER.log(self.level, "%s, row %d:\n%s", self.step, written + at + 1, text)
            written += count
            return ()

        return process, lambda: None

    def _cell(self, value: Any, holder: FieldHolder) -> str:
        try:
            text = to_string(value, holder) if isinstance(holder.type, KettleType) else value
        except RowError:
            text = value
        shown = "***" if holder.name in self.hidden else "null" if text is None else str(text)
        return f"{holder.name} = {shown}" if self.shows_names else shown
