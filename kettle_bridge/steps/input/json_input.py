from dataclasses import replace

from kettle_bridge.documents.element import Element, to_int
from kettle_bridge.plan.conversion import convert_text
from kettle_bridge.plan.expressions import Expression, Literal, Unavailable, when
from kettle_bridge.plan.functions.aggregates import first
from kettle_bridge.plan.functions.json_rows import json_cells, json_number, json_rows
from kettle_bridge.plan.functions.logic import coalesce, element, fail, greater_integer, is_not_null, is_null, make_list
from kettle_bridge.plan.functions.windows import row_number, running_total
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.text_fields import NULL_TEXT, constant, formats_in, text_field, trim_side
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.conversion import NUMERIC
from kettle_bridge.values.fields import FieldHolder, RowMeta, retyped
from kettle_bridge.values.json_path import compile_path
from kettle_bridge.values.types import BOOLEAN, DATE, INTEGER, STRING

_CODE = "JsonInput001"
_FILE_FACTS = {
    "shortFileFieldName": (STRING, 100),
    "extensionFieldName": (STRING, 100),
    "pathFieldName": (STRING, 100),
    "sizeFieldName": (INTEGER, 9),
    "hiddenFieldName": (BOOLEAN, -1),
    "lastModificationTimeFieldName": (DATE, -1),
    "uriNameFieldName": (STRING, 100),
    "rootUriNameFieldName": (STRING, 100),
}


def _path_fields(step: Step) -> RowMeta:
    return RowMeta(
        step.new_field(
            step.resolve(line.text("name")),
            step.type_named(line.text("type")) or STRING,
            **formats_in(line),
            trim=trim_side(line.text("trim_type")),
        )
        for line in step.options.all("fields/field")
    )


def _extra_fields(step: Step) -> dict[str, FieldHolder]:
    """By the tag that names them."""
    options = step.options
    switched = {"include_field": (STRING, 250)} if options.flag("include") else {}
    switched |= {"rownum_field": (INTEGER, 10)} if options.flag("rownum") else {}
    wanted = switched | {tag: form for tag, form in _FILE_FACTS.items() if (options.text(tag) or "").strip()}
    return {
        tag: step.new_field(step.resolve(options.text(tag)), kind, length=size) for tag, (kind, size) in wanted.items()
    }


@step_type(
    "JsonInput",
    "JSON Input",
    error_code=_CODE,
    declared_fields=_path_fields,
    optional_fields=lambda step: RowMeta(_extra_fields(step).values()),
    limits="Reading files or URLs, unless it is the input step. A row limit together with an error hop. In paths: "
    "functions, several names in one bracket, and filters beyond comparing members with constants.",
    traits=Trait.LOOKUP | Trait.FETCHES_ROWS,
)
def json_input(step: Step) -> Stream:
    options = step.options
    if not options.flag("IsInFields") or options.flag("IsAFile") or options.flag("readurl"):
        raise step.unsupported(
            "JSON Input runs only on text from a field; name it as the input step to replace its rows",
            "JsonInput: files",
        )
    source = text_field(step, step.input, options.text("valueField"))
    stream = _without_failures(step, _read(step, source))
    lines = options.all("fields/field")
    for position, line in enumerate(lines, len(step.input.fields)):
        if (line.text("repeat") or "").upper() != "N":
            stream = _repeating(stream, position)

    # Names are made unique only once the source field is gone.
    made = stream.fields[len(step.input.fields) :]
    stream = stream.select(
        field for field in step.input.fields if field != source or not options.flag("removeSourceField")
    )
    for holder, field in zip(_path_fields(step), made, strict=True):
        stream = stream.append(holder, field.value)
    for tag, holder in _extra_fields(step).items():
        value: Expression = Literal(None, holder.type)
        if tag == "rownum_field":
            stream, value = stream.window(row_number())
        elif tag in ("hiddenFieldName", "sizeFieldName"):
            raise step.unsupported(f"Kettle fails on every row to fill '{holder.name}', as there is no file", tag)
        stream = stream.append(holder, value)
    return stream


def _read(step: Step, source: Field) -> Stream:
    """With failures caught, if a limit or an error hop may spare them. A document that fails gives one row."""
    options, holders = step.options, _path_fields(step)
    missing_is_null = options.flag("defaultPathLeafToNull") or not options.has("defaultPathLeafToNull")
    by_default = (step.environment.get("KETTLE_JSON_INPUT_INCLUDE_NULLS") or "").upper() == "Y"
    paths = tuple(_path(step, line) for line in options.all("fields/field"))
    compiled = [compile_path(path, missing_is_null) for path in paths]
    rows = json_rows(
        coalesce(source.value, constant("{}")),
        paths=paths,
        kinds=tuple(holder.type for holder in holders),
        missing_is_null=missing_is_null,
        may_be_missing=options.flag("ignoreMissingPath"),
        keep_null_rows=options.flag("includeNulls") if options.has("includeNulls") else by_default,
    )
    stream = replace(step.input, problems=()) if _limit(step) else step.input
    stream, column = stream.compute(rows, source.name)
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


def _repeating(stream: Stream, position: int) -> Stream:
    """A null takes the latest value before it: each value starts a run of rows."""
    field = stream.fields[position]
    stream, starts = stream.compute(when(is_null(field.value), Literal(0, INTEGER), Literal(1, INTEGER)))
    stream, run = stream.window(running_total(starts))
    stream, latest = stream.window(first(field.value), keys=[run])
    return stream.put(position, field.holder, latest)


def _path(step: Step, line: Element) -> str:
    is_legacy = step.environment.get("KETTLE_COMPATIBILITY_JSON_INPUT_LEGACY_MODE") == "Y"
    path = step.resolve(line.text("path") or "", hex_bytes=is_legacy)
    return path.strip() if is_legacy else path


def _limit(step: Step) -> int:
    return max(to_int(step.options.text("limit"), 0, bits=64), 0)


def _without_failures(step: Step, stream: Stream) -> Stream:
    if stream.problems is None:
        return stream
    problem = coalesce(*(each.message for each in stream.problems))
    stream = replace(stream, problems=None)
    if not step.has_error_hop:
        # Kettle stops reading at the limit, so what is wrong after it does not matter.
        stream, number = stream.window(row_number())
        stream = stream.split(greater_integer(number, Literal(_limit(step), INTEGER)))[1]
        return stream.compute(when(is_null(problem), NULL_TEXT, fail(problem, message="", returns=STRING)))[0]
    if _limit(step):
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
