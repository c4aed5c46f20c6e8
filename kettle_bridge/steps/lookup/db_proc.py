"""Call DB Procedure: a call for each row, whose result and OUT arguments become fields."""

from kettle_bridge.connectors.databases.driver import Procedure
from kettle_bridge.connectors.databases.statements import ProcedureCall
from kettle_bridge.plan.operators import Write
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.databases import resource, run_program, server_connection
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import BINARY, TIMESTAMP


def _resources(step: Step) -> list[Resource]:
    return resource(step, Access.CALL, "procedure", step.resolve(step.options.text("procedure")))


@step_type(
    "DBProc",
    "Call DB Procedure",
    error_code="DBP001",
    limits="Refuses an INOUT argument whose type is not its field's, and on PostgreSQL without auto-commit the rows "
    "after a failed call.",
    traits=Trait.HAS_EFFECTS,
    resources=_resources,
)
def call_procedure(step: Step) -> Stream:
    options, incoming = step.options, step.input
    rows = incoming if step.incoming else step.constant_rows([], [()])
    listed = [(each, (each.text("direction") or "").upper()) for each in options.all("lookup/arg")]
    if any(direction not in ("IN", "OUT", "INOUT") for _, direction in listed):
        raise step.error("an argument's direction is not IN, OUT or INOUT. Choose one.")
    returned = [(options.child("result"), "OUT")] if options.text("result/name") else []
    given = [rows[each.text("name")] for each, direction in listed if direction != "OUT"]
    taken = [(_result(step, e.text("name"), e.text("type")), way) for e, way in (*returned, *listed) if way != "IN"]
    call = ProcedureCall(
        origin=step.origin,
        connection=server_connection(step),
        arguments=[field.holder for field in given],
        results=[holder for holder, _ in taken],
        catches=step.has_error_hop,
        procedure=Procedure(_resources(step)[0].name, tuple(direction for _, direction in listed), bool(returned)),
        in_transaction=(options.text("auto_commit") or "").upper() == "N",
    )
    rows, columns = run_program(rows, Write, call, [field.value for field in given], _resources(step))
    for (holder, direction), column in zip(taken, columns, strict=True):
        if direction == "OUT":
            rows = rows.append(holder, column)
        elif rows[holder.name].type is holder.type:
            rows = rows.put(rows.position(holder.name), rows[holder.name].holder, column)
        else:
            raise step.unsupported(f"the INOUT argument '{holder.name}' must have the type of its field")
    return rows


def _result(step: Step, name: str | None, type_name: str | None) -> FieldHolder:
    kind = step.type_named(type_name)
    if kind is None or kind in (TIMESTAMP, BINARY):
        raise step.error(f"PDI cannot take '{name}' from a procedure as the type '{type_name}'. Choose another type.")
    return step.new_field(name, kind)
