"""Rows out of a JSON document."""

import json
from decimal import Decimal
from json.encoder import encode_basestring_ascii
from typing import Any

from kettle_bridge.errors import RowError
from kettle_bridge.jdk.numbers import INT_MAX, INT_MIN, LONG_MAX, LONG_MIN
from kettle_bridge.plan.expressions import function
from kettle_bridge.values.json_path import compile_path
from kettle_bridge.values.json_text import read_json, text_of
from kettle_bridge.values.types import BIGNUMBER, INTEGER, NUMBER, STRING, KettleType, ListOf

_CLASSES: dict[KettleType, Any] = {INTEGER: int, NUMBER: float, BIGNUMBER: Decimal}


@function(ListOf(STRING))
def json_rows(
    text: str,
    *,
    paths: tuple[str, ...],
    kinds: tuple[KettleType, ...],
    missing_is_null: bool,
    may_be_missing: bool,
    keep_null_rows: bool,
) -> list[str]:
    """Row n has the nth value of each path, in the form that `json_cells` reads."""
    document = read_json(text)
    if document is None:
        raise RowError("the JSON document is null")
    columns = [compile_path(path, missing_is_null).read(document) for path in paths]
    if set(map(len, columns)) == {1} and (may_be_missing or [None] not in columns):
        return [_row_text([column[0] for column in columns], kinds)]
    size = max(map(len, columns), default=0)
    for path, column in zip(paths, columns, strict=True):
        if column and len(column) != size:
            raise RowError(f"the path {path} gives {len(column)} values, but another gives {size}")
        if not may_be_missing and all(value is None for value in column):
            raise RowError(f"the path {path} finds nothing; correct it, or let the step ignore missing paths")
    rows = [[column[at] if column else None for column in columns] for at in range(max(size, 1))]
    if size > 1 and not keep_null_rows:
        rows = [row for row in rows if any(value is not None for value in row)]
    return [_row_text(row, kinds) for row in rows]


@function(ListOf(STRING), can_fail=False)
def json_cells(row: str) -> list[str | None]:
    """Two for each path: its value as text to convert, or else as a number that already has its field's type."""
    return json.loads(row)


@function(lambda _, kind: kind, can_fail=False)
def json_number(text: str, *, kind: KettleType) -> Any:
    return _CLASSES[kind](text)


def _row_text(row: list[Any], kinds: tuple[KettleType, ...]) -> str:
    return f"[{','.join(map(_cells, row, kinds))}]"


def _cells(value: Any, kind: KettleType) -> str:
    if value is None or type(value) is str:
        return "null,null" if value is None else f"{encode_basestring_ascii(value)},null"
    # A whole number is a Long only if it does not fit an int.
    is_ready = type(value) is _CLASSES.get(kind) and (
        kind is not INTEGER or (LONG_MIN <= value <= LONG_MAX and not INT_MIN <= value <= INT_MAX)
    )
    return f'null,"{value}"' if is_ready else f"{encode_basestring_ascii(text_of(value))},null"
