"""Follows the microseconds that PDI keeps unseen inside a Date, and writes to a database again. Ours holds none."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from kettle_bridge.errors import Origin
from kettle_bridge.plan.expressions import Call, Case, Column, Expression, columns_in
from kettle_bridge.plan.functions.conversion import whole_milliseconds
from kettle_bridge.plan.operators import Compute, External, Grouped, Join, Operator, Union
from kettle_bridge.plan.plan import upstream_of
from kettle_bridge.plan.stream import Stream
from kettle_bridge.values.types import DATE, TIMESTAMP

# For each Date that may hide microseconds, the conversions that made it: the operator and its Timestamp.
_Conversions = frozenset[tuple[Operator, Expression]]


class Microseconds:
    """What one step does to them."""

    def __init__(self, origin: Origin, incoming: Collection[Stream], ends: Iterable[Operator]) -> None:
        self._given = {field.column for rows in incoming for field in rows.fields if field.holder.was_timestamp}
        added = upstream_of(ends, until=[rows.operator for rows in incoming])
        self._operators = [operator for operator in added if operator.origin == origin]
        self._hiding = _hiding(self._operators, self._given)

    def marked(self, rows: Stream) -> Stream:
        """With `was_timestamp` on each copy of such a Date, unless the step has taken it off the original."""
        cleared = self._given - {field.column for field in rows.fields if field.holder.was_timestamp}
        if not (hiding := self._hiding.keys() - cleared):
            return rows
        fields = (field.changed(was_timestamp=True) if field.value in hiding else field for field in rows.fields)
        return replace(rows, fields=tuple(fields))

    def checks(self) -> list[Operator]:
        """Operators that refuse a Timestamp with microseconds, if its Date goes to the step's database."""
        return [
            Compute(
                user.origin, operator.inputs[0], Column(TIMESTAMP), whole_milliseconds(instant, field=_name(instant))
            )
            for user in self._operators
            if isinstance(user, External) and any(resource.connection for resource in user.resources)
            for date in user.arguments
            if date in self._hiding
            for operator, instant in _hiding(upstream_of([user]), ()).get(date, ())
        ]


def _hiding(operators: Sequence[Operator], given: Iterable[Column]) -> dict[Column, _Conversions]:
    found: dict[Column, _Conversions] = dict.fromkeys(given, frozenset())
    for operator in operators:
        for column, values in _definitions(operator):
            sources = [source for value in values for source in _copied(value)] if column.type is DATE else []
            copies = [found[source] for source in sources if isinstance(source, Column) and source in found]
            made = frozenset((operator, source) for source in sources if source.type is TIMESTAMP)
            if copies or made:
                found[column] = made.union(*copies)
    return found


def _definitions(operator: Operator) -> Iterable[tuple[Column, Sequence[Expression]]]:
    if isinstance(operator, Compute):
        return [(operator.column, [operator.expression])]
    if isinstance(operator, Grouped):
        return [(column, [measure]) for column, measure in operator.measures.items()]
    return operator.sources().items() if isinstance(operator, (Union, Join)) else ()


def _copied(value: Expression) -> list[Expression]:
    """The Dates and Timestamps of which a Date may be the very object."""
    found, seen, pending = [], {value}, [value]
    while pending:
        current = pending.pop()
        if current.type is TIMESTAMP or isinstance(current, Column):
            found.append(current)
            continue
        # Each once, since the branches of a script share what came before them.
        fresh = [part for part in dict.fromkeys(_passed_on(current)) if part not in seen]
        seen.update(fresh)
        pending += [part for part in fresh if part.type in (DATE, TIMESTAMP)]
    return found


def _passed_on(value: Expression) -> Sequence[Expression]:
    """A function for any type only passes its arguments on."""
    if isinstance(value, Case):
        return [*(then for _, then in value.branches), value.otherwise]
    return value.arguments if isinstance(value, Call) and callable(value.function.returns) else ()


def _name(instant: Expression) -> str:
    return next((column.label for column in columns_in(instant)), "")
