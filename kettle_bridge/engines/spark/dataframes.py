"""Builds the DataFrames of a physical plan. They hold the rows that one Kettle would give, on any partitions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pyspark.sql import DataFrame

from kettle_bridge.engines.spark import grouping, measures, operators
from kettle_bridge.engines.spark.context import BuildContext, is_reproducible
from kettle_bridge.engines.spark.driver_stage import run_on_driver
from kettle_bridge.engines.spark.physical_plan import Method, Output, PhysicalPlan, Relation, Sink, Stage
from kettle_bridge.engines.spark.python_stage import SubPlan, Tally, run_on_executors
from kettle_bridge.engines.spark.rows import Rows
from kettle_bridge.engines.spark.scans import SplitReader
from kettle_bridge.engines.spark.segments import Live
from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.plan.operators import Aggregate, External, Grouped, Join, Operator, Sort, Source, Union, Values, Wait
from kettle_bridge.plan.programs import Program
from kettle_bridge.plan.session import Session

_SPLITS_PER_CORE = 2


class DataFrameBuilder:
    """Stages that checkpoint, count or write start Spark jobs at once. The others only describe a query."""

    def __init__(
        self, context: BuildContext, plan: PhysicalPlan, frames: Mapping[str, DataFrame], session: Session
    ) -> None:
        self.context, self.plan, self.frames, self.session = context, plan, frames, session
        self.tally = Tally(session) if plan.counting else None
        self._built: list[Sequence[Rows]] = []
        self._programs: dict[Operator, Program] = {}

    def build(self) -> dict[str, DataFrame]:
        for stage in self.plan.stages:
            results = self._build_stage(stage, [self._rows(relation) for relation in stage.inputs])
            self._built.append(results)
        return {name: self._output(output) for name, output in self.plan.outputs.items()}

    def _rows(self, relation: Relation) -> Rows:
        stage, position = relation.source
        return self._built[stage][position].only(relation.columns)

    def _output(self, output: Output) -> DataFrame:
        rows = self._rows(output.relation).only(output.columns).sort_globally()
        frame = rows.frame.selectExpr([f"{rows.name(column)} AS out{at}" for at, column in enumerate(output.columns)])
        for other in output.also_computed:
            frame = self._rows(other).computed_along_with(frame)
        return frame

    def _build_stage(self, stage: Stage, inputs: list[Rows]) -> Sequence[Rows]:
        match stage.method:
            case Method.CHECKPOINT:
                rows = inputs[0].checkpoint()
                if self.tally and (operator := stage.outputs[0].operator) not in self.tally.rows:
                    self.tally.rows[operator] = rows.frame.count()
                return [rows]
            case Method.EXPRESSIONS:
                assert stage.query
                return [operators.compiled(inputs[0], stage.query)]
            case Method.DRIVER:
                assert self.tally
                return run_on_driver(self.context, self._sub_plan(stage, inputs, True), self.tally)
            case Method.PYTHON_ON_ONE:
                return run_on_executors(self.context, self._sub_plan(stage, inputs, True), self.tally, whole=True)
            case Method.PYTHON | Method.PYTHON_BY_KEY:
                rows = self._with_few_connections(stage, inputs[0])
                return run_on_executors(self.context, self._sub_plan(stage, [rows]), self.tally)
        (operator,) = stage.operators
        read = operator.reads(stage.outputs[0].columns)
        return [self._native(stage, operator, [rows.only(each) for rows, each in zip(inputs, read, strict=True)])]

    def _native(self, stage: Stage, operator: Operator, inputs: list[Rows]) -> Rows:
        live = stage.outputs[0].columns
        match operator:
            case Source():
                return self._input(operator)
            case Values() if stage.method is Method.SPLITS:
                return self._splits(operator)
            case Values():
                return operators.constant_rows(self.context, operator, live)
            case Sink():
                operator.stage(inputs[0], self.session)
                return inputs[0]
            case Wait():
                return inputs[0]  # the stages before it have ended
            case Sort():
                return operators.sort(inputs[0], operator)
            case Union():
                return operators.union_in_turn(inputs, operator, live)
            case Join():
                return operators.join(inputs[0], inputs[1], operator, live, stage.broadcast)
        assert isinstance(operator, Grouped)
        if stage.method is Method.NUMBERING:
            number, *others = operator.measures
            return grouping.numbered(inputs[0], number).adding(dict.fromkeys(others, inputs[0].name(number)))
        if stage.method is not Method.PYTHON_BY_GROUP:
            return measures.measured(inputs[0], operator, live)
        rows, local, order = grouping.in_groups(inputs[0], operator)
        exits: Live = {local: live.union(key.column for key in order or ())}
        (result,) = run_on_executors(self.context, SubPlan({operator.input: rows}, [local], exits), None)
        return result if order is None else replace(result, order=order)

    def _input(self, source: Source) -> Rows:
        frame, layout = self.frames[source.name], self.context.layout
        layout.declared.update(zip(source.columns, (each.dataType for each in frame.schema), strict=True))
        stable = self.plan.spans_rows and is_reproducible(frame)
        return Rows(self.context, frame.toDF(*layout.names(source.columns)), source.columns, stable=stable)

    def _splits(self, leaf: Values) -> Rows:
        read = next(each for stage in self.plan.stages for each in stage.operators if leaf in each.inputs)
        assert isinstance(read, External) and isinstance(read.program, SplitReader)
        tasks = self.context.max_connections if _connects(read) else self.context.parallelism * _SPLITS_PER_CORE
        try:
            splits = list(read.program.reader.splits(self.session, tasks))
        except RowError as error:
            raise leaf.origin.error(str(error)) from None
        except UnsupportedError as error:
            raise leaf.origin.claim(error) from None
        self._programs[read] = replace(read.program, splits=splits)
        frame = self.context.spark.range(0, len(splits), 1, max(1, min(len(splits), tasks)))
        return Rows(self.context, frame.toDF(*self.context.layout.names(leaf.columns)), leaf.columns)

    def _with_few_connections(self, stage: Stage, rows: Rows) -> Rows:
        """The rows in the partitions that the stage needs. Each task opens connections of its own."""
        connecting = [each for each in stage.operators if _connects(each)]
        most, threads = self.context.max_connections, self.context.local_threads
        is_bounded = not connecting or connecting[0] in self._programs or (threads is not None and threads <= most)
        if stage.keys:
            return rows.partition_by(stage.keys, partitions=None if is_bounded else most)
        return rows if is_bounded else rows.coalesce(most)

    def _sub_plan(self, stage: Stage, inputs: Sequence[Rows], whole: bool = False) -> SubPlan:
        entries = {relation.operator: rows for relation, rows in zip(stage.inputs, inputs, strict=True)}
        exits = {relation.operator: relation.columns for relation in stage.outputs}
        # Where rows come out that no input row stands for, only their place in the one partition orders them.
        is_reordered = whole and any(
            isinstance(each, (Join, Aggregate)) or len(each.inputs) != 1 or getattr(each, "rows_at_end", False)
            for each in stage.operators
            if not getattr(each, "fork", None)
        )
        return SubPlan(entries, stage.operators, exits, self._programs, is_reordered or stage.method is Method.DRIVER)


def _connects(operator: Operator) -> bool:
    return any(each.connection is not None or each.kind == "url" for each in getattr(operator, "resources", ()))
