"""How a transformation's rows may be shared out between processes without changing the result."""

from dataclasses import dataclass
from enum import Enum


class Scope(Enum):
    ROW = "row by row"
    KEYED = "keyed"
    WHOLE = "whole stream"


@dataclass(frozen=True)
class Partitioning:
    scope: Scope
    # KEYED: rows that agree on these input columns, counting empty text as null, must meet in one process, in their
    # order. Other rows may share it. The rows of each key then come out as in Kettle, but the keys in any order.
    keys: tuple[str, ...] = ()
    # Whether each row in gives exactly one row out, in its place. None: only a run can tell.
    one_to_one: bool | None = None
    reasons: tuple[str, ...] = ()  # why it is not row by row, or not one to one
    unknown_steps: tuple[str, ...] = ()  # the user may declare these row by row or keyed
    # WHOLE: it is enough that rows meet which agree on these text columns when case is ignored.
    caseless_keys: tuple[str, ...] = ()
