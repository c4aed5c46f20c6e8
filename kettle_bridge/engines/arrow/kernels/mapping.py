import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.kernel import kernel
from kettle_bridge.plan.functions import mapping


@kernel(mapping.map_text)
def map_text(text: pa.Array, *, table: mapping.TextTable, default: str | None) -> pa.Array:
    keys = pa.array([*table.entries, None], pa.string())
    values = pa.array([*table.entries.values(), table.entries.get("", default), default], pa.string())
    return values.take(pc.index_in(text, keys).fill_null(len(keys)))
