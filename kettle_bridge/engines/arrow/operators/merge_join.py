from array import array
from collections.abc import Iterator, Sequence

import numpy as np

from kettle_bridge.engines.arrow.batch import BATCH_ROWS, Batch
from kettle_bridge.engines.arrow.buffer import joined
from kettle_bridge.engines.arrow.keys import ranked, run_starts
from kettle_bridge.engines.arrow.operators.join import LEFT, RIGHT, JoinRunner, Matches
from kettle_bridge.engines.arrow.runner import runs
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import MergeJoin


@runs(MergeJoin)
class MergeJoinRunner(JoinRunner):
    operator: MergeJoin
    waiting_ports = ()
    queued_ports = (LEFT, RIGHT)
    enough = (1, 1)

    def advance(self) -> Iterator[Batch]:
        """Walks as far as the rows at hand decide, a batch or two of each side at a time."""
        while all(self.fill(port, max(BATCH_ROWS, self.enough[port])) for port in (LEFT, RIGHT)):
            left, right = sides = [held.release() for held in self.held]
            if not any(side.length for side in sides):
                return
            more = [port in self.open_ports or self.queues[port].length > 0 for port in (LEFT, RIGHT)]
            matches, used = self._matches(left, right, more)
            yield from self.paired(left, right, matches)
            for held, side, count in zip(self.held, sides, used, strict=True):
                held.add(side.slice(count, side.length))
            # With no progress, a run of equal keys is longer than what was at hand.
            self.enough = (1, 1) if any(used) else (2 * left.length, 2 * right.length)

    def _matches(self, left: Batch, right: Batch, more: Sequence[bool]) -> tuple[Matches, list[int]]:
        """The matches that later rows cannot change, and how many rows of each side they use up."""
        operator = self.operator
        pairs = zip(operator.left_keys, operator.right_keys, strict=True)
        keys = [joined([left[one], right[other]]) for one, other in pairs]
        ranks, _ = ranked(keys, operator.descending, left.length + right.length)
        left_runs, right_runs = operator.runs or (None, None)
        one, other = _Side(left, left_runs, ranks[: left.length]), _Side(right, right_runs, ranks[left.length :])
        in_order = one.is_sorted() and other.is_sorted()
        left_steps, right_steps = _by_sorting(one.ranks, other.ranks) if in_order else _by_walking(one, other)
        walks = zip((one, other), (left_steps, right_steps), more, strict=True)
        end = min((side.steps_before_last_run(steps) for side, steps, goes_on in walks if goes_on), default=None)
        left_steps, right_steps = left_steps[:end], right_steps[:end]
        stretches = (*one.stretches(left_steps, right_steps >= 0), *other.stretches(right_steps, left_steps >= 0))
        used = [int((starts + sizes).max(initial=0)) for starts, sizes in (stretches[:2], stretches[2:])]
        kept = ((left_steps >= 0) | operator.keep_right) & ((right_steps >= 0) | operator.keep_left)
        return Matches(*(numbers[kept] for numbers in stretches)), used


class _Side:
    """A side's rows in pieces that go together. A piece is a whole run, unless the run has several ranks."""

    def __init__(self, rows: Batch, run_columns: Sequence[Column] | None, ranks: np.ndarray) -> None:
        starts_run = np.ones(rows.length, bool)
        if run_columns is not None:
            starts_run = run_starts([rows[column] for column in run_columns], rows.length)
        starts = np.flatnonzero(starts_run | (np.diff(ranks, prepend=-1) != 0))
        self.ranks = ranks[starts]
        self.bounds = np.append(starts, rows.length)
        starts_run = starts_run[starts]
        self.next_run = np.append(np.flatnonzero(starts_run), len(starts))[np.cumsum(starts_run)]
        self.has_whole_runs = bool(starts_run.all())

    def is_sorted(self) -> bool:
        return self.has_whole_runs and bool((self.ranks[1:] >= self.ranks[:-1]).all())

    def steps_before_last_run(self, steps: np.ndarray) -> int:
        """How far the walk goes before it comes to this side's last run, of which more rows may follow."""
        earlier = np.flatnonzero((steps >= 0) & (self.next_run[steps] < len(self.ranks)))
        return int(earlier[-1]) + 1 if len(earlier) else 0

    def stretches(self, pieces: np.ndarray, matched: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first row and the number of rows for each of these pieces; a matched one takes the rest of its run."""
        starts = self.bounds[pieces]
        ends = self.bounds[np.where(matched, np.append(self.next_run, 0)[pieces], pieces + 1)]
        return np.where(pieces < 0, -1, starts), np.where(pieces < 0, 1, ends - starts)


def _by_walking(left: _Side, right: _Side) -> tuple[np.ndarray, np.ndarray]:
    """For each step of the walk, the piece that it takes from each side, or -1."""
    ones, others, after_one, after_other = (
        numbers.data for numbers in (left.ranks, right.ranks, left.next_run, right.next_run)
    )
    steps = array("q")
    one = other = 0
    while one < len(ones) or other < len(others):
        if other == len(others) or (one < len(ones) and ones[one] < others[other]):
            steps.extend((one, -1))
            one += 1
        elif one == len(ones) or others[other] < ones[one]:
            steps.extend((-1, other))
            other += 1
        else:
            steps.extend((one, other))
            one, other = after_one[one], after_other[other]
    both = np.frombuffer(steps, np.int64)
    return both[::2], both[1::2]


def _by_sorting(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same for sorted sides, where the nth run with some rank meets the other side's nth."""
    left_steps, right_steps = (np.full(len(left) + len(right), -1) for _ in range(2))
    for steps, own, other in ((left_steps, left, right), (right_steps, right, left)):
        at, before = np.arange(len(own)), np.searchsorted(other, own)
        nth = at - np.searchsorted(own, own)
        steps[at + np.minimum(before + nth, np.searchsorted(other, own, side="right"))] = at
    used = (left_steps >= 0) | (right_steps >= 0)
    return left_steps[used], right_steps[used]
