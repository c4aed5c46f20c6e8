"""Vectorised forms of the plan's functions. Importing this package registers them all."""

# ruff: noqa: F401
from kettle_bridge.engines.arrow.kernel import KERNELS
from kettle_bridge.engines.arrow.kernels import (
    aggregates,
    arithmetic,
    choice,
    conversion,
    counting,
    dates,
    java,
    logic,
    mapping,
    ordering,
    predicates,
    regex,
    serializing,
    text,
    windows,
)

kernel_for = KERNELS.get
