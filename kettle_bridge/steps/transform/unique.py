from kettle_bridge.plan.functions import aggregates
from kettle_bridge.plan.grouping import Measures, keyed
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.steps.transform.duplicates import reject_duplicates
from kettle_bridge.values.types import INTEGER

_CODE = "UNR001"


@step_type(
    "Unique",
    "Unique Rows",
    error_code=_CODE,
    limits="Refuses an error hop unless duplicates are redirected.",
    traits=Trait.KEEPS_VALUES,
)
def unique(step: Step) -> Stream:
    rows, entries = step.input, step.options.all("fields/field")
    for entry in entries:
        field = rows[entry.text("name")]
        ignores_case = (entry.text("case_insensitive") or "").upper() != "N"
        rows = rows.put(rows.position(field.name), field.holder.changed(case_insensitive=ignores_case), field.value)
    rows, keys = keyed(rows, [rows[name] for name in [entry.text("name") for entry in entries] or rows.names])
    first = reject_duplicates(step, rows, keys, adjacent=True, code=_CODE) if step.has_error_hop else None
    groups = Measures(rows, keys)
    if not step.options.flag("count_rows"):
        return first or groups.aggregate()
    size = groups.of(aggregates.count_rows)
    holder = step.new_field(step.options.text("count_field"), INTEGER, length=10, precision=0)
    return groups.aggregate().append(holder, size)
