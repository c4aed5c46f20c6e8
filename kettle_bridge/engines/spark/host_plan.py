"""Adapts a plan to Spark. Conversions from and to Spark's types become operators, and are placed like the rest."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from kettle_bridge.connectors.files.text_writer import TextFileWriter
from kettle_bridge.engines.spark.catalog import SparkCatalog, SparkTable
from kettle_bridge.engines.spark.context import is_on
from kettle_bridge.engines.spark.effects import downstream_of, driver_operators
from kettle_bridge.engines.spark.host_conversions import from_spark, to_decimal, to_instant
from kettle_bridge.engines.spark.physical_plan import Sink
from kettle_bridge.engines.spark.scans import read_by_split
from kettle_bridge.engines.spark.schemas import arrow_type, held_as
from kettle_bridge.engines.spark.segments import reattach
from kettle_bridge.engines.spark.table_output import table_sink
from kettle_bridge.engines.spark.text_parts import TEXT_PARTS_SETTING, parts_sink
from kettle_bridge.errors import quoted
from kettle_bridge.plan.expressions import Call, Column
from kettle_bridge.plan.operators import Compute, External, Lookup, Operator, Scan, Source, Write
from kettle_bridge.plan.plan import Plan
from kettle_bridge.plan.stream import Stream
from kettle_bridge.planner.request import Request
from kettle_bridge.values.fields import position_of
from kettle_bridge.values.types import BIGNUMBER, DATE, Foreign


@dataclass(frozen=True)
class HostPlan:
    """A plan whose sources and outputs have Spark's own types, and whose scans are read by split."""

    operators: tuple[Operator, ...]
    outputs: Mapping[str, tuple[Operator, tuple[Column, ...]]]
    frames: Mapping[str, DataFrame]  # for each `Source`
    counterpart: Mapping[Operator, Operator]  # of each operator of the original plan
    on_driver: frozenset[Operator]
    # The scripts that may keep something between rows, each with the keys that the user declared for it.
    stateful: Mapping[Operator, tuple[Column, ...]]


def host_plan_of(
    spark: SparkSession,
    plan: Plan,
    request: Request,
    frames: Mapping[str, DataFrame],
    output_schemas: Mapping[str, pa.Schema],
) -> HostPlan:
    rewriter = _Rewriter(spark, request, dict(frames))
    for operator in plan.operators:
        rewriter.add(operator)
    ends = {name: rewriter.add_output(name, stream, output_schemas[name]) for name, stream in plan.outputs.items()}
    _refuse_reading_own_writes(rewriter.operators, plan)
    on_driver = driver_operators(rewriter.operators)
    final: dict[Operator, Operator] = {}
    operators: list[Operator] = []
    for operator in rewriter.operators:
        if isinstance(operator, Scan) and operator not in on_driver:
            final[operator] = lookup = read_by_split(operator)
            operators += [lookup.input, lookup]
        else:
            operators += reattach([operator], final)
    on_executors = [each for each in rewriter.operators if each not in on_driver]
    return HostPlan(
        tuple(operators),
        {name: (final[last], columns) for name, (last, columns) in ends.items()},
        rewriter.frames,
        {original: final[copy] for original, copy in rewriter.counterpart.items()},
        frozenset(final[each] for each in on_driver),
        {final[each]: keys for each, keys in _stateful_scripts(on_executors, plan, request.declared_keys).items()},
    )


@dataclass
class _Rewriter:
    spark: SparkSession
    request: Request
    frames: dict[str, DataFrame]
    operators: list[Operator] = field(default_factory=list)
    counterpart: dict[Operator, Operator] = field(default_factory=dict)
    unconverted: dict[Column, Column] = field(default_factory=dict)  # an input's columns, in Spark's own types

    def add(self, operator: Operator) -> None:
        if isinstance(operator, Source):
            self._add_input(operator, operator.name, operator.columns)
        elif isinstance(operator, Scan) and isinstance(operator.reader, SparkTable):
            name = f"\0table {len(self.frames)}"  # no step's name
            self.frames[name] = operator.reader.frame
            self._add_input(operator, name, operator.columns)
        elif isinstance(operator, Write) and (sink := self._sink_for(operator)):
            self.operators += sink
            self.counterpart[operator] = self.counterpart[operator.input]
        else:
            self.operators += reattach([operator], self.counterpart)

    def add_output(self, name: str, stream: Stream, schema: pa.Schema) -> tuple[Operator, tuple[Column, ...]]:
        last, columns, origin = self.counterpart[stream.operator], [], replace(stream.origin, step=name, inner="")
        for each, host in zip(stream.fields, schema.types, strict=True):
            column = each.column
            if column in self.unconverted and self.unconverted[column].type == Foreign(host):
                column = self.unconverted[column]
            elif column.type is DATE or pa.types.is_decimal(host):
                write = to_instant(column) if column.type is DATE else to_decimal(column, host=host)
                column = Column(write.type, each.name)
                self.operators.append(last := Compute(origin, last, column, write))
            columns.append(column)
        return last, tuple(columns)

    def _add_input(self, leaf: Operator, name: str, columns: tuple[Column, ...]) -> None:
        hosts = {
            column: arrow_type(host.dataType)
            for column, host in zip(columns, self.frames[name].schema, strict=True)
            if not isinstance(column.type, Foreign)
            and (column.type in (DATE, BIGNUMBER) or host.dataType != held_as(column.type))
        }
        own = {column: Column(Foreign(host), column.label) for column, host in hosts.items()}
        if isinstance(leaf, Source):
            self.unconverted |= own
        self.operators.append(Source(leaf.origin, name, tuple(own.get(each, each) for each in columns)))
        for column, host in hosts.items():
            options = {"host": host, "kind": column.type, "timezone": self.request.settings.environment.timezone}
            read = Call(from_spark, (own[column],), options, column.type)
            self.operators.append(Compute(leaf.origin, self.operators[-1], column, read))
        self.counterpart[leaf] = self.operators[-1]

    def _sink_for(self, write: Write) -> list[Operator]:
        """The operators that take its place, unless it has to run on the driver."""
        settings, feeder = self.request.settings, self.counterpart[write.input]
        used = {(each.connection or "").lower() for each in write.resources}
        for name, given in settings.connections.items():
            if name.lower() in used and isinstance(given, SparkCatalog):
                return table_sink(write, feeder, given.spark, settings.environment.timezone)
        if isinstance(write.program, TextFileWriter) and is_on(self.spark, TEXT_PARTS_SETTING):
            return [parts_sink(write, feeder)]
        return []


def _refuse_reading_own_writes(operators: Sequence[Operator], plan: Plan) -> None:
    """A sink's rows show only at the commit, where in Kettle a later row sees what an earlier one wrote."""
    sinks = {each.origin for each in operators if isinstance(each, Sink)}
    for write in (each for each in plan.writes if each.origin in sinks):
        later = downstream_of([write], plan.operators)
        for reader in (each for each in plan.operators if isinstance(each, (Scan, Lookup))):
            for read in reader.resources:
                is_same = any(
                    (read.kind, read.name.lower()) == (each.kind, each.name.lower()) for each in write.resources
                )
                if is_same or (reader in later and read.from_field and read.connection is None):
                    raise reader.origin.unsupported(
                        f"it may read what step '{write.origin.step}' writes, which Spark shows only when the run has "
                        "ended. Split them into two transformations",
                        "reading what Spark writes in the same run",
                    )


def _stateful_scripts(
    operators: Iterable[Operator], plan: Plan, declared_keys: Mapping[str, tuple[str, ...]]
) -> dict[Operator, tuple[Column, ...]]:
    scripts: dict[Operator, tuple[Column, ...]] = {}
    for script in operators:
        keys = declared_keys.get(script.origin.step)
        if not isinstance(script, External) or script.program.row_by_row or keys == ():
            continue
        arriving = plan.steps[script.origin.step].fields_in
        names = [each.name for each in arriving]
        if unknown := [key for key in keys or () if position_of(key, names) is None]:
            raise script.origin.error(f"partitioning names {quoted(unknown)}, but its rows have {quoted(names)}.")
        scripts[script] = tuple(arriving[position_of(key, names) or 0].column for key in keys or ())
    return scripts
