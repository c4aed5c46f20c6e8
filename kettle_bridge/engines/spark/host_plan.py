"""Adapts a plan to Spark. Conversions from and to Spark's types become operators, and are placed like the rest."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame

from kettle_bridge.engines.spark.effects import driver_operators
from kettle_bridge.engines.spark.host_conversions import from_spark, to_decimal, to_instant
from kettle_bridge.engines.spark.scans import read_by_split
from kettle_bridge.engines.spark.schemas import arrow_type, held_as
from kettle_bridge.errors import quoted
from kettle_bridge.plan.expressions import Call, Column
from kettle_bridge.plan.operators import Compute, External, Operator, Scan, Source
from kettle_bridge.plan.plan import Plan
from kettle_bridge.plan.programs import Program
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
    plan: Plan, request: Request, frames: Mapping[str, DataFrame], output_schemas: Mapping[str, pa.Schema]
) -> HostPlan:
    on_driver, timezone = driver_operators(plan.operators), request.settings.environment.timezone
    as_it_came: dict[Column, Column] = {}
    counterpart: dict[Operator, Operator] = {}
    operators: list[Operator] = []
    for name, source in plan.sources.items():
        hosts = {
            column: arrow_type(host.dataType)
            for column, host in zip(source.columns, frames[name].schema, strict=True)
            if not isinstance(column.type, Foreign)
            and (column.type in (DATE, BIGNUMBER) or host.dataType != held_as(column.type))
        }
        as_it_came |= {column: Column(Foreign(host), column.label) for column, host in hosts.items()}
        operators.append(Source(source.origin, name, tuple(as_it_came.get(each, each) for each in source.columns)))
        for column, host in hosts.items():
            options = {"host": host, "kind": column.type, "timezone": timezone}
            read = Call(from_spark, (as_it_came[column],), options, column.type)
            operators.append(Compute(source.origin, operators[-1], column, read))
        counterpart[source] = operators[-1]
    for scan in (each for each in plan.operators if isinstance(each, Scan) and each not in on_driver):
        counterpart[scan] = lookup = read_by_split(scan)
        operators += [lookup.input, lookup]
    operators += reattach([operator for operator in plan.operators if operator not in counterpart], counterpart)
    outputs = {}
    for name, stream in plan.outputs.items():
        last, columns = counterpart[stream.operator], []
        for field, host in zip(stream.fields, output_schemas[name].types, strict=True):
            column = field.column
            if column in as_it_came and as_it_came[column].type == Foreign(host):
                column = as_it_came[column]
            elif column.type is DATE or pa.types.is_decimal(host):
                write = to_instant(column) if column.type is DATE else to_decimal(column, host=host)
                column = Column(write.type, field.name)
                operators.append(last := Compute(replace(stream.origin, step=name, inner=""), last, column, write))
            columns.append(column)
        outputs[name] = last, tuple(columns)
    scripts = _stateful_scripts([each for each in plan.operators if each not in on_driver], plan, request.declared_keys)
    stateful = {counterpart[script]: keys for script, keys in scripts.items()}
    return HostPlan(
        tuple(operators), outputs, frames, counterpart, frozenset(counterpart[each] for each in on_driver), stateful
    )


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


def _stateful_scripts(
    operators: Iterable[Operator], plan: Plan, declared_keys: Mapping[str, tuple[str, ...]]
) -> dict[Operator, tuple[Column, ...]]:
    scripts: dict[Operator, tuple[Column, ...]] = {}
    for script in operators:
        keys = declared_keys.get(script.origin.step)
        if not isinstance(script, External) or script.program.row_by_row or keys == ():
            continue
        arriving = plan.steps[script.origin.step].fields_in
        names = [field.name for field in arriving]
        if unknown := [key for key in keys or () if position_of(key, names) is None]:
            raise script.origin.error(f"partitioning names {quoted(unknown)}, but its rows have {quoted(names)}.")
        scripts[script] = tuple(arriving[position_of(key, names) or 0].column for key in keys or ())
    return scripts
