"""Pieces of Spark SQL that mean the same under every setting of the session."""

import math
import re
from dataclasses import dataclass
from typing import Any

from kettle_bridge.engines.spark.schemas import held_as
from kettle_bridge.plan.expressions import Literal
from kettle_bridge.values.types import (
    BIGNUMBER,
    BINARY,
    BOOLEAN,
    NUMBER,
    STRING,
    TIMESTAMP,
    DataType,
    ListOf,
    to_column,
)

# Spark takes these for non-deterministic, so it neither folds them nor moves other conditions past them.
ALWAYS = "spark_partition_id() >= 0"
NEVER = "spark_partition_id() < 0"

# No quote, backslash or dollar: settings decide what Spark's parser makes of those.
_PLAIN_TEXT = re.compile(r"[ !#%&(-\[\]-~]*")


@dataclass(frozen=True)
class Sql:
    """A column's name or a constant, so it is cheap to repeat and needs no brackets."""

    text: str
    type: DataType
    constant: Literal | None = None

    def __str__(self) -> str:
        return self.text


def text(value: str) -> str:
    if _PLAIN_TEXT.fullmatch(value):
        return f"'{value}'"
    return f"CAST(X'{to_column([value], STRING)[0].as_py().encode().hex()}' AS STRING)"


def null(kind: DataType) -> str:
    return f"CAST(NULL AS {'TIMESTAMP_LTZ' if kind is TIMESTAMP else held_as(kind).simpleString()})"


def constant(value: Any, kind: DataType) -> str:
    if value is None:
        return null(kind)
    if isinstance(kind, ListOf):
        elements = [constant(each, kind.element) for each in value]
        return f"array({', '.join(elements)})" if elements else f"array_compact(array({null(kind.element)}))"
    if kind in (STRING, BIGNUMBER):
        return text(str(value))
    if kind is NUMBER:
        is_plain = math.isfinite(value) and value > 0
        return f"{float(value)!r}D" if is_plain else f"CAST('{float(value)!r}' AS DOUBLE)"
    if kind is BINARY:
        return f"X'{value.hex()}'"
    if kind is BOOLEAN:
        return "TRUE" if value else "FALSE"
    whole = f"{value}L" if value >= 0 else f"({value}L)"
    return f"timestamp_micros({whole})" if kind is TIMESTAMP else whole


def interpreted(value: str) -> str:
    """The same value, kept out of Spark's generated code: Java does not optimise a method that is too long."""
    return f"array_sort(array({value}))[0]"


def generated_calls(expression: str) -> int:
    """Roughly how much code Spark generates for it. It generates none for a lambda, or for `interpreted`."""
    return 1 if "array_sort(" in expression or " -> " in expression else expression.count("(") + 1


def sign_of(number: object) -> str:
    """False for a negative double, -0.0 included."""
    return f"(pow({number}, -1) >= 0)"


def is_ascii(value: object) -> str:
    return f"length({value}) = octet_length({value})"
