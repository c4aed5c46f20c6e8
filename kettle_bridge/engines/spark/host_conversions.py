"""Makes the conversions between Spark's types and Kettle's part of the plan, so they are placed like the rest."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import pyarrow as pa

from kettle_bridge.engines.arrow.kernel import kernel
from kettle_bridge.engines.bound import BoundTransformation
from kettle_bridge.engines.host_columns import from_host, to_host
from kettle_bridge.errors import RowError
from kettle_bridge.plan.expressions import Call, Column, function
from kettle_bridge.plan.operators import Compute, Operator, Source
from kettle_bridge.plan.plan import Plan
from kettle_bridge.values.types import BIGNUMBER, DATE, Foreign, KettleType, to_column, to_values

INSTANT = pa.timestamp("us", "UTC")


@function(lambda _, *, kind, **__: kind, can_fail=False)
def from_spark(value: Any, *, host: pa.DataType, kind: KettleType, timezone: str) -> Any:
    return to_values(from_host(pa.array([value], host), kind, timezone), kind)[0]


@kernel(from_spark)
def _from_spark(column: pa.Array, *, host: pa.DataType, kind: KettleType, timezone: str) -> pa.Array:
    return from_host(column, kind, timezone)


@function(Foreign(INSTANT), can_fail=False)
def to_instant(milliseconds: int) -> int:
    if abs(milliseconds) >= 2**63 // 1000:
        raise RowError("the date is too far from today for Spark's timestamp")
    return milliseconds * 1000


@kernel(to_instant)
def _to_instant(dates: pa.Array) -> pa.Array | None:
    try:
        return dates.cast(INSTANT)
    except pa.ArrowInvalid:
        return None


@function(lambda _, *, host: Foreign(host), can_fail=False)
def to_decimal(number: Any, *, host: pa.DataType) -> Any:
    return to_host(to_column([number], BIGNUMBER), BIGNUMBER, host, "UTC")[0].as_py()


@kernel(to_decimal)
def _to_decimal(numbers: pa.Array, *, host: pa.DataType) -> pa.Array | None:
    try:
        return to_host(numbers, BIGNUMBER, host, "UTC")
    except RowError:
        return None


@dataclass(frozen=True)
class HostPlan:
    """A plan whose sources and outputs have Spark's own types."""

    operators: tuple[Operator, ...]
    outputs: Mapping[str, tuple[Operator, tuple[Column, ...]]]
    counterpart: Mapping[Operator, Operator]  # of each operator of the original plan


def with_host_edges(prepared: BoundTransformation, plan: Plan, converted: Mapping[str, Collection[int]]) -> HostPlan:
    """`converted` gives the positions of each input's columns that are not held as the back end holds their type."""
    as_it_came: dict[Column, Column] = {}
    counterpart: dict[Operator, Operator] = {}
    operators: list[Operator] = []
    for name, source in plan.sources.items():
        hosts = {source.columns[at]: prepared.input_schemas[name].types[at] for at in converted[name]}
        as_it_came |= {column: Column(Foreign(host), column.label) for column, host in hosts.items()}
        operators.append(Source(source.origin, name, tuple(as_it_came.get(each, each) for each in source.columns)))
        for column, host in hosts.items():
            options = {"host": host, "kind": column.type, "timezone": prepared.timezone}
            read = Call(from_spark, (as_it_came[column],), options, column.type)
            operators.append(Compute(source.origin, operators[-1], column, read))
        counterpart[source] = operators[-1]
    operators += reattach([operator for operator in plan.operators if operator not in counterpart], counterpart)
    outputs = {}
    for name, stream in plan.outputs.items():
        last, columns = counterpart[stream.operator], []
        for field, host in zip(stream.fields, prepared.output_schemas[name].types, strict=True):
            column = field.column
            if column in as_it_came and as_it_came[column].type == Foreign(host):
                column = as_it_came[column]
            elif column.type is DATE or pa.types.is_decimal(host):
                write = to_instant(column) if column.type is DATE else to_decimal(column, host=host)
                column = Column(write.type, field.name)
                operators.append(last := Compute(replace(stream.origin, step=name, inner=""), last, column, write))
            columns.append(column)
        outputs[name] = last, tuple(columns)
    return HostPlan(tuple(operators), outputs, counterpart)


def reattach(operators: Iterable[Operator], counterpart: dict[Operator, Operator]) -> list[Operator]:
    """Copy the operators onto the counterparts of their inputs. The copies join `counterpart`."""
    copies = []
    for operator in operators:
        changes: dict[str, Any] = {}
        for name in (each.name for each in fields(operator)):
            value = getattr(operator, name)
            if isinstance(value, Operator):
                changes[name] = counterpart[value]
            elif name == "branches":
                changes[name] = tuple(counterpart[branch] for branch in value)
        counterpart[operator] = replace(operator, **changes)
        copies.append(counterpart[operator])
    return copies
