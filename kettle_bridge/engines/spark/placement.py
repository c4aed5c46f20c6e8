"""Decides where each operator of a plan runs on Spark. It builds no DataFrame, and starts no job."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from kettle_bridge.engines.spark import costs
from kettle_bridge.engines.spark.compiler import Compiler, mentions_secret
from kettle_bridge.engines.spark.effects import downstream_of
from kettle_bridge.engines.spark.host_plan import HostPlan
from kettle_bridge.engines.spark.methods import method_for, refuse_on_stream, sort_orders
from kettle_bridge.engines.spark.physical_plan import Method, Output, PhysicalPlan, Relation, Sink, Stage
from kettle_bridge.engines.spark.schemas import Layout
from kettle_bridge.engines.spark.segments import (
    Block,
    Live,
    Segment,
    blocks_of,
    is_idle,
    is_repeatable,
    live_columns,
    must_run,
    segments_of,
)
from kettle_bridge.errors import Origin
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import Join, Operator, Source, Union, Wait, Write
from kettle_bridge.plan.plan import upstream_of
from kettle_bridge.values.types import Foreign

_MADE_ONCE = "gives rows that cannot be made twice to several readers"


@dataclass(frozen=True)
class Options:
    compile: bool | None  # None: by cost
    counting: bool
    expected_rows: int
    streaming_inputs: Collection[str]
    secrets: tuple[str, ...]


def place(plan: HostPlan, layout: Layout, options: Options) -> PhysicalPlan:
    return _Placement(plan, layout, options).physical_plan()


class _Placement:
    def __init__(self, plan: HostPlan, layout: Layout, options: Options) -> None:
        self.plan, self.layout, self.options = plan, layout, options
        self.on_driver, self.stateful = plan.on_driver, plan.stateful
        # Nothing may be left to fail, or to read a table, once a write has begun.
        effects = [each for each in plan.operators if isinstance(each, (Write, Sink, Wait))]
        if effects and self._has_stream:
            refuse_on_stream(effects[0].origin, "writes or waits, and must do so exactly once")
        self.counting = options.counting or bool(effects)
        ends = [operator for operator, _ in plan.outputs.values()]
        needed = set(upstream_of([*ends, *filter(must_run, plan.operators)]))
        self.operators = [each for each in plan.operators if each in needed or self.counting]
        self.segments = segments_of(self.operators, self.on_driver)
        self.sort_orders = sort_orders(self.operators)
        self.stages: list[Stage] = []
        self.relations: dict[Operator, Relation] = {}
        # What outputs must compute even if they read none of its rows, by the segment that it comes from.
        self.watched: list[tuple[Segment | None, Relation]] = []
        self.undeclared: list[str] = []
        self.not_compiling = "compiling is off" if options.compile is False else ""
        if mentions_secret(self.operators, options.secrets):
            self.not_compiling = "a password must not show in Spark's plan"
        if self.counting:
            self.not_compiling = "rows are being counted" if options.counting else "it runs once, beside a write"

        # Each segment's exits are the operators that outputs and other segments read.
        self.readers: Counter[Operator] = Counter(ends)
        wanted: dict[Operator, set[Column]] = {end: set() for end in ends}
        for end, columns in plan.outputs.values():
            wanted[end].update(columns)
        self.live = live_columns(self.operators, wanted, self.stateful)
        for head in (operator for operator in self.operators if self.segments[operator].head is operator):
            for feeder, read in zip(head.inputs, head.reads(self.live[head]), strict=True):
                if not self.on_driver >= {head, feeder}:
                    self.readers[feeder] += 1
                    wanted.setdefault(feeder, set()).update(self.live[feeder].intersection(read))
        self.wanted = {operator: frozenset(columns) for operator, columns in wanted.items()}
        self.feeding = {
            name: {self.segments[each] for each in upstream_of([end])}
            for name, end in zip(plan.outputs, ends, strict=True)
        }
        self.spans_rows = bool(self.stateful) or any(segment.head.inputs for segment in self.segments.values())

    def physical_plan(self) -> PhysicalPlan:
        later = downstream_of(self.on_driver, self.operators)
        segments = list(dict.fromkeys(self.segments.values()))
        for segment in (each for each in segments if each.head not in later):
            self._place_segment(segment)
        if self.on_driver:
            self._place_on_driver()
        for segment in (each for each in segments if each.head in later):
            if segment.operators or segment.head not in self.on_driver:
                self._place_segment(segment)
        outputs = {}
        for name, (end, columns) in self.plan.outputs.items():
            relation = self.relations[end]
            others = [other for segment, other in self.watched if segment not in self.feeding[name]]
            watched = (other for other in others if other.can_fail and other.streaming == relation.streaming)
            outputs[name] = Output(relation, columns, tuple(watched))
        undeclared = tuple(dict.fromkeys(self.undeclared))
        return PhysicalPlan(tuple(self.stages), outputs, self.counting, self.spans_rows, undeclared)

    def _add(
        self, method: Method, operators: Sequence[Operator], inputs: Sequence[Relation], exits: Live, **details: Any
    ) -> list[Relation]:
        query = details.get("query")
        is_kept = method in (Method.CHECKPOINT, Method.DRIVER) or (len(exits) > 1 and not self._has_stream)
        is_kept |= self.counting and method in (Method.PYTHON, Method.PYTHON_BY_KEY, Method.PYTHON_ON_ONE)
        repeatable = all(map(is_repeatable, operators)) and all(each.repeatable for each in inputs)
        can_fail = any(each.can_fail for each in inputs) or (query.can_fail if query else any(map(must_run, operators)))
        streaming = any(each.streaming for each in inputs) or any(
            isinstance(each, Source) and each.name in self.options.streaming_inputs for each in operators
        )
        outputs = [
            Relation(
                exit,
                frozenset(columns),
                (len(self.stages), at),
                repeatable or is_kept,
                can_fail and not is_kept,
                streaming,
            )
            for at, (exit, columns) in enumerate(exits.items())
        ]
        self.stages.append(Stage(method, tuple(operators), tuple(inputs), tuple(outputs), **details))
        return outputs

    def _place_on_driver(self) -> None:
        operators = [each for each in self.operators if each in self.on_driver]
        entries = dict.fromkeys(feeder for each in operators for feeder in each.inputs if feeder not in self.on_driver)
        inputs = [self.relations[each] for each in entries]
        exits = {each: self.live[each] for each in operators if each in self.wanted or self.segments[each].operators}
        reason = "a task can be retried, and a write must happen once"
        self.relations |= zip(exits, self._add(Method.DRIVER, operators, inputs, exits, reason=reason), strict=True)

    def _place_segment(self, segment: Segment) -> None:
        everything = [segment.head, *segment.operators]
        exits = {each: self.wanted[each] for each in everything if each in self.wanted} or {segment.head: frozenset()}
        head = self.relations[segment.head] if segment.head in self.on_driver else self._place_head(segment.head)
        if self.counting and not segment.operators:
            is_counted = self.stages[-1].method in (Method.PYTHON_ON_ONE, Method.SINK)
            results = [head if is_counted else self._checkpoint(head, "")]
        elif self.counting or (len(exits) > 1 and not all(map(is_repeatable, segment.operators))):
            for operator in (each for each in segment.operators if not is_repeatable(each)):
                self._refuse_on_stream(operator.origin, _MADE_ONCE)
            reason = self.not_compiling or "several steps read rows that are made only once"
            results = self._in_python(head, segment.operators, exits, reason)
        else:
            head = self._shared(head) if len(exits) > 1 else head
            results = [self._place_towards(segment, exit, head) for exit in exits]
        is_watched = any(segment not in feeding for feeding in self.feeding.values()) and any(map(must_run, everything))
        for at, (exit, relation) in enumerate(zip(exits, results, strict=True)):
            watchers = sum(segment not in feeding for feeding in self.feeding.values()) if is_watched and not at else 0
            self.relations[exit] = self._shared(relation) if self.readers[exit] + watchers > 1 else relation
            if watchers:
                self.watched.append((segment, self.relations[exit]))

    def _shared(self, relation: Relation) -> Relation:
        """For several readers, which must agree on the rows and, if anything depends on that, on their order."""
        if not relation.repeatable:
            self._refuse_on_stream(relation.operator.origin, _MADE_ONCE)
        if self._has_stream or self.counting or (relation.repeatable and not self.spans_rows):
            return relation
        return self._checkpoint(relation, "several steps read these rows")

    def _checkpoint(self, relation: Relation, reason: str) -> Relation:
        return self._add(Method.CHECKPOINT, (), [relation], {relation.operator: relation.columns}, reason=reason)[0]

    def _place_towards(self, segment: Segment, exit: Operator, relation: Relation) -> Relation:
        """Run the whole segment, from the rows of its head, for the rows of one exit."""
        live = live_columns(segment.operators, {exit: self.wanted.get(exit, ())}, self.stateful)
        blocks = blocks_of(segment, exit)
        span, reason = self._python_span(blocks, live)
        relation = self._compiled(relation, blocks[: span.start], live)
        # Only a script with state starts another Python stage, since rows have to move for it.
        numbered, number = [], 0
        for block in blocks[span.start : span.stop]:
            number += any(operator in self.stateful for operator in block.operators)
            numbered.append((number, block))
        for _, pairs in groupby(numbered, key=lambda pair: pair[0]):
            own = [block for _, block in pairs]
            operators, exits = [each for block in own for each in block.operators], {own[-1].exit: live[own[-1].exit]}
            entering = replace(relation, operator=own[0].entry, columns=live[own[0].entry])
            (relation,) = self._in_python(entering, operators, exits, reason)
        relation = self._compiled(relation, blocks[span.stop :], live)
        return replace(relation, operator=exit, columns=self.wanted.get(exit, frozenset()))

    def _python_span(self, blocks: Sequence[Block], live: Live) -> tuple[range, str]:
        """One Python stage covers everything from the first block that is better off there to the last."""
        if self.not_compiling:
            translated, reasons = [], [self.not_compiling] * len(blocks)
        else:
            translated = Compiler(self.layout, live).survey(blocks)
            reasons = [each.obstacle for each in translated]
        needed = [at for at, block in enumerate(blocks) if reasons[at] and not is_idle(block, live)]
        span = range(needed[0], needed[-1] + 1) if needed else range(len(blocks), len(blocks))
        why = list(dict.fromkeys(reasons[at] for at in needed))
        if translated and self.options.compile is None and not _has_nested_columns(live[blocks[0].entry]):
            span, gain = costs.cheapest_span(blocks, translated, live, span, self.options.expected_rows)
            why += [f"estimated to be {gain:.1f} times as fast as compiling all that can be"] * (gain > 1)
        return span, "; ".join(why)

    def _compiled(self, relation: Relation, blocks: Sequence[Block], live: Live) -> Relation:
        working = [block for block in blocks if not is_idle(block, live)]
        if not working:
            return relation
        exit = blocks[-1].exit
        query = Compiler(self.layout, live, relation.can_fail).compile(working, live[exit])
        operators = [each for block in working for each in block.operators]
        return self._add(Method.EXPRESSIONS, operators, [relation], {exit: live[exit]}, query=query)[0]

    def _in_python(self, relation: Relation, operators: Sequence[Operator], exits: Live, reason: str) -> list[Relation]:
        scripts = [operator for operator in operators if operator in self.stateful]
        if not scripts:
            return self._add(Method.PYTHON, operators, [relation], exits, reason=reason)
        self._refuse_on_stream(scripts[0].origin, "may keep something from one row for the next")
        if keys := relation.columns.intersection(*(self.stateful[script] for script in scripts)):
            details = {"reason": "it is declared to be keyed", "keys": self.layout.in_order(keys)}
            return self._add(Method.PYTHON_BY_KEY, operators, [relation], exits, **details)
        self.undeclared += [script.origin.step for script in scripts if not self.stateful[script]]
        reason = "a script may keep something from one row for the next"
        return self._add(Method.PYTHON_ON_ONE, operators, [relation], exits, reason=reason)

    def _place_head(self, operator: Operator) -> Relation:
        inputs = [self.relations[feeder] for feeder in operator.inputs]
        if any(each.streaming for each in inputs):
            is_lookup = type(operator) is Join and not inputs[1].streaming
            if not (is_lookup or (type(operator) is Union and all(each.streaming for each in inputs))):
                refuse_on_stream(operator.origin, "needs more than one row at a time")
        method, reason, broadcast = method_for(operator, self.sort_orders, self.not_compiling)
        if isinstance(operator, Join) and method is Method.JOIN and not self._has_stream:
            # Where one side turns out to be empty, Spark does not compute the other.
            for at, is_kept in enumerate((operator.keep_left, getattr(operator, "keep_right", False))):
                if inputs[at].can_fail and not is_kept:
                    if not inputs[at].repeatable:
                        inputs[at] = self._checkpoint(inputs[at], "")
                    self.watched.append((None, inputs[at]))
        exits = {operator: self.live[operator]}
        return self._add(method, [operator], inputs, exits, reason=reason, broadcast=broadcast)[0]

    @property
    def _has_stream(self) -> bool:
        return bool(self.options.streaming_inputs)

    def _refuse_on_stream(self, origin: Origin, why: str) -> None:
        if self._has_stream:
            refuse_on_stream(origin, why)


def _has_nested_columns(columns: Iterable[Column]) -> bool:
    """Arrays, maps and structs cost an unknown amount to send to Python, and some cannot be sent at all."""
    return any(isinstance(each.type, Foreign) and each.type.arrow_type.num_fields for each in columns)
