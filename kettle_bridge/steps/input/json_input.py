"""JSON Input."""

from collections.abc import Iterator
from dataclasses import replace

from kettle_bridge.connectors.files.small_formats import WholeFile
from kettle_bridge.documents.element import Element
from kettle_bridge.plan.conversion import convert_text
from kettle_bridge.plan.expressions import Expression, Literal, Unavailable, when
from kettle_bridge.plan.functions.json_rows import json_cells, json_number, json_rows
from kettle_bridge.plan.functions.logic import coalesce, element, fail, greater_integer, is_not_null, is_null, make_list
from kettle_bridge.plan.functions.windows import row_number
from kettle_bridge.plan.resources import Resource
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common import file_input
from kettle_bridge.steps.common.file_input import Extra, FileInput
from kettle_bridge.steps.common.text_fields import NULL_TEXT, constant, text_field
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.conversion import NUMERIC
from kettle_bridge.values.fields import RowMeta, retyped
from kettle_bridge.values.json_path import compile_path
from kettle_bridge.values.types import INTEGER, STRING

_CODE = "JsonInput001"


def _path_fields(step: Step) -> RowMeta:
    return file_input.listed_fields(step, resolves_names=True)


def _extras(step: Step) -> list[Extra]:
    return file_input.name_and_number(step) + file_input.additional_fields(step)


def _resources(step: Step) -> Iterator[Resource]:
    return file_input.document_resources(step, step.options.text("valueField"))


@step_type(
    "JsonInput",
    "JSON Input",
    error_code=_CODE,
    declared_fields=_path_fields,
    optional_fields=lambda step: file_input.holders_of(_extras(step)),
    limits="An error hop together with files, URLs or a row limit. In paths: functions, several names in one bracket, "
    "and filters beyond comparing members with constants.",
    traits=Trait.LOOKUP | Trait.FETCHES_ROWS,
    resources=_resources,
    given_file=file_input.given_file,
)
def json_input(step: Step) -> Stream:
    options = step.options
    source = text_field(step, step.input, options.text("valueField")) if options.flag("IsInFields") else None
    is_text = not options.flag("IsAFile") and not options.flag("readurl")
    documents = _in_field(step, source) if source and is_text else _in_files(step, source)
    stream = _without_failures(step, _read(step, documents.rows, documents.columns[0], source.name if source else ""))
    kept = documents.rows.fields
    for position, line in enumerate(options.all("fields/field"), len(kept)):
        if (line.text("repeat") or "").upper() != "N":
            stream = file_input.repeating(stream, position, is_null(stream.fields[position].value))

    # Names are made unique only once the source field is gone.
    made = stream.fields[len(kept) :]
    stream = stream.select(field for field in kept if field != source or not options.flag("removeSourceField"))
    for holder, field in zip(_path_fields(step), made, strict=True):
        stream = stream.append(holder, field.value)
    return documents.with_extras(stream)


def _in_field(step: Step, source: Field) -> FileInput:
    extras = _extras(step)
    for each in extras:
        if each.fact in ("hidden", "size"):
            raise step.unsupported(f"Kettle fails on every row to fill '{each.holder.name}', as there is no file")
    nothing = {each.fact: Literal(None, each.holder.type) for each in extras if each.fact != file_input.ROW_NUMBER}
    return FileInput(step.input, [source.column], extras, nothing)


def _in_files(step: Step, source: Field | None) -> FileInput:
    options = step.options
    if step.has_error_hop:
        raise step.unsupported("an error hop is not supported when it reads files or URLs")
    download = file_input.download(step) if source else None
    if download and any(each.fact != file_input.ROW_NUMBER for each in _extras(step)):
        raise step.unsupported("fields about the file are not supported when it reads URLs")
    return FileInput.read(
        step,
        file_input.named_files(step, resolves=True, download=download)
        if source
        else file_input.listed_files(step, needs_files=not options.flag("doNotFailIfNoFile")),
        WholeFile((("text", "none"),), needs_content=not options.flag("IsIgnoreEmptyFile")),
        _extras(step),
        _resources(step),
        (step.input, [source.name]) if source else None,
        result_comment="File was read by a JSON Input step" if options.flag("addresultfile") and not download else None,
    )


def _read(step: Step, documents: Stream, text: Expression, label: str) -> Stream:
    """With failures caught, if a limit or an error hop may spare them. A document that fails gives one row."""
    options, holders = step.options, _path_fields(step)
    missing_is_null = options.flag("defaultPathLeafToNull") or not options.has("defaultPathLeafToNull")
    by_default = (step.environment.get("KETTLE_JSON_INPUT_INCLUDE_NULLS") or "").upper() == "Y"
    paths = tuple(_path(step, line) for line in options.all("fields/field"))
    compiled = [compile_path(path, missing_is_null) for path in paths]
    rows = json_rows(
        coalesce(text, constant("{}")),
        paths=paths,
        kinds=tuple(holder.type for holder in holders),
        missing_is_null=missing_is_null,
        may_be_missing=options.flag("ignoreMissingPath"),
        keep_null_rows=options.flag("includeNulls") if options.has("includeNulls") else by_default,
    )
    stream = replace(documents, problems=()) if file_input.row_limit(step) else documents
    stream, column = stream.compute(rows, label)
    row: Expression = element(column, index=0)
    if not all(path.is_definite for path in compiled):
        stream, row, _ = stream.explode(column if stream.problems is None else coalesce(column, make_list(NULL_TEXT)))
    stream, cells = stream.compute(json_cells(row))
    for index, holder in enumerate(holders):
        value = convert_text(Field(retyped(holder, STRING), element(cells, index=2 * index)), holder, trim=holder.trim)
        if holder.type in NUMERIC:
            value = coalesce(json_number(element(cells, index=2 * index + 1), kind=holder.type), value)
        stream = stream.append(holder, value)
    return stream


def _path(step: Step, line: Element) -> str:
    is_legacy = step.environment.get("KETTLE_COMPATIBILITY_JSON_INPUT_LEGACY_MODE") == "Y"
    path = step.resolve(line.text("path") or "", hex_bytes=is_legacy)
    return path.strip() if is_legacy else path


def _without_failures(step: Step, stream: Stream) -> Stream:
    if stream.problems is None:
        return stream
    problem = coalesce(*(each.message for each in stream.problems))
    stream = replace(stream, problems=None)
    if not step.has_error_hop:
        # Kettle stops reading at the limit, so what is wrong after it does not matter.
        stream, number = stream.window(row_number())
        stream = stream.split(greater_integer(number, Literal(file_input.row_limit(step), INTEGER)))[1]
        return stream.compute(when(is_null(problem), NULL_TEXT, fail(problem, message="", returns=STRING)))[0]
    if file_input.row_limit(step):
        raise step.unsupported("a row limit together with an error hop is not supported")
    bad, good = stream.split(is_not_null(problem))
    step.reject(
        bad.select(step.input.fields),
        count=Literal(1, INTEGER),
        description=Unavailable("the error hop's description field holds Java's own messages", STRING),
        fields=constant(step.options.text("valueField")),
        codes=constant(_CODE),
    )
    return good
