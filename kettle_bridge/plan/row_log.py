"""A program that writes rows to Python's log and changes nothing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from kettle_bridge.errors import RowError
from kettle_bridge.errors.masking import masking_logger
from kettle_bridge.plan.session import Session
from kettle_bridge.values.conversion import to_string
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import KettleType, to_values

LOGGER = masking_logger("kettle_bridge.rows")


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

    def start(self, session: Session) -> "_Run":
        return _Run(self)

    def text_of(self, row: Sequence[Any]) -> str:
        return self.redact("\n".join(filter(None, [self.message, *map(self._cell, row, self.holders)])))

    def _cell(self, value: Any, holder: FieldHolder) -> str:
        try:
            text = to_string(value, holder) if isinstance(holder.type, KettleType) else value
        except RowError:
            text = value
        shown = "***" if holder.name in self.hidden else "null" if text is None else str(text)
        return f"{holder.name} = {shown}" if self.shows_names else shown


@dataclass
class _Run:
    log: RowLog
    written: int = 0

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[tuple[pa.Array, Sequence[pa.Array]]]:
        log = self.log
        count = length if log.most_rows is None else min(length, log.most_rows - self.written)
        if LOGGER.isEnabledFor(log.level):
            columns = [to_values(array[:count], each.type) for array, each in zip(arguments, log.holders, strict=True)]
            for at in range(count):
                text = log.text_of([column[at] for column in columns])
                LOGGER.log(log.level, "%s, row %d:\n%s", log.step, self.written + at + 1, text)
        self.written += count
        yield pa.array(np.arange(length)), ()

    def finish(self) -> None:
        """Nothing is held back."""
