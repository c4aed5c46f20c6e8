"""Times PDI fed inside its own JVM, which is what the bridge's speed is measured against."""

from os import PathLike
from pathlib import Path

import pyarrow as pa

from kettle_bridge.documents.install import find_install
from kettle_bridge.engines.host_columns import kettle_type
from kettle_bridge.engines.pdi import batches
from kettle_bridge.engines.pdi.runtime import Launch, borrow

SAMPLE_ROWS = 100_000


def pdi_alone_seconds(
    ktr: str | PathLike[str], table: pa.Table, rows: int | None = None, sample_rows: int = SAMPLE_ROWS
) -> float:
    """Seconds for `rows` rows (by default as many as the table has), drawn in turn from the table's first ones.

    The table has the columns of the INPUT step, in its order. The sample is Java objects before the clock starts,
    and the output rows are dropped. The JVM is the one that the bridge uses for en_US and UTC.
    """
    sample = table.slice(0, sample_rows)
    types = [str(kettle_type(column.type)) for column in sample.columns]
    encoded = batches.encode([column.combine_chunks() for column in sample.columns], types, sample.num_rows)
    source = Path(__file__).with_name("PdiBaseline.java").read_text("utf-8")
    with borrow(Launch(find_install(), "en_US", "UTC")) as runtime, runtime.jvm.calling():
        baseline = runtime.jvm.compile(source, "kettlebridge.PdiBaseline").newInstance()
        return float(baseline.seconds(str(Path(ktr).absolute()), encoded, rows or table.num_rows))
