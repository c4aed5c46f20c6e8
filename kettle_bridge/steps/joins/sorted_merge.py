from kettle_bridge.plan.grouping import merged_streams
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.joins.two_streams import require_same_layout
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import STRING


@step_type(
    "SortedMerge",
    "Sorted Merge",
    limits="Refuses streams that differ in a key's direction, case or trimming.",
    traits=Trait.ORDERS_INPUTS,
)
def sorted_merge(step: Step) -> Stream:
    # Among equal first rows, Kettle takes that of the last hop.
    streams = [step.input_from(name) for name in reversed(list(step.incoming))] or [step.input]
    entries = step.options.all("fields/field")
    names = [entry.text("name") for entry in entries]
    rows = streams[0] if len(streams) == 1 else _merge(step, streams, names)
    for name, entry in zip(names, entries, strict=True):
        holder = rows[name].holder.changed(sorted_descending=not entry.flag("ascending"))
        rows = rows.put(rows.position(name), holder, rows[name].value)
    return rows


def _merge(step: Step, streams: list[Stream], names: list[str | None]) -> Stream:
    """The direction that counts is the one that the fields arrive with, not the one that the step is set to."""
    for other in streams[1:]:
        require_same_layout(step, streams[0], other)
    for name in names:
        holders = [stream[name].holder for stream in streams]
        rules = {(h.sorted_descending, *((h.case_insensitive, h.trim) if h.type is STRING else ())) for h in holders}
        if len(rules) > 1:
            raise step.unsupported(
                f"field '{name}': its streams are sorted in different ways; sort them alike", "unlike sorts"
            )
    return merged_streams(streams, names)
