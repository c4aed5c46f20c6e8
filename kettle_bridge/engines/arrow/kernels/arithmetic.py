"""Kernels for Integers and Numbers. BigNumbers, which are held as text, are left to the exact forms."""

import decimal
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.batch import Data
from kettle_bridge.engines.arrow.kernel import Partial, kernel
from kettle_bridge.jdk.numbers import HALF_CEILING
from kettle_bridge.plan.functions import arithmetic as functions

_TO_NEAREST = (HALF_CEILING, decimal.ROUND_HALF_UP, decimal.ROUND_HALF_DOWN, decimal.ROUND_HALF_EVEN)
# Below this size, scaling a Number errs by far less than the margin that is kept around a half.
_LARGEST_SCALED, _MARGIN = 1e12, 1e-3


def _unless_big(compute: Callable[..., pa.Array]) -> Callable[..., pa.Array | None]:
    return lambda *operands: None if operands[0].type == pa.string() else compute(*operands)


kernel(functions.add, takes_scalars=True)(_unless_big(pc.add))
kernel(functions.subtract, takes_scalars=True)(_unless_big(pc.subtract))
kernel(functions.multiply, takes_scalars=True)(_unless_big(pc.multiply))
kernel(functions.absolute)(_unless_big(pc.abs))
kernel(functions.divide_numbers, takes_scalars=True)(pc.divide)
kernel(functions.square_root)(pc.sqrt)
kernel(functions.ceiling)(pc.ceil)
kernel(functions.floor)(pc.floor)


@kernel(functions.divide_integers)
def divide_integers(left: pa.Array, right: pa.Array) -> Partial:
    awkward = pc.or_(pc.equal(right, 0), pc.equal(right, -1))
    return Partial(pc.divide(left, pc.if_else(awkward, 1, right)), awkward)


@kernel(functions.remainder_of_integers)
def remainder_of_integers(left: pa.Array, right: pa.Array) -> Partial:
    quotients, awkward = divide_integers(left, right)
    return Partial(pc.subtract(left, pc.multiply(quotients, right)), awkward)


@kernel(functions.not_negative)
def not_negative(number: pa.Array) -> Partial:
    return Partial(number, pc.invert(pc.greater_equal(number, 0.0)))


@kernel(functions.truncate)
def truncate(number: pa.Array) -> Partial:
    fits = pc.less(pc.abs(number), 2.0**63)
    return Partial(pc.if_else(fits, number, 0.0).cast(pa.int64(), safe=False), pc.invert(fits))


@kernel(functions.round_to, takes_scalars=True)
def round_to(number: Data, places: Data, *, rounding: str) -> Partial | None:
    digits = places.as_py() if isinstance(places, pa.Scalar) else None
    if number.type != pa.float64() or digits is None or not 0 <= digits <= 15 or rounding not in _TO_NEAREST:
        return None
    scaled = pc.multiply(number, 10.0**digits)
    nearest = pc.floor(pc.add(scaled, 0.5))
    is_clear = pc.and_(
        pc.less(pc.abs(scaled), _LARGEST_SCALED), pc.less(pc.abs(pc.subtract(scaled, nearest)), 0.5 - _MARGIN)
    )
    return Partial(pc.divide(nearest, 10.0**digits), pc.invert(is_clear))
