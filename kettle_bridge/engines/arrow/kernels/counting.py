import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.kernel import kernel
from kettle_bridge.plan.functions import counting


@kernel(counting.counter_value)
def counter_value(row_number: pa.Array, *, start: int, increment: int, period: int | None = None) -> pa.Array:
    before = row_number.to_numpy() - 1
    return pa.array(start + increment * (before % period if period and period <= before.max() else before))


@kernel(counting.round_of)
def round_of(row_number: pa.Array, *, turns: int) -> pa.Array:
    return pc.divide(pc.subtract(row_number, 1), turns)


@kernel(counting.average)
def average(total: pa.Array, count: pa.Array) -> pa.Array | None:
    if total.type == pa.string():
        return None
    return pc.divide(total, pc.if_else(pc.equal(count, 0), None, count).cast(total.type))
