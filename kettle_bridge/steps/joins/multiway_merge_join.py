"""Multiway Merge Join, as one two-way merge after another."""

from dataclasses import dataclass

from kettle_bridge.plan.expressions import Column, when
from kettle_bridge.plan.functions.aggregates import first
from kettle_bridge.plan.functions.logic import all_of, is_not_null
from kettle_bridge.plan.functions.windows import row_number
from kettle_bridge.plan.grouping import as_columns, keyed, widened
from kettle_bridge.plan.operators import MergeJoin
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait


@dataclass(frozen=True)
class _Side:
    rows: Stream
    keys: tuple[Column, ...]
    runs: tuple[Column, ...]  # for each stream in it, the number of its run of equal keys; null where it has no row


@step_type(
    "MultiwayMergeJoin",
    "Multiway Merge Join",
    limits="Keys that differ between the streams in type, direction or how they compare.",
    traits=Trait.ORDERS_INPUTS,
)
def multiway_merge_join(step: Step) -> Stream:
    options, kind = step.options, (step.options.text("join_type") or "").upper()
    if kind not in ("INNER", "FULL OUTER"):
        raise step.error(f"there is no join type '{kind}'. Use INNER or FULL OUTER.")
    names = [options.text(f"step{at}") or "" for at in range(options.integer("number_input", 0))]
    key_lists = [(key.value or "").split(",") for key in options.all("keys/key")]
    if not names or len(key_lists) < len(names):
        raise step.error("it needs input steps, and keys for each. Add them.")
    hops = {hop.lower() for hop in step.incoming}
    # A stream behind a disabled hop is left out.
    used = [
        (name, keys)
        for name, keys in zip(names, key_lists, strict=False)
        if name.lower() in hops or not step.document.find(name)
    ]
    if not used or len({name.lower() for name, _ in used}) < len(used):
        raise step.unsupported("reading no stream, or one stream twice, is not supported")
    streams = [step.input_from(name) for name, _ in used]
    keys = [[rows[key] for key in names] for rows, (_, names) in zip(streams, used, strict=True)]
    if len({tuple(map(_comparison, each)) for each in keys}) > 1:
        raise step.unsupported("keys that differ in number, type, direction or letter case are not supported")
    descending = tuple(key.holder.sorted_descending for key in keys[0])
    joined = _side(streams[0], keys[0])
    for rows, own_keys in zip(streams[1:], keys[1:], strict=True):
        joined = _merged(step, joined, _side(rows, own_keys), descending)
    return joined.rows.where(all_of(*map(is_not_null, joined.runs))) if kind == "INNER" else joined.rows


def _comparison(key: Field) -> object:
    return key.type, key.holder.case_insensitive, key.holder.sorted_descending


def _side(rows: Stream, fields: list[Field]) -> _Side:
    rows, keys = keyed(rows, fields)
    rows, number = rows.window(row_number())
    rows, run = rows.window(first(number), keys)
    return _Side(rows, keys, (run,))


def _merged(step: Step, earlier: _Side, later: _Side, descending: tuple[bool, ...]) -> _Side:
    """The later stream is the left side, since Kettle goes through the first stream's rows fastest."""
    carried = (*(field.column for field in earlier.rows.fields), *earlier.keys, *earlier.runs)
    copy = {column: Column(column.type, column.label) for column in carried}
    sides = later.rows.operator, earlier.rows.operator, later.keys, earlier.keys
    right_columns = {new: old for old, new in copy.items()}
    join = MergeJoin(step.origin, *sides, right_columns, True, True, descending, (later.runs, earlier.runs))
    rows = later.rows.on(join).select(Field(field.holder, copy[field.column]) for field in earlier.rows.fields)
    has_later = is_not_null(later.runs[0])
    keys = (when(has_later, own, copy[other]) for own, other in zip(later.keys, earlier.keys, strict=True))
    rows, merged_keys = as_columns(widened(rows, later.rows.fields), keys)
    return _Side(rows, merged_keys, (*(copy[run] for run in earlier.runs), *later.runs))
