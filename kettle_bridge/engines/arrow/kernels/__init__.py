"""Vectorised forms of the plan's functions. Importing this package registers them all."""

# ruff: noqa: F401
from kettle_bridge.engines.arrow.kernel import KERNELS
from kettle_bridge.engines.arrow.kernels import (
    aggregates,
    arithmetic,
    bignumbers,
    choice,
    conversion,
    counting,
    dates,
    digests,
    formula,
    java,
    javascript,
    json_rows,
    logic,
    mapping,
    ordering,
    predicates,
    regex,
    serializing,
    text,
    windows,
    xml_rows,
)

kernel_for = KERNELS.get
