"""How a function gets a vectorised form."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from kettle_bridge.plan.expressions import Function


class Partial(NamedTuple):
    """A kernel's result for the common case. Rows where `inexact` is true are done again by the exact form."""

    values: pa.Array
    inexact: pa.Array


@dataclass(frozen=True)
class Kernel:
    run: Callable[..., pa.Array | Partial | None]
    takes_scalars: bool


KERNELS: dict[Function, Kernel] = {}


def kernel(function: Function, takes_scalars: bool = False) -> Callable[[Any], Any]:
    """Register a kernel: it takes an array for each argument, and the function's options.

    It returns exactly what the exact form would, nulls included, or a `Partial`, or None to leave the whole batch to
    the exact form. It never fails: rows that would are `inexact`. With `takes_scalars`, constant arguments come as
    scalars, though never all of them. Functions without a kernel run once for each distinct value.
    """

    def register(run: Any) -> Any:
        KERNELS[function] = Kernel(run, takes_scalars)
        return run

    return register


@dataclass(frozen=True)
class DecimalKernel:
    run: Callable[..., Any]
    parses: bool


DECIMAL_KERNELS: dict[Function, DecimalKernel] = {}


def decimal_kernel(function: Function, parses: bool = True) -> Callable[[Any], Any]:
    """Register a kernel for calls that take or give BigNumbers, which it gets and gives as `Decimals`.

    If it returns None, the ordinary kernel has its turn. Unless it `parses`, that one takes BigNumbers that are text.
    """

    def register(run: Any) -> Any:
        DECIMAL_KERNELS[function] = DecimalKernel(run, parses)
        return run

    return register
