from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.batch import Data
from kettle_bridge.engines.arrow.kernel import kernel
from kettle_bridge.plan.functions import logic

kernel(logic.is_null)(pc.is_null)
kernel(logic.is_not_null)(pc.is_valid)
kernel(logic.coalesce, takes_scalars=True)(pc.coalesce)
kernel(logic.same_integer, takes_scalars=True)(pc.equal)
kernel(logic.greater_integer, takes_scalars=True)(pc.greater)


def _definite(condition: Data) -> Data:
    return pc.fill_null(condition, False)


@kernel(logic.negate)
def negate(condition: pa.Array) -> pa.Array:
    return pc.invert(_definite(condition))


@kernel(logic.all_of)
def all_of(*conditions: pa.Array) -> pa.Array:
    return reduce(pc.and_, map(_definite, conditions))


@kernel(logic.any_of)
def any_of(*conditions: pa.Array) -> pa.Array:
    return reduce(pc.or_, map(_definite, conditions))


@kernel(logic.has_turn)
def has_turn(row_number: pa.Array, *, turn: int, turns: int) -> pa.Array:
    return pa.array((row_number.to_numpy() - 1) % turns == turn)


@kernel(logic.make_list)
def make_list(*values: pa.Array) -> pa.Array:
    rows, size = len(values[0]), len(values)
    by_row = np.arange(rows * size).reshape(size, rows).T.ravel()
    return pa.ListArray.from_arrays(np.arange(rows + 1, dtype=np.int32) * size, pa.concat_arrays(values).take(by_row))


@kernel(logic.element)
def element(values: pa.Array, *, index: int) -> pa.Array:
    present = pc.greater(values.value_lengths(), index)
    return values.values.take(pc.if_else(present, pc.add(values.offsets[:-1], index), None))


@kernel(logic.list_length)
def list_length(values: pa.Array) -> pa.Array:
    return values.value_lengths().cast(pa.int64())
