"""Runs a plan on DataFrames, giving the rows that one Kettle would give, on any partitions."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from pyspark.sql import DataFrame

from kettle_bridge.engines.base import StepCounts
from kettle_bridge.engines.bound import BoundTransformation
from kettle_bridge.engines.spark import grouping, measures, operators
from kettle_bridge.engines.spark.compiler import Compiler, mentions_secret
from kettle_bridge.engines.spark.host_conversions import with_host_edges
from kettle_bridge.engines.spark.python_stage import run_operators
from kettle_bridge.engines.spark.rows import Rows, SparkBuild
from kettle_bridge.engines.spark.schemas import held_as
from kettle_bridge.engines.spark.segments import (
    Block,
    Segment,
    blocks_of,
    is_repeatable,
    live_columns,
    must_run,
    segments_of,
)
from kettle_bridge.engines.spark.worker import Counts
from kettle_bridge.errors import Origin, quoted
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import (
    Aggregate,
    Compute,
    External,
    Grouped,
    Join,
    Operator,
    Sort,
    Source,
    Union,
    Values,
)
from kettle_bridge.plan.plan import Plan, upstream_of
from kettle_bridge.values.fields import position_of
from kettle_bridge.values.types import BIGNUMBER, DATE, Foreign

Live = Mapping[Operator, frozenset[Column]]


def warn_of_one_partition(file: str, steps: Sequence[str]) -> None:
    warnings.warn(
        f"{file}: step {quoted(steps)} may keep something from one row for the next, so it runs on one partition. "
        f"""If it does not, pass partitioning={{"{steps[0]}": "row"}}, or a list of the fields that it is keyed by.""",
        stacklevel=2,
    )


class Backend:
    def __init__(
        self,
        build: SparkBuild,
        prepared: BoundTransformation,
        frames: Mapping[str, DataFrame],
        declared_keys: Mapping[str, tuple[str, ...]],
        compile: bool,
        counts: Counts | None,
    ) -> None:
        assert prepared.plan
        self.build, self.prepared, self.frames, self.counts = build, prepared, frames, counts
        self.original = plan = prepared.plan
        converted = {name: _converted(source, frames[name]) for name, source in plan.sources.items()}
        self.plan = with_host_edges(prepared, plan, converted)
        ends = [operator for operator, _ in self.plan.outputs.values()]
        needed = set(upstream_of([*ends, *filter(must_run, self.plan.operators)]))
        self.operators = [each for each in self.plan.operators if each in needed or counts is not None]
        self.segments = segments_of(self.operators)
        self.stateful = _stateful_scripts(self.operators, plan, declared_keys)
        self.counted: dict[Operator, int] = {}
        self.rows: dict[Operator, Rows] = {}
        # Rows that an output must compute even if it reads none of them, by the segment that they come from.
        self.watched: list[tuple[Segment | None, Rows]] = []
        self.not_compiling = "" if compile else "compiling is off"
        if mentions_secret(self.operators, build.secrets):
            self.not_compiling = "a password must not show in Spark's plan"
        if counts is not None:
            self.not_compiling = "rows are being counted"

        # Each segment's exits are the operators that outputs and other segments read.
        self.readers: Counter[Operator] = Counter(ends)
        wanted: dict[Operator, set[Column]] = {end: set() for end in ends}
        for end, columns in self.plan.outputs.values():
            wanted[end].update(columns)
        self.live = live_columns(self.operators, wanted, self.stateful)
        for head in (operator for operator in self.operators if self.segments[operator].head is operator):
            self.readers.update(head.inputs)
            for feeder, read in zip(head.inputs, head.reads(self.live[head]), strict=True):
                wanted.setdefault(feeder, set()).update(read)
        self.wanted = {operator: frozenset(columns) for operator, columns in wanted.items()}
        self.feeding = {
            name: {self.segments[each] for each in upstream_of([end])}
            for name, end in zip(self.plan.outputs, ends, strict=True)
        }
        self.spans_rows = bool(self.stateful) or any(segment.head.inputs for segment in self.segments.values())

    def results(self) -> dict[str, DataFrame]:
        for segment in dict.fromkeys(self.segments.values()):
            self._run_segment(segment)
        if self.counts is not None:
            for name, ends in self.original.steps.items():
                sides = (ends.read, ends.written, ends.rejected)
                self.counts[name] = StepCounts(
                    *(sum(self.counted[self.plan.counterpart[end]] for end in side) for side in sides)
                )
        return {name: self._result(name) for name in self.plan.outputs}

    def _result(self, name: str) -> DataFrame:
        end, columns = self.plan.outputs[name]
        rows = self.rows[end].only(columns).arranged()
        frame = rows.frame.selectExpr([f"{rows.name(column)} AS out{at}" for at, column in enumerate(columns)])
        for segment, other in self.watched:
            if segment not in self.feeding[name] and other.can_fail and other.frame.isStreaming == frame.isStreaming:
                frame = other.run_beside(frame)
        return frame.toDF(*self.prepared.output_schemas[name].names)

    def _run_segment(self, segment: Segment) -> None:
        everything = [segment.head, *segment.operators]
        exits = {each: self.wanted[each] for each in everything if each in self.wanted} or {segment.head: frozenset()}
        is_stateless = all(map(is_repeatable, segment.operators))
        if self.counts is not None or (len(exits) > 1 and not is_stateless):
            results = self._run_at_once(segment, exits)
        elif len(exits) == 1:
            results = {exit: self._run_towards(segment, exit, None) for exit in exits}
        else:
            head = self._shared(self._head(segment.head), segment.head.origin)
            results = {exit: self._run_towards(segment, exit, head) for exit in exits}
        strangers = sum(segment not in feeding for feeding in self.feeding.values()) * any(map(must_run, everything))
        for at, (exit, rows) in enumerate(results.items()):
            watchers = 0 if at else strangers
            self.rows[exit] = self._shared(rows, exit.origin) if self.readers[exit] + watchers > 1 else rows
            if watchers:
                self.watched.append((segment, self.rows[exit]))

    def _shared(self, rows: Rows, origin: Origin) -> Rows:
        """For several readers, which must agree on the rows and, if anything depends on that, on their order."""
        if not rows.repeatable:
            self.build.refuse_streaming(origin, "gives rows that cannot be made twice to several readers")
        if self.build.streaming or (rows.repeatable and not self.spans_rows):
            return rows
        self.build.note("Kept on the executors", [origin], "several steps read these rows")
        return rows.pinned(now=not rows.repeatable)

    def _run_at_once(self, segment: Segment, exits: Live) -> dict[Operator, Rows]:
        origins = [operator.origin for operator in segment.operators]
        for operator in (each for each in segment.operators if not is_repeatable(each)):
            self.build.refuse_streaming(operator.origin, "gives rows that cannot be made twice to several readers")
        self.build.note(
            "Arrow engine", origins, self.not_compiling or "several steps read rows that are made only once"
        )
        rows, whole = self._placed(self._head(segment.head), segment.operators)
        counted = None if self.counts is None else self.counted
        return run_operators(self.build, {segment.head: rows}, segment.operators, exits, whole, counted)

    def _run_towards(self, segment: Segment, exit: Operator, rows: Rows | None) -> Rows:
        """Run the whole segment for the rows of one exit. `rows` are those of its head, if they are made yet."""
        blocks = blocks_of(segment, exit)
        live = live_columns(segment.operators, {exit: self.wanted.get(exit, ())}, self.stateful)
        reasons = (
            [self.not_compiling] * len(blocks) if self.not_compiling else Compiler(self.build, live).survey(blocks)
        )
        in_python = [at for at, block in enumerate(blocks) if reasons[at] and not _is_idle(block, live)]
        # One crossing covers everything from the first block that needs Python to the last.
        start, end = (in_python[0], in_python[-1] + 1) if in_python else (len(blocks), len(blocks))
        rows = self._compiled(rows or self._head(segment.head), blocks[:start], live)
        # Only a script with state starts another, since rows have to move for it.
        stages, number = [], 0
        for block in blocks[start:end]:
            number += any(operator in self.stateful for operator in block.operators)
            stages.append((number, block))
        why = "; ".join(dict.fromkeys(reasons[at] for at in in_python))
        for _, stage in groupby(stages, key=lambda pair: pair[0]):
            rows = self._in_python(rows, [block for _, block in stage], live, why)
        return self._compiled(rows, blocks[end:], live).only(self.wanted.get(exit, ()))

    def _compiled(self, rows: Rows, blocks: Sequence[Block], live: Live) -> Rows:
        working = [block for block in blocks if not _is_idle(block, live)]
        self.build.note("Spark expressions", (each.origin for block in working for each in block.operators))
        return Compiler(self.build, live).run(rows, working, live[blocks[-1].exit]) if working else rows

    def _in_python(self, rows: Rows, blocks: Sequence[Block], live: Live, why: str) -> Rows:
        operators = [operator for block in blocks for operator in block.operators]
        entry, exit = blocks[0].entry, blocks[-1].exit
        self.build.note("Arrow engine", (operator.origin for operator in operators), why)
        rows, whole = self._placed(rows.only(live[entry]), operators)
        return run_operators(self.build, {entry: rows}, operators, {exit: live[exit]}, whole)[exit]

    def _placed(self, rows: Rows, operators: Sequence[Operator]) -> tuple[Rows, bool]:
        """The rows where the scripts among the operators need them, and whether that is all in one partition."""
        scripts = [operator for operator in operators if operator in self.stateful]
        if not scripts:
            return rows, False
        origins = [script.origin for script in scripts]
        self.build.refuse_streaming(origins[0], "may keep something from one row for the next")
        keys = set(rows.columns).intersection(*(self.stateful[script] for script in scripts))
        if keys:
            self.build.note("Shuffle", origins, "it is declared to be keyed")
            return rows.together_by(self.build.layout.in_order(keys)), False
        self.build.note("One partition", origins, "a script may keep something from one row for the next")
        if unknown := [script.origin.step for script in scripts if not self.stateful[script]]:
            warn_of_one_partition(self.prepared.file, list(dict.fromkeys(unknown)))
        return rows, True

    def _head(self, operator: Operator) -> Rows:
        build, live, origin = self.build, self.live[operator], [operator.origin]
        inputs = [
            self.rows[feeder].only(read) for feeder, read in zip(operator.inputs, operator.reads(live), strict=True)
        ]
        if any(rows.frame.isStreaming for rows in inputs):
            self._check_streaming(operator, inputs)
        if isinstance(operator, Source):
            frame = self.frames[operator.name]
            build.layout.declared.update(zip(operator.columns, (each.dataType for each in frame.schema), strict=True))
            rows = Rows(build, frame.toDF(*build.layout.names(operator.columns)), operator.columns)
        elif isinstance(operator, Values) and not self.not_compiling:
            build.note("Spark expressions", origin)
            rows = operators.constant_rows(build, operator, live)
        elif isinstance(operator, Sort):
            build.note("Spark sort", origin)
            rows = operators.sort(inputs[0], operator)
        elif isinstance(operator, Union):
            build.note("Spark union", origin)
            rows = operators.one_after_another(inputs, operator, live)
        elif isinstance(operator, Join) and operators.is_ordinary(operator, *inputs):
            rows = self._join(operator, *inputs)
        elif isinstance(operator, Grouped):
            rows = self._grouped(operator, inputs[0])
        else:
            why = self.not_compiling if isinstance(operator, Values) else "its inputs are not sorted by its keys"
            rows = self._on_one_partition(operator, inputs, why)
        return rows.only(live)

    def _check_streaming(self, operator: Operator, inputs: Sequence[Rows]) -> None:
        is_lookup = type(operator) is Join and not inputs[1].frame.isStreaming
        is_merge = isinstance(operator, Union) and all(rows.frame.isStreaming for rows in inputs)
        if not (is_lookup or is_merge):
            self.build.refuse_streaming(operator.origin, "needs more than one row at a time")

    def _on_one_partition(self, operator: Operator, inputs: Sequence[Rows], why: str) -> Rows:
        self.build.note("Arrow engine, one partition", [operator.origin], why)
        entries = dict(zip(operator.inputs, inputs, strict=True))
        if len(entries) < len(inputs):
            entries = {feeder: self.rows[feeder] for feeder in entries}
        return run_operators(self.build, entries, [operator], {operator: self.live[operator]}, whole=True)[operator]

    def _join(self, join: Join, left: Rows, right: Rows) -> Rows:
        is_constant = all(not isinstance(each, Source) for each in upstream_of([join.right]))
        broadcast = is_constant and not operators.keeps_right(join)
        self.build.note("Spark join", [join.origin], "constant rows are broadcast" if broadcast else "")
        sides = []
        for rows, is_kept in ((left, join.keep_left), (right, operators.keeps_right(join))):
            # Where one side turns out to be empty, Spark does not compute the other.
            if rows.can_fail and not is_kept and not self.build.streaming:
                rows = rows if rows.repeatable else rows.pinned(now=True)
                self.watched.append((None, rows))
            sides.append(rows)
        return operators.joined(sides[0], sides[1], join, self.live[join], broadcast)

    def _grouped(self, operator: Grouped, rows: Rows) -> Rows:
        live, origin = self.live[operator], [operator.origin]
        if not operator.keys and grouping.only_numbers_rows(operator):
            self.build.note("Spark window", origin, "rows are kept on the executors, and numbered in parallel")
            number, *others = operator.measures
            return grouping.numbered(rows, number).adding(dict.fromkeys(others, rows.name(number)))
        if not self.not_compiling and measures.has_spark_form(operator, rows):
            self.build.note("Spark aggregation" if isinstance(operator, Aggregate) else "Spark window", origin)
            return measures.measured(rows, operator, live)
        if grouping.spans_all_rows(operator):
            result = self._on_one_partition(operator, [rows], "it depends on all rows, in their order")
            # The row that stands for no rows has no ordinal.
            return replace(result, order=()) if isinstance(operator, Aggregate) else result
        self.build.note("Shuffle, then Arrow engine", origin, "each group is whole in one partition")
        rows, local, order = grouping.in_groups(rows, operator)
        leaving = live.union(key.column for key in order or ())
        result = run_operators(self.build, {operator.input: rows}, [local], {local: leaving})[local]
        return result if order is None else replace(result, order=order)


def _converted(source: Source, frame: DataFrame) -> list[int]:
    return [
        at
        for at, (column, host) in enumerate(zip(source.columns, frame.schema, strict=True))
        if not isinstance(column.type, Foreign)
        and (column.type in (DATE, BIGNUMBER) or host.dataType != held_as(column.type))
    ]


def _stateful_scripts(
    operators: Sequence[Operator], plan: Plan, declared_keys: Mapping[str, tuple[str, ...]]
) -> dict[Operator, tuple[Column, ...]]:
    """The scripts that may keep something between rows, each with the keys that the user declared for it."""
    scripts: dict[Operator, tuple[Column, ...]] = {}
    for script in operators:
        keys = declared_keys.get(script.origin.step)
        if not isinstance(script, External) or script.program.row_by_row or keys == ():
            continue
        fields = plan.steps[script.origin.step].fields_in
        names = [field.name for field in fields]
        if unknown := [key for key in keys or () if position_of(key, names) is None]:
            raise script.origin.error(f"partitioning names {quoted(unknown)}, but its rows have {quoted(names)}.")
        scripts[script] = tuple(fields[position_of(key, names) or 0].column for key in keys or ())
    return scripts


def _is_idle(block: Block, live: Live) -> bool:
    """Whether it only computes columns that nothing needs."""
    return all(isinstance(each, Compute) and not each.evaluated(live[each]) for each in block.operators)
