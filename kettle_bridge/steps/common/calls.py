"""The file that a Mapping, an executor or Metadata Injection calls."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import pyarrow as pa

from kettle_bridge.documents.references import called_name, load_called
from kettle_bridge.documents.repository import Document
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.errors import KettleBridgeError, UnsupportedError
from kettle_bridge.plan.collecting import GivenRows
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.values.fields import FieldHolder, RowMeta
from kettle_bridge.values.results import Result, ResultRows
from kettle_bridge.values.types import STRING


def called_file(step: Step, kind: str) -> Document:
    try:
        return load_called(step.options, kind, step.resolve, step.document, step.settings.repository)
    except UnsupportedError:
        raise
    except KettleBridgeError as error:
        raise step.error(str(error).removeprefix(f"{step.origin}: ")) from None


def called_transformation(step: Step) -> TransformationDocument:
    document = called_file(step, "transformation")
    assert isinstance(document, TransformationDocument)
    return document


def call_resources(step: Step, kind: str = "transformation") -> Iterator[Resource]:
    yield Resource(Access.CALL, kind, called_name(step.options, step.resolve, bool(step.settings.repository))[0])


def foreseen_rows(
    step: Step, document: TransformationDocument, variables: Mapping[str, str], previous: Result, end: str
) -> RowMeta | None:
    """The fields that step `end` will have when the file runs by itself; None if it cannot be planned yet."""
    settings = replace(step.settings, variables=variables, previous=previous)
    try:
        # The rows of a step that reads result rows are given, since a Mapping's step has none.
        given = {
            name: Stream.scan(step.origin, GivenRows(()), previous.rows[0].meta)
            for name, each in document.steps.items()
            if each.type == "RowsFromResult" and document.takes_part(name)
        }
        rows = replace(step, effects=[]).plan_nested(document, settings, given, [end])[end]
    except KettleBridgeError:
        return None
    return RowMeta(holder.changed(storage=None) for holder in rows.meta)


def columns_as_planned(planned: RowMeta, rows: ResultRows) -> Sequence[pa.Array]:
    """Later steps were planned for these fields, so the rows must have the same, with the same formats."""
    if list(map(_formats, planned)) != list(map(_formats, rows.meta)):
        wanted, given = (", ".join(f"{each.name} {each.type}" for each in meta) for meta in (planned, rows.meta))
        raise UnsupportedError(
            f"the called transformation gave the fields ({given}), which differ in name, type or format from the "
            f"foreseen ({wanted}). List them in the step, and give them plain formats with Select Values",
            "unforeseen result rows",
        )
    return rows.fields.columns


def _formats(holder: FieldHolder) -> tuple[object, ...]:
    if holder.type is STRING:
        return holder.name, holder.type, holder.trim
    return holder.name, holder.type, holder.mask, holder.length if holder.mask is None else None, holder.decimal_symbol
