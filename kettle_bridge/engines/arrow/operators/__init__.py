"""A runner for each operator of the plan. Importing this package registers them all."""

# ruff: noqa: F401
from kettle_bridge.engines.arrow.operators import (
    aggregate,
    external,
    join,
    merge_join,
    row_by_row,
    sort,
    sorted_merge,
    union,
    wait,
    window,
)
