from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kettle_bridge.engines.arrow.batch import BATCH_ROWS, Batch
from kettle_bridge.engines.arrow.batch_queue import BatchQueue
from kettle_bridge.engines.arrow.buffer import Buffer, joined, rebatch, rows_of
from kettle_bridge.engines.arrow.groups import Groups
from kettle_bridge.engines.arrow.memory import Memory
from kettle_bridge.engines.arrow.runner import Runner, runs
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import Join
from kettle_bridge.plan.session import Session

LEFT, RIGHT = 0, 1


class Matches(NamedTuple):
    """Stretches of left rows, each with its stretch of right rows. A stretch that starts at -1 is one row of nulls."""

    left_starts: np.ndarray
    left_sizes: np.ndarray
    right_starts: np.ndarray
    right_sizes: np.ndarray


@runs(Join)
class JoinRunner(Runner[Join]):
    waiting_ports: tuple[int, ...] = (LEFT,)
    # The right side stays in memory, as in Kettle's Stream Lookup.
    queued_ports: tuple[int, ...] = (LEFT,)

    def __init__(self, operator: Join, live: frozenset[Column]) -> None:
        super().__init__(operator, live)
        self.held = [Buffer(columns) for columns in operator.reads(live)]
        self.open_ports = {LEFT, RIGHT}
        self.right: Batch | None = None

    def open(self, session: Session) -> None:
        self.queues = [BatchQueue(held.pieces, Memory.of(session)) for held in self.held]

    def push(self, port: int, batch: Batch) -> Iterator[Batch]:
        (self.queues if port in self.queued_ports else self.held)[port].add(batch)
        return self.advance()

    def finish(self, port: int) -> Iterator[Batch]:
        self.open_ports.remove(port)
        return self.advance()

    def advance(self) -> Iterator[Batch]:
        if RIGHT in self.open_ports:
            return
        right = self.right = self.right or self.held[RIGHT].release()
        # Each probe hashes the right keys again, so a long right side waits for as many left rows.
        enough = right.length if right.length > BATCH_ROWS else 1
        while self.fill(LEFT, enough) and self.held[LEFT].length:
            yield from self._probe(self.held[LEFT].release(), right)

    def fill(self, port: int, enough: int) -> bool:
        """Move queued rows into the buffer. Says whether it has enough now, or all that will ever come."""
        while self.held[port].length < enough and self.queues[port].length:
            self.held[port].add(self.queues[port].take())
        return self.held[port].length >= enough or port not in self.open_ports

    def _probe(self, left: Batch, right: Batch) -> Iterator[Batch]:
        operator = self.operator
        pairs = zip(operator.right_keys, operator.left_keys, strict=True)
        both = Groups.by([joined([right[one], left[other]]) for one, other in pairs], right.length + left.length, False)
        known = Groups(both.of_row[: right.length], both.count, adjacent=not right.length or both.adjacent)
        wanted = both.of_row[right.length :]
        starts, sizes = known.starts[wanted], known.sizes[wanted]
        if operator.keep_left:
            starts, sizes = np.where(sizes > 0, starts, -1), sizes.clip(min=1)
        matches = Matches(np.arange(left.length), np.ones(left.length, np.int64), starts, sizes)
        return self.paired(left, right, matches, np.append(known.order, -1))

    def paired(self, left: Batch, right: Batch, matches: Matches, order: np.ndarray | None = None) -> Iterator[Batch]:
        """Every pair of rows in each match. The right stretches lie in `order`, if there is one."""
        sources = {column: source for column, source in self.operator.right_columns.items() if column in self.live}
        left = left.only(self.live)
        right = Batch({column: right[source] for column, source in sources.items()}, right.length)
        sizes = matches.left_sizes * matches.right_sizes
        ends = np.cumsum(sizes)
        total = int(sizes.sum())
        one_each = total == len(sizes) and sizes.all()
        for start in range(0, total, BATCH_ROWS):
            made = np.arange(start, min(start + BATCH_ROWS, total))
            if one_each:
                left_rows, right_rows = matches.left_starts[made], matches.right_starts[made]
            else:
                match = np.searchsorted(ends, made, side="right")
                down, across = np.divmod(made - ends[match] + sizes[match], matches.right_sizes[match])
                left_rows, right_rows = matches.left_starts[match] + down, matches.right_starts[match] + across
            other = rows_of(right, right_rows if order is None else order[right_rows], repeating=True)
            yield from rebatch(rows_of(left, left_rows, repeating=True).adding(other.columns))
