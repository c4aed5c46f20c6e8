"""How a function gets a vectorised form."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import pyarrow as pa

from kettle_bridge.plan import functions
from kettle_bridge.plan.expressions import Function


class Partial(NamedTuple):
    """A kernel's result for the common case. Rows where `inexact` is true are done again by the exact form."""

    values: pa.Array
    inexact: pa.Array


@dataclass(frozen=True)
class Kernel:
    run: Callable[..., pa.Array | Partial | None]
    takes_scalars: bool


_KERNELS: dict[Function, Kernel] = {}


def kernel(function: Function, takes_scalars: bool = False) -> Callable[[Any], Any]:
    """Register a kernel: it takes an array for each argument, and the function's options.

    It returns exactly what the exact form would, nulls included, or a `Partial`, or None to leave the whole batch to
    the exact form. It never fails: rows that would are `inexact`. With `takes_scalars`, constant arguments come as
    scalars, though never all of them. Functions without a kernel run once for each distinct value.
    """

    def register(run: Any) -> Any:
        _KERNELS[function] = Kernel(run, takes_scalars)
        return run

    return register


def kernel_for(function: Function) -> Kernel | None:
    _import_kernels(function.__module__)
    return _KERNELS.get(function)


@cache
def _import_kernels(function_module: str) -> None:
    package, _, name = function_module.rpartition(".")
    mirror = f"{__package__}.kernels.{name}"
    if package == functions.__name__ and find_spec(mirror):
        import_module(mirror)
