"""What a database write does, as plain data for the Spark engine and for lineage."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Assignment:
    column: str
    argument: int  # an index into the operator's arguments
    updated: bool = False  # whether an existing row gets the value too


@dataclass(frozen=True)
class Key:
    """One part of a WHERE clause."""

    column: str
    condition: str  # as the step has it: =, = ~NULL, <, BETWEEN, IS NULL and so on
    arguments: tuple[int, ...]


@dataclass(frozen=True)
class TableWrite:
    action: str  # insert, upsert, update, delete, synchronize, dimension, combination, or lookup in a dimension
    connection: str
    schema: str | None
    table: str | None
    columns: tuple[Assignment, ...] = ()
    keys: tuple[Key, ...] = ()
    truncate: bool = False
    table_argument: int | None = None  # the argument that names each row's table, in place of `table`
    returned: tuple[tuple[int, str], ...] = ()  # indexes into the operator's results, with the column that each is
    plain: bool = False  # an insert into one table that has no results and lets no row fail
