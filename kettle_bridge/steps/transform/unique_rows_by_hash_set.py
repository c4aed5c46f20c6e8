from kettle_bridge.documents.element import to_int
from kettle_bridge.plan.conversion import as_binary
from kettle_bridge.plan.field_comparison import hash_key, java_hash
from kettle_bridge.plan.grouping import Measures, as_columns
from kettle_bridge.plan.lazy import stored_text
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.steps.transform.duplicates import reject_duplicates
from kettle_bridge.values.types import BINARY

_CODE = "UNRH001"


@step_type(
    "UniqueRowsByHashSet",
    "Unique Rows (HashSet)",
    error_code=_CODE,
    limits="Refuses an error hop unless duplicates are redirected, and a limit on their number.",
    traits=Trait.KEEPS_VALUES,
)
def unique_rows_by_hash_set(step: Step) -> Stream:
    rows = step.input
    fields = [rows[name] for name in [entry.text("name") for entry in step.options.all("fields/field")] or rows.names]
    fields = [_as_stored(rows, field) for field in fields]
    # Unless it stores the values, Kettle takes any two rows with the same hash code for duplicates.
    rows, keys = as_columns(rows, map(hash_key, fields) if step.options.flag("store_values") else [java_hash(fields)])
    handling = step.definition.error_handling
    if handling is None or not step.has_error_hop:
        return Measures(rows, keys, adjacent=False).aggregate()
    if to_int(step.resolve(handling.text("max_errors")), -1, bits=64) > 0:
        raise step.unsupported("a limit on the number of duplicates is not supported, since Kettle counts each twice")
    return reject_duplicates(step, rows, keys, adjacent=False, code=_CODE)


def _as_stored(rows: Stream, field: Field) -> Field:
    """Of a lazy field, Kettle compares the file's bytes."""
    text, storage = stored_text(rows, field), field.holder.storage
    return Field(storage.changed(type=BINARY), as_binary(Field(storage, text))) if text and storage else field
