"""Cuts a plan into segments, where rows go one at a time, and those into blocks that have one way in and one out."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from kettle_bridge.plan.expressions import Column, is_deterministic
from kettle_bridge.plan.operators import Compute, External, Grouped, Operator
from kettle_bridge.plan.programs import Program
from kettle_bridge.plan.stream import row_parent

# The columns that must come out of each operator.
Live = Mapping[Operator, frozenset[Column]]


@dataclass(eq=False)
class Segment:
    head: Operator  # a source, or an operator that spans rows or streams
    operators: list[Operator] = field(default_factory=list)  # all that hangs on it row by row, inputs first


@dataclass(frozen=True)
class Block:
    """Operators that get all their rows from `entry`. Only the rows of `exit` go on; other branches can just fail."""

    entry: Operator
    operators: tuple[Operator, ...]
    exit: Operator


def segments_of(operators: Iterable[Operator], heads: Collection[Operator]) -> dict[Operator, Segment]:
    """The segment of each operator. Each of `heads` starts one, even if it goes row by row."""
    segments: dict[Operator, Segment] = {}
    for operator in operators:
        parent = None if operator in heads else row_parent(operator)
        segments[operator] = segments[parent] if parent else Segment(operator)
        if parent:
            segments[operator].operators.append(operator)
    return segments


def blocks_of(segment: Segment, exit: Operator) -> list[Block]:
    """The shortest blocks that, one after another, run the whole segment and give the rows of `exit`."""
    path = [exit]
    while path[-1] is not segment.head and (parent := row_parent(path[-1])):
        path.append(parent)
    place = {operator: at for at, operator in enumerate(reversed(path))}
    path.reverse()
    # The last operator of the path that each one is, or comes after.
    level: dict[Operator, int] = {segment.head: 0}
    bridged: set[int] = set()
    for operator in segment.operators:
        levels = [level[feeder] for feeder in operator.inputs]
        level[operator] = place.get(operator, max(levels))
        if operator not in place:
            bridged.update(range(min(levels) + 1, max(levels) + 1))
    for operator in segment.operators:
        if operator in place:
            bridged.update(range(min(level[feeder] for feeder in operator.inputs) + 1, place[operator]))
    by_level: dict[int, list[Operator]] = defaultdict(list)
    for operator in segment.operators:
        by_level[level[operator] - (operator in place)].append(operator)
    position = {operator: at for at, operator in enumerate(segment.operators)}
    cuts = [at for at in range(len(path)) if at not in bridged]
    blocks = []
    for start, end in zip(cuts, [*cuts[1:], len(path)], strict=True):
        inside = sorted((each for at in range(start, end) for each in by_level[at]), key=position.__getitem__)
        if inside:
            blocks.append(Block(path[start], tuple(inside), path[min(end, len(path) - 1)]))
    return blocks


def live_columns(
    operators: Sequence[Operator],
    wanted: Mapping[Operator, Iterable[Column]],
    extra_reads: Mapping[Operator, Sequence[Column]],
) -> dict[Operator, frozenset[Column]]:
    """The columns that must come out of these operators and of their inputs. Positions are not columns here."""
    live: dict[Operator, frozenset[Column]] = defaultdict(frozenset)
    live.update({operator: frozenset(columns) for operator, columns in wanted.items()})
    for operator in reversed(operators):
        fork = getattr(operator, "fork", None)
        for feeder, columns in zip(operator.inputs, operator.reads(live[operator]), strict=True):
            live[feeder] |= columns.union(extra_reads.get(operator, ())) - {fork and fork.position}
    return live


def reattach(
    operators: Iterable[Operator],
    counterpart: dict[Operator, Operator],
    programs: Mapping[Operator, Program] | None = None,
) -> list[Operator]:
    """Copy the operators onto the counterparts of their inputs, some with other programs. They join `counterpart`."""
    copies = []
    for operator in operators:
        changes: dict[str, Any] = {"program": programs[operator]} if programs and operator in programs else {}
        for name in (each.name for each in fields(operator)):
            value = getattr(operator, name)
            if isinstance(value, Operator):
                changes[name] = counterpart[value]
            elif isinstance(value, tuple) and value and isinstance(value[0], Operator):
                changes[name] = tuple(counterpart[each] for each in value)
        counterpart[operator] = replace(operator, **changes)
        copies.append(counterpart[operator])
    return copies


def is_idle(block: Block, live: Live) -> bool:
    """Whether it only computes columns that nothing needs."""
    return all(isinstance(each, Compute) and not each.evaluated(live[each]) for each in block.operators)


def must_run(operator: Operator) -> bool:
    """Whether it can fail or have an effect, so that it matters even if nothing reads its rows."""
    if isinstance(operator, (Compute, Grouped)):
        return bool(operator.evaluated(frozenset()))
    return isinstance(operator, External)


def is_repeatable(operator: Operator) -> bool:
    """Whether running it twice does no harm."""
    if isinstance(operator, Compute):
        return is_deterministic(operator.expression)
    return not isinstance(operator, External)
