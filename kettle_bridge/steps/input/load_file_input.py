"""Load File Content in Memory."""

from collections.abc import Iterator

from kettle_bridge.connectors.files.small_formats import WholeFile
from kettle_bridge.documents.element import Element
from kettle_bridge.plan.resources import Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common import file_input
from kettle_bridge.steps.common.file_input import Extra, FileInput
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import RowMeta
from kettle_bridge.values.types import BINARY, INTEGER


def _is_size(line: Element) -> bool:
    return (line.text("element_type") or "").lower() == "size"


def _fields(step: Step) -> RowMeta:
    return RowMeta(
        holder.changed(type=INTEGER) if _is_size(line) and not step.type_named(line.text("type")) else holder
        for holder, line in zip(
            file_input.listed_fields(step, resolves_names=True), step.options.all("fields/field"), strict=True
        )
    )


def _extras(step: Step) -> list[Extra]:
    return file_input.name_and_number(step) + file_input.additional_fields(step, size=None)


def _resources(step: Step) -> Iterator[Resource]:
    return file_input.file_resources(step, step.options.text("DynamicFilenameField"), step.options.flag("IsInFields"))


@step_type(
    "LoadFileInput",
    "Load File Content",
    declared_fields=_fields,
    optional_fields=lambda step: file_input.holders_of(_extras(step)),
    limits="Files above 1 GB.",
    traits=Trait.FETCHES_ROWS,
    resources=_resources,
)
def load_file_input(step: Step) -> Stream:
    options, in_field, holders = step.options, step.options.flag("IsInFields"), _fields(step)
    parts = tuple(
        ("size" if _is_size(line) else "bytes" if holder.type is BINARY else "text", holder.trim)
        for holder, line in zip(holders, options.all("fields/field"), strict=True)
    )
    format = WholeFile(
        parts,
        file_input.codec_of(step, options.text("encoding")),
        file_input.codec_of(step, None),
        options.flag("IsIgnoreEmptyFile"),
        options.flag("IsIgnoreMissingPath"),
    )
    read = FileInput.read(
        step,
        file_input.named_files(step) if in_field else file_input.listed_files(step),
        format,
        _extras(step),
        _resources(step),
        (step.input, [options.text("DynamicFilenameField")]) if in_field else None,
        limit=file_input.row_limit(step),
        result_comment="File was read by a LoadFileInput step" if options.flag("addresultfile") else None,
    )
    rows = read.rows
    for holder, column in zip(holders, read.columns, strict=True):
        is_bytes = column.type is BINARY
        rows = rows.append(holder, column) if is_bytes else file_input.with_converted(rows, RowMeta([holder]), [column])
    return read.with_extras(rows)
