"""Cuts a query into ranges of one column, so that several workers can read it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.connectors.databases.scripts import between_marks, code_of, without_comments
from kettle_bridge.documents.database import Connection
from kettle_bridge.errors import RowError, quoted
from kettle_bridge.values.fields import FieldHolder, RowMeta
from kettle_bridge.values.types import BIGNUMBER, DATE, INTEGER, NUMBER, TIMESTAMP, to_values

_ORDER_TERM = re.compile(r"""(?is)(?:[\w"`]+\.)?["`]?(\w+)["`]?(?:\s+(asc|desc))?""")


@dataclass(frozen=True)
class Split:
    sql: str = field(repr=False)
    holders: Sequence[FieldHolder] = ()
    bounds: Sequence[int] = ()  # the parameters


@dataclass(frozen=True)
class SplitColumn:
    query: str = field(repr=False)  # without its order, ready to follow FROM
    column: str  # as SQL
    holder: FieldHolder
    order: str

    def splits(self, database: Database, most: int) -> list[Split]:
        """Ranges of equal width. The outer ones are open, and null has its own, so every row is in exactly one."""
        # Any rising bounds are right. In UTC, none falls in an hour that the clocks repeat.
        holder = self.holder.changed(date_timezone="UTC", was_timestamp=False, precision=-1, type=DATE)
        is_date = self.holder.type in (DATE, TIMESTAMP) and database.connection.protocol != "sqlite"
        holder = holder if is_date else holder.changed(type=NUMBER)
        sql = f"SELECT MIN({self.column}), MAX({self.column}) FROM {self.query}"
        extremes = database.query(sql, fields=[holder, holder], read_only=True)[1]
        low, high = (to_values(array, holder.type)[0] for array in extremes)
        is_finite = low is not None and abs(low) + abs(high) < 2**63
        bounds = sorted({int(low + (high - low) * part / most) for part in range(1, most)}) if is_finite else []
        splits = []
        for edges in pairwise([None, *bounds, None]):
            given = [(sign, edge) for sign, edge in zip((">=", "<"), edges, strict=True) if edge is not None]
            tests = [f"{self.column} {sign} {'?' if is_date else edge}" for sign, edge in given]
            split = self._where(" AND ".join(tests) or f"{self.column} IS NOT NULL")
            splits.append(
                replace(split, holders=[holder] * len(given), bounds=[e for _, e in given]) if is_date else split
            )
        nulls = self._where(f"{self.column} IS NULL")
        sorts_last = database.connection.dialect.family in ("POSTGRESQL", "ORACLE", "DB2")
        return [*splits, nulls] if sorts_last else [nulls, *splits]

    def _where(self, condition: str) -> Split:
        return Split(f"SELECT * FROM {self.query} WHERE {condition}{self.order}")


def split_column(name: str, sql: str, fields: RowMeta, connection: Connection) -> SplitColumn:
    """It fails where the parts would not add up to the query's own rows in its own order."""
    at = fields.position(name)
    if at is None or fields[at].type not in (INTEGER, NUMBER, BIGNUMBER, DATE, TIMESTAMP):
        raise RowError(f"it cannot be split by '{name}'. Name a number or a date among {quoted(fields.names)}.")
    sql = between_marks(without_comments(sql, connection.dialect.backslash_escapes), connection.protocol, ";")[0]
    unstable = r"\b(limit|top|fetch|offset|rownum|random|rand|tablesample|row_number|distinct\s+on)\b|:="
    if word := re.search(unstable, code_of(sql, connection.protocol)):
        raise RowError(
            f"it cannot be split, since with {word[0].upper()} each part could see other rows. Read it whole."
        )
    start, end = connection.dialect.quotes
    order = ""
    ordering = re.fullmatch(r"(?is)(.*)\border\s+by\b(.*)", sql)
    if ordering and ordering[2].count("(") == ordering[2].count(")"):
        terms = [_ORDER_TERM.fullmatch(term.strip()) for term in ordering[2].split(",")]
        keys = [(fields.position(term[1]), (term[2] or "asc").upper()) if term else (None, "") for term in terms]
        if keys[0] != (at, "ASC") or any(position is None for position, _ in keys):
            raise RowError(
                f"it can be split by '{name}' only if its ORDER BY starts with that and lists plain columns."
            )
        sql = ordering[1]
        order = " ORDER BY " + ", ".join(f"{(position or 0) + 1} {direction}" for position, direction in keys)
    return SplitColumn(f"({sql}\n) kettle_split", start + fields[at].name + end, fields[at], order)
