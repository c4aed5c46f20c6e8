from kettle_bridge.documents.element import to_int
from kettle_bridge.plan.expressions import Column, Literal, when
from kettle_bridge.plan.functions.counting import round_of
from kettle_bridge.plan.functions.logic import all_of, has_turn, is_not_null, same_integer
from kettle_bridge.plan.functions.windows import row_number, running_total, shifted
from kettle_bridge.plan.grouping import Measures, keyed, merged, sort
from kettle_bridge.plan.operators import SortKey
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import INTEGER, STRING

# Below this `sort_size`, the order that Kettle's temporary files give to equal rows is reproduced, one row at a time.
_LEAST_USUAL_SORT_SIZE = 5_000


@step_type(
    "SortRows",
    "Sort Rows",
    limits="Refuses a collator. Equal rows keep their order; PDI shuffles them once there are more rows than a "
    "sort size of 5,000 or above.",
    traits=Trait.KEEPS_VALUES,
)
def sort_rows(step: Step) -> Stream:
    incoming, entries = step.input, step.options.all("fields/field")
    fields = list(incoming.fields)
    for entry in entries:
        field = incoming[entry.text("name")]
        if entry.flag("collator_enabled") and field.type is STRING:
            raise step.unsupported(f"field '{field.name}': sorting with a collator is not supported", "collator")
        fields[incoming.position(field.name)] = field.changed(
            storage=None,
            stored_mask=None,
            sorted_descending=not entry.flag("ascending"),
            case_insensitive=not entry.flag("case_sensitive", True),
        )
    rows = incoming.select(fields)
    by = [rows[entry.text("name")] for entry in entries]
    rows, keys = keyed(rows, by)
    order = [SortKey(key, field.holder.sorted_descending) for key, field in zip(keys, by, strict=True)]
    presorted = [incoming[entry.text("name")] for entry in entries if entry.flag("presorted")]
    size, unique = to_int(step.resolve(step.options.text("sort_size")), -1), step.options.flag("unique_rows")
    if 0 < size < _LEAST_USUAL_SORT_SIZE:
        if presorted:
            raise step.unsupported("presorted fields with a sort size below 5,000 are not supported")
        rows = _through_files(rows, order, size, unique)
    else:
        if presorted:
            rows, stretch = _stretches(rows, presorted)
            order.insert(0, SortKey(stretch))
        rows = sort(rows, order)
    return _distinct(rows, order) if unique else rows


def _distinct(rows: Stream, order: list[SortKey]) -> Stream:
    return Measures(rows, [key.column for key in order]).aggregate()


def _stretches(rows: Stream, presorted: list[Field]) -> tuple[Stream, Column]:
    """Numbers the stretches that are sorted one by one. Kettle overlooks a change just after it has started one."""
    rows, keys = keyed(rows, presorted)
    rows, in_run = rows.window(row_number(), keys)
    rows, earlier = rows.window(shifted(in_run, offset=-1))
    rows, changed = rows.compute(all_of(same_integer(in_run, Literal(1, INTEGER)), is_not_null(earlier)))
    rows, in_changes = rows.window(row_number(), [changed])
    noticed = all_of(changed, has_turn(in_changes, turn=0, turns=2))
    rows, starts = rows.compute(when(noticed, Literal(1, INTEGER), Literal(0, INTEGER)))
    return rows.window(running_total(starts))


def _through_files(rows: Stream, order: list[SortKey], size: int, unique: bool) -> Stream:
    rows, number = rows.window(row_number())
    rows, file = rows.compute(round_of(number, turns=size))
    in_files = [SortKey(file), *order]
    rows = _distinct(sort(rows, in_files), in_files) if unique else sort(rows, in_files)
    return merged(rows, file, order)
