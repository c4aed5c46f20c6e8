"""What the steps that belong to jobs share."""

from collections.abc import Sequence

from kettle_bridge.documents.element import Element
from kettle_bridge.plan.collecting import Collecting, Finale
from kettle_bridge.plan.expressions import Column, Expression
from kettle_bridge.plan.operators import Write
from kettle_bridge.plan.resources import Resource
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.values.fields import FieldHolder, RowMeta
from kettle_bridge.values.types import STRING, DataType


def in_whole_run(step: Step) -> bool:
    return step.settings.previous is not None


def require_whole_run(step: Step, advice: str = "") -> None:
    if not in_whole_run(step) and not step.offline:
        kind = step.definition.type
        raise step.unsupported(f"the Arrow engine runs a {kind} step only in a whole run{advice}", f"{kind} in a host")


def collecting(
    rows: Stream, finale: Finale, arguments: Sequence[Expression], resources: Sequence[Resource] = ()
) -> Stream:
    """The rows go on unchanged."""
    return rows.external(Write, Collecting(finale), arguments, (), resources=tuple(resources))[0]


def rows_at_end(
    rows: Stream,
    finale: Finale,
    arguments: Sequence[Expression],
    results: Sequence[DataType],
    resources: Sequence[Resource] = (),
) -> tuple[Stream, list[Column]]:
    """Only the rows that the finale gives go on."""
    program = Collecting(finale, passes_rows=False)
    return rows.external(
        Write, program, arguments, results, keeps_rows=False, rows_at_end=True, resources=tuple(resources)
    )


def with_fields(rows: Stream, holders: Sequence[FieldHolder], columns: Sequence[Column]) -> Stream:
    return rows.select(Field(holder, column) for holder, column in zip(holders, columns, strict=True))


def listed_meta(step: Step, elements: Sequence[Element], no_length: int = -1, prefix: str = "") -> RowMeta:
    """Fields with a name, type, length and precision, whose tags begin with `prefix`."""
    return RowMeta(
        step.new_field(
            each.text(f"{prefix}name"),
            step.type_named(each.text(f"{prefix}type")) or STRING,
            length=each.integer(f"{prefix}length", no_length),
            precision=each.integer(f"{prefix}precision", no_length),
        )
        for each in elements
        if each.text(f"{prefix}name")
    )
