from collections.abc import Callable
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.batch import Data
from kettle_bridge.engines.arrow.kernel import kernel
from kettle_bridge.plan.functions import predicates


def _with_constant_part(test: Callable[[pa.Array, str], pa.Array], text: Data, part: Data) -> pa.Array | None:
    return test(text, part.as_py()) if isinstance(part, pa.Scalar) and part.as_py() else None


kernel(predicates.contains, takes_scalars=True)(partial(_with_constant_part, pc.match_substring))
kernel(predicates.starts_with, takes_scalars=True)(partial(_with_constant_part, pc.starts_with))
kernel(predicates.ends_with, takes_scalars=True)(partial(_with_constant_part, pc.ends_with))


@kernel(predicates.is_in)
def is_in(text: pa.Array, *, values: tuple[str, ...]) -> pa.Array:
    return pc.if_else(text.is_valid(), pc.is_in(text, pa.array(values, pa.string())), None)
