"""The public names for writing a step type in a package of your own. See docs/writing-a-step.md."""

from kettle_bridge.errors import RowError
from kettle_bridge.plan.conversion import (
    as_bignumber,
    as_binary,
    as_boolean,
    as_date,
    as_integer,
    as_number,
    as_string,
    as_timestamp,
    convert,
)
from kettle_bridge.plan.expressions import Literal, function, when
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.context import Routed, Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import BIGNUMBER, BINARY, BOOLEAN, DATE, INTEGER, NUMBER, STRING, TIMESTAMP, ListOf

__all__ = [
    "BIGNUMBER",
    "BINARY",
    "BOOLEAN",
    "DATE",
    "INTEGER",
    "NUMBER",
    "STRING",
    "TIMESTAMP",
    "Field",
    "ListOf",
    "Literal",
    "Routed",
    "RowError",
    "Step",
    "Stream",
    "Trait",
    "as_bignumber",
    "as_binary",
    "as_boolean",
    "as_date",
    "as_integer",
    "as_number",
    "as_string",
    "as_timestamp",
    "convert",
    "function",
    "step_type",
    "when",
]
