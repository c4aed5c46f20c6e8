"""Fields to and from the tables that `java/Fields.java` reads and writes, and columns of types that Kettle lacks."""

from collections.abc import Collection, Iterable, Sequence

import pyarrow as pa

from kettle_bridge.engines.pdi import batches
from kettle_bridge.errors import Origin
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import Foreign, KettleType

# A foreign column is a Serializable field in PDI. Its mask, which survives renaming, says which type it has.
_FOREIGN_MASK = "host type "
_FORMATS = (
    *("length", "precision", "decimal_symbol", "grouping_symbol", "currency_symbol", "trim", "encoding"),
    *("date_locale", "date_timezone", "date_lenient", "lenient_number", "output_padding", "case_insensitive"),
)


def type_name(holder: FieldHolder) -> str:
    return "Serializable" if isinstance(holder.type, Foreign) else str(holder.type)


def encode_fields(fields: Iterable[FieldHolder], unformatted: Collection[FieldHolder] = ()) -> bytes:
    """The `unformatted` fields are left with the formats that PDI gives a new field."""
    rows = []
    for holder in fields:
        mask = f"{_FOREIGN_MASK}{holder.type}" if isinstance(holder.type, Foreign) else holder.mask
        formats = [mask, *(getattr(holder, name) for name in _FORMATS)]
        if holder in unformatted and not isinstance(holder.type, Foreign):
            formats = [None] * len(formats)
        rows.append([holder.name, type_name(holder), *(None if each is None else str(each) for each in formats)])
    return batches.encode_text(rows)


def decode_fields(
    table: str, origin: Origin, environment: Environment, foreign: Sequence[Foreign] = ()
) -> list[tuple[FieldHolder, str | None]]:
    """Each field, with the name of the step that PDI says made it."""
    foreign_by_mask = {f"{_FOREIGN_MASK}{kind}": kind for kind in foreign}
    fields = []
    for name, described, length, precision, mask, decimal, group, currency, trim, maker in batches.decode_rows(table):
        kind = KettleType.named(described) or foreign_by_mask.get(mask)
        if kind is None or not name:
            raise origin.error(
                f"field '{name}' has the type {described}, which no host has. "
                "Give it a name and one of Kettle's eight types, or remove it, with a Select Values step."
            )
        holder = FieldHolder(name, kind, int(length), int(precision), mask, decimal, group, currency, trim)
        fields.append((holder.changed(environment=environment), maker))
    return fields


def pack_foreign(column: pa.Array) -> pa.Array:
    """Each value as the bytes of a batch of one row."""
    batch = pa.record_batch([column], names=["value"])
    valid = column.is_valid().to_pylist()
    return pa.array(
        [batch.slice(row, 1).serialize().to_pybytes() if valid[row] else None for row in range(len(column))],
        pa.binary(),
    )


def unpack_foreign(column: pa.Array, kind: Foreign) -> pa.Array:
    schema, null = pa.schema([("value", kind.arrow_type)]), pa.nulls(1, kind.arrow_type)
    return pa.concat_arrays(
        [
            null if packed is None else pa.ipc.read_record_batch(pa.py_buffer(packed), schema).column(0)
            for packed in column.to_pylist()
        ]
    )
