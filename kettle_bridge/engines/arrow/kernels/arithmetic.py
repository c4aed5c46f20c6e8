"""Kernels for Integers and Numbers. Those for BigNumbers are in `bignumbers`."""

import decimal
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.batch import Data, as_array
from kettle_bridge.engines.arrow.decimals import Decimals
from kettle_bridge.engines.arrow.kernel import Partial, kernel
from kettle_bridge.engines.arrow.kernels import bignumbers
from kettle_bridge.engines.arrow.keys import flags
from kettle_bridge.jdk.numbers import HALF_CEILING, ROUNDING_MODES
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
    if number.type == pa.int64() and digits is not None and digits in range(2**31):
        return Partial(number, pa.repeat(False, len(number)))
    if number.type != pa.float64():
        return None
    if digits is None or not 0 <= digits <= 15 or rounding not in _TO_NEAREST:
        return _by_printed_digits(number, places, rounding)
    scaled = pc.multiply(number, 10.0**digits)
    nearest = pc.floor(pc.add(scaled, 0.5))
    is_clear = pc.and_(
        pc.less(pc.abs(scaled), _LARGEST_SCALED), pc.less(pc.abs(pc.subtract(scaled, nearest)), 0.5 - _MARGIN)
    )
    if is_clear.false_count * 50 > len(number):
        return _by_printed_digits(number, places, rounding)
    return Partial(pc.divide(nearest, 10.0**digits), pc.invert(is_clear))


@kernel(functions.round_by_mode, takes_scalars=True)
def round_by_mode(number: Data, places: Data, mode: Data) -> Partial | None:
    modes = {-1: HALF_CEILING, **dict(enumerate(ROUNDING_MODES))}
    rounding = modes.get(mode.as_py()) if isinstance(mode, pa.Scalar) else None
    return round_to(number, places, rounding=rounding) if rounding else None


def _by_printed_digits(number: Data, places: Data, rounding: str) -> Partial | None:
    length = len(number if isinstance(number, pa.Array) else places)
    printed, left_out = Decimals.of_doubles(as_array(number, length))
    rounded = bignumbers.round_to(printed, as_array(places, length), rounding=rounding)
    return rounded and Partial(rounded.to_doubles(), pa.array(left_out))


@kernel(functions.remainder_of_numbers)
def remainder_of_numbers(left: pa.Array, right: pa.Array) -> pa.Array:
    with np.errstate(all="ignore"):
        rest = np.fmod(left.to_numpy(zero_copy_only=False), right.to_numpy(zero_copy_only=False))
    return pa.array(rest, mask=flags(pc.or_(left.is_null(), right.is_null())))
