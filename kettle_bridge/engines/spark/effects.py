"""Finds the operators that must run on the driver, since Spark may retry a task or run it twice at once."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product

from kettle_bridge.connectors.databases.transaction import identity_of
from kettle_bridge.engines.spark.physical_plan import Sink
from kettle_bridge.plan.operators import External, Lookup, Operator, Scan, Source, Union, Values, Write
from kettle_bridge.plan.plan import upstream_of
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.stream import row_parent

_FEW_ROWS = 10_000


def driver_operators(operators: Sequence[Operator]) -> set[Operator]:
    """The writes, the reads that must see them, and all that lies between those.

    They run together in one transaction, as on one machine. No path leaves this set and comes back into it.
    """
    writes = [each for each in operators if isinstance(each, Write)]
    if not writes:
        return set()
    chosen: set[Operator] = {*writes, *(each for each in operators if any(_may_see(each, write) for write in writes))}
    while True:
        later = downstream_of(chosen, operators)
        more = {each for each in later if isinstance(each, Lookup) or bool(getattr(each, "resources", None))}
        more |= later.intersection(upstream_of(chosen))
        # Branches that rejoin are merged by the position of their rows at the fork, which only one run knows.
        for union in (each for each in later if isinstance(each, Union) and each.fork):
            if not chosen.isdisjoint(between := _since_fork(union)):
                more |= between
        if more <= chosen:
            return _with_small_inputs(chosen, operators)
        chosen |= more


def downstream_of(roots: Iterable[Operator], operators: Sequence[Operator]) -> set[Operator]:
    """The roots and all that they feed."""
    found = set(roots)
    for operator in operators:
        if not found.isdisjoint(operator.inputs):
            found.add(operator)
    return found


def _since_fork(union: Union) -> set[Operator]:
    found: set[Operator] = {union}
    operator: Operator | None
    for operator in union.branches:
        while operator is not None and operator is not union.fork:
            found.add(operator)
            operator = row_parent(operator)
    return found


def _may_see(reader: Operator, write: Write) -> bool:
    """Whether it may read what the write changes. A `Scan` runs before any row is written, but after start-up SQL."""
    if not isinstance(reader, (Scan, External)):
        return False
    for read, change in product(reader.resources, write.resources):
        if change.access is Access.READ:
            continue
        if read.connection is None or change.connection is None:
            sees = read.connection == change.connection and read.name == change.name
        elif not _database(reader, read) & _database(write, change):
            sees = False
        elif change.kind != "table" or isinstance(reader, Scan):
            sees = change.kind != "table"
        else:
            table = re.escape(change.name.rpartition(".")[2].strip('"`[] ')).replace(r"\*", r"\w*")
            is_unknown = read.from_field or change.from_field or read.kind == "procedure"
            sees = is_unknown or bool(re.search(rf"(?<!\w){table}(?!\w)", read.name, re.IGNORECASE))
        if sees:
            return True
    return False


def _database(operator: Scan | External, resource: Resource) -> set[object]:
    """Connections of different names can lead to one database."""
    connection = getattr(operator.reader if isinstance(operator, Scan) else operator.program, "connection", None)
    return {resource.connection, *([identity_of(connection)] if connection else [])}


def _with_small_inputs(chosen: set[Operator], operators: Sequence[Operator]) -> set[Operator]:
    """Adds what comes only from a few constant rows and goes only to the driver: Spark would gain nothing."""
    on_spark = [
        each
        for each in operators
        if isinstance(each, (Source, Scan, Sink))
        or (isinstance(each, Values) and len(each.rows) * each.repeat > _FEW_ROWS)
    ]
    large = downstream_of(on_spark, operators)
    readers: dict[Operator, set[Operator]] = defaultdict(set)
    for operator in operators:
        for feeder in operator.inputs:
            readers[feeder].add(operator)
    small = {each for each in operators if each not in large}
    # All of a connected group or none, so that no path leaves the driver and returns.
    for start in operators:
        if start in small and start not in chosen and not start.inputs:
            group, pending = {start}, [start]
            while pending:
                current = pending.pop()
                fresh = {*readers[current], *current.inputs} - group - chosen
                group |= fresh
                pending += fresh
            if group <= small:
                chosen |= group
            small -= group
    return chosen
