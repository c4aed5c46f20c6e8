import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.batch import Data
from kettle_bridge.engines.arrow.kernel import Partial, kernel
from kettle_bridge.jdk.strings import CONTROLS_AND_SPACE
from kettle_bridge.plan.functions import java

_COMPARISONS = {
    "==": pc.equal,
    "!=": pc.not_equal,
    "<": pc.less,
    "<=": pc.less_equal,
    ">": pc.greater,
    ">=": pc.greater_equal,
}


@kernel(java.not_null)
def not_null(values: pa.Array, *, name: str) -> Partial:
    return Partial(values, values.is_null())


@kernel(java.compare_numbers, takes_scalars=True)
def compare_numbers(left: Data, right: Data, *, operator: str) -> pa.Array:
    return _COMPARISONS[operator](left, right)


@kernel(java.low_32_bits)
def low_32_bits(numbers: pa.Array) -> pa.Array:
    return numbers.cast(pa.int32(), safe=False).cast(pa.int64())


@kernel(java.trim_controls)
def trim_controls(texts: pa.Array) -> pa.Array:
    return pc.ascii_trim(texts, CONTROLS_AND_SPACE)
