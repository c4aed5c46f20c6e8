import json

import pyarrow as pa

from kettle_bridge.engines.arrow.kernel import kernel
from kettle_bridge.plan.functions import json_rows
from kettle_bridge.values.types import STRING, ListOf, to_column


@kernel(json_rows.json_cells)
def json_cells(rows: pa.Array) -> pa.Array:
    return to_column(json.loads(f"[{','.join(rows.fill_null('null').to_pylist())}]"), ListOf(STRING))
