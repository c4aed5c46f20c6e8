"""Text File Input in both generations, and Hadoop File Input."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from kettle_bridge.connectors.files.line_values import Delimited, FixedWidths
from kettle_bridge.connectors.files.reading import ROW_IN_FILE
from kettle_bridge.connectors.files.selection import IfMissing
from kettle_bridge.connectors.files.text_format import Layout, LineFilter, TextFormat
from kettle_bridge.documents.element import Element
from kettle_bridge.plan.conversion import convert, convert_text
from kettle_bridge.plan.expressions import Expression, Literal, Unavailable, when
from kettle_bridge.plan.functions.conversion import empty_to_null, java_string
from kettle_bridge.plan.functions.logic import any_of, coalesce, is_not_null, is_null
from kettle_bridge.plan.functions.messages import count_true, join_present, refuse
from kettle_bridge.plan.functions.ordering import is_same
from kettle_bridge.plan.functions.windows import row_number
from kettle_bridge.plan.resources import Resource
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common import file_input
from kettle_bridge.steps.common.file_input import ROW_NUMBER, Extra, FileInput, extra
from kettle_bridge.steps.common.text_fields import NULL_TEXT, constant, joined
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.given_file import GivenFile, LineLayout
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import FieldHolder, RowMeta, retyped
from kettle_bridge.values.java_messages import described_type
from kettle_bridge.values.types import BINARY, BOOLEAN, INTEGER, STRING

_BASE64 = "Base64: "
_ERROR_FIELDS = {
    "error_count_field": (INTEGER, 10),
    "error_fields_field": (STRING, -1),
    "error_text_field": (STRING, -1),
}


def _is_old(step: Step) -> bool:
    return step.definition.type.lower() == "oldtextfileinput"


def _fields(step: Step) -> RowMeta:
    lenient = (step.options.text("date_format_lenient") or "").upper() != "N"
    return file_input.listed_fields(step, date_lenient=lenient, date_locale=step.options.text("date_format_locale"))


def _error_fields(step: Step) -> dict[str, FieldHolder]:
    options = step.options
    named = {tag: form for tag, form in _ERROR_FIELDS.items() if options.text(tag) and options.flag("error_ignored")}
    return {tag: step.new_field(options.text(tag), kind, length=size) for tag, (kind, size) in named.items()}


def _extras(step: Step) -> list[Extra]:
    number = ROW_IN_FILE if step.options.flag("rownumByFile") else ROW_NUMBER
    size = "size" if _is_old(step) else "size_as_text"
    return file_input.name_and_number(step, 100, number) + file_input.additional_fields(step, size=size)


def _resources(step: Step) -> Iterator[Resource]:
    return file_input.file_resources(step, step.options.text("accept_field"), step.options.flag("accept_filenames"))


def _given_file(step: Step) -> GivenFile:
    format = _format(step, _is_old(step))
    if format.compression != "none":
        return file_input.given_file(step, suffixes=(".gz", ".zip"))
    layout = format.layout
    starts_plainly = isinstance(format.cutter, Delimited) and layout.page is None and not layout.is_wrapped
    starts_plainly &= layout.header_lines <= 1 if layout.has_header else not layout.filters
    first_line = LineLayout(format.codec, layout.has_header, format.cutter.values if starts_plainly else None)
    return file_input.given_file(
        step, options={"format": "mixed"} if format.line_ends == "dos" else {}, layout=first_line
    )


_text_step_type = partial(
    step_type,
    declared_fields=_fields,
    optional_fields=lambda step: RowMeta((*_error_fields(step).values(), *file_input.holders_of(_extras(step)))),
    limits="Snappy. Files of errors, once there is an error. An error hop. A limit while bad lines are skipped. "
    "Repeat while fields pass through.",
    traits=Trait.FETCHES_ROWS,
    resources=_resources,
    given_file=_given_file,
)


def _text_file_input(step: Step) -> Stream:
    options, old = step.options, _is_old(step)
    lines = options.all("fields/field")
    takes_names, ignores_errors = options.flag("accept_filenames"), options.flag("error_ignored")
    passes_fields = takes_names and options.flag("passing_through_fields")
    if passes_fields and any(line.flag("repeat") for line in lines):
        raise step.unsupported("Repeat is not supported while fields pass through, as Kettle repeats the wrong ones")
    if ignores_errors and options.flag("skip_bad_files") and step.document.error_target(step.name):
        raise step.unsupported("an error hop for bad files is not supported")
    if ignores_errors and options.flag("error_line_skipped") and file_input.row_limit(step):
        raise step.unsupported("a row limit is not supported while bad lines are skipped")
    extras = _extras(step)
    numbers_by_file = options.flag("rownumByFile") and "error_text_field" in _error_fields(step)
    read = FileInput.read(
        step,
        file_input.named_files(step, not old, expands_folders=not old, repeats=not (old and passes_fields))
        if takes_names
        else file_input.listed_files(step, if_missing=_if_missing(step)),
        _format(step, old),
        extras + [extra(step, "line", ROW_IN_FILE)] * numbers_by_file,
        _resources(step),
        (step.input_from(options.text("accept_stepname")), [options.text("accept_field")]) if takes_names else None,
        result_comment="File was read by an Text File input step"
        if options.flag("add_to_result_filenames", default=True)
        else None,
    )
    rows = replace(read.rows if passes_fields else read.rows.select(()), problems=() if ignores_errors else None)
    first_own, failures = len(rows.fields), []
    for holder, line, text in zip(_fields(step), lines, read.columns, strict=True):
        caught, rows = rows.problems, rows.append(holder, _value(holder, line, text, old))
        if rows.problems and rows.problems != caught:
            failures.append((rows.fields[-1].holder, text, is_not_null(rows.problems[-1].message)))
    rows = _with_errors(step, replace(rows, problems=None), failures, read) if ignores_errors else rows
    for position, line in enumerate(lines, first_own):
        if line.flag("repeat"):
            rows = file_input.repeating(rows, position, is_null(rows.fields[position].value))
    return replace(read, extras=read.extras[: len(extras)]).with_extras(rows)


text_file_input = _text_step_type("TextFileInput", "Text File Input")(_text_file_input)
old_text_file_input = _text_step_type("OldTextFileInput", "Text File Input (old)")(_text_file_input)


@_text_step_type("HadoopFileInputPlugin", "Hadoop File Input")
def hadoop_file_input(step: Step) -> Stream:
    for element in step.options.all("file/source_configuration_name"):
        if element.value and not element.value.startswith(("LOCAL-SOURCE-FILE-", "STATIC-SOURCE-FILE-", "S3-SOURCE-")):
            raise step.unsupported(
                f"the named cluster '{element.value}' is not supported; choose <Static> and write an hdfs:// URI",
                "named cluster",
            )
    return _text_file_input(step)


def _if_missing(step: Step) -> IfMissing:
    if not step.options.flag("error_ignored"):
        return IfMissing.FAIL
    return IfMissing.REFUSE if step.options.text("error_line_files_destination_directory") else IfMissing.IGNORE


def _format(step: Step, old: bool) -> TextFormat:
    options = step.options
    compression = (options.text("file/compression") or ("zip" if options.flag("file/zipped") else "none")).lower()
    if compression not in ("none", "zip", "gzip"):
        raise step.unsupported(f"the compression {options.text('file/compression')} is not supported", "compression")
    codec, line_ends = file_input.codec_of(step, options.text("encoding")), (options.text("format") or "").lower()
    is_lenient = step.environment.flag("KETTLE_COMPATIBILITY_TEXT_FILE_INPUT_USE_LENIENT_ENCLOSURE_HANDLING")
    # Kettle joins lines by these two as they are written, without replacing variables.
    mark, escape = options.text("enclosure") or "", options.text("escapechar") or ""
    return TextFormat(
        len(options.all("fields/field")),
        _cutter(step, old, codec),
        _layout(step, old),
        codec,
        line_ends if line_ends in ("dos", "unix") else "mixed",
        compression,
        old,
        ("", "") if old or is_lenient or not mark.strip() else (mark, escape),
        not old and options.flag("error_ignored") and options.flag("skip_bad_files"),
    )


def _cutter(step: Step, old: bool, codec: str) -> Delimited | FixedWidths:
    options = step.options
    if (options.text("file/type") or "").upper() != "CSV":
        in_bytes = not old and options.text("encoding") and (options.text("length") or "").lower() == "bytes"
        if in_bytes and codec == "utf-16":
            raise step.unsupported("lengths in bytes are not supported for UTF-16")
        spans = ((line.integer("position", -1), line.integer("length", -1)) for line in options.all("fields/field"))
        return FixedWidths(tuple(spans), codec if in_bytes else None)
    separator, mark, escape = (options.text(tag) or "" for tag in ("separator", "enclosure", "escapechar"))
    if not step.resolve(separator):
        raise step.error("it has no separator. Give it one.")
    if step.resolve(escape) != escape or len(escape) > 1 or step.resolve(mark).lower() != step.resolve(mark).upper():
        raise step.unsupported("an enclosure in letters, and an escape that is not one character, are not supported")
    return Delimited(step.resolve(separator), step.resolve(mark), escape, old)


def _layout(step: Step, old: bool) -> Layout:
    options = step.options

    def line_filter(element: Element) -> LineFilter:
        text = element.text("filter_string") or ""
        if text.startswith(_BASE64) and element is not options:
            text = base64.b64decode(text.removeprefix(_BASE64) + "==").decode("utf-8", "replace")
        flags = element.flag("filter_is_last_line"), element.flag("filter_is_positive")
        return LineFilter(text if old else step.resolve(text), element.integer("filter_position", -1), *flags)

    filters = map(line_filter, [options] if options.text("filter") else options.all("filters/filter"))
    return Layout(
        options.flag("header"),
        options.integer("nr_headerlines", 1),
        options.integer("nr_footerlines", 1) if options.flag("footer") else None,
        options.integer("nr_wraps", 1),
        options.flag("line_wrapped"),
        options.integer("nr_lines_per_page", 1) if options.flag("layout_paged") else None,
        options.integer("nr_lines_doc_header", 1),
        options.flag("noempty", default=True),
        tuple(each for each in filters if each.text or each.is_positive),
        file_input.row_limit(step),
    )


def _value(holder: FieldHolder, line: Element, text: Expression, old: bool) -> Expression:
    null_if, default = line.text("nullif"), line.text("ifnull")
    if holder.type is STRING and holder.environment.empty_is_null:
        text = empty_to_null(text)
    if null_if and not old:
        text = when(is_same(text, constant(null_if)), NULL_TEXT, text)
    source = Field(retyped(holder, STRING), text)
    if holder.type in (STRING, BINARY) or not (null_if or default):
        return convert_text(source, holder, null_if, default, holder.trim)
    # In two stages, since each of them is vectorised.
    return convert(replace(source, value=convert_text(source, source.holder, null_if, default, holder.trim)), holder)


def _with_errors(
    step: Step, rows: Stream, failures: Sequence[tuple[FieldHolder, Expression, Expression]], read: FileInput
) -> Stream:
    """`failures` has each field that can fail, with its text and whether it did."""
    options, failed = step.options, any_of(*(condition for *_, condition in failures))
    if options.text("line_number_files_destination_directory"):
        stop = refuse(reason="writing the numbers of bad lines to a file is not supported", returns=BOOLEAN)
        rows, _ = rows.compute(when(failed, stop, Literal(True, BOOLEAN)))
    if options.flag("error_line_skipped"):
        rows, failures = rows.split(failed)[1], ()

    def listing(texts: Sequence[Expression], separator: str) -> Expression:
        present = (when(condition, text, NULL_TEXT) for text, (*_, condition) in zip(texts, failures, strict=True))
        return coalesce(join_present(*present, separator=separator), constant("")) if failures else constant("")

    for tag, holder in _error_fields(step).items():
        value: Expression
        if tag == "error_count_field":
            value = count_true(*(condition for *_, condition in failures))
        elif tag == "error_fields_field":
            value = listing([constant(field.name) for field, *_ in failures], "\t")
        elif failures and not step.environment.locale.startswith("en"):
            value = Unavailable("Kettle describes errors in the language of the locale", STRING)
        else:
            number = read.facts.get(ROW_IN_FILE)
            if number is None:
                rows, number = rows.window(row_number())
            messages = [_message(field, text, java_string(number)) for field, text, _ in failures]
            value = listing(messages, step.resolve("${line.separator}"))
        rows = rows.append(holder, value)
    return rows


def _message(field: FieldHolder, text: Expression, row: Expression) -> Expression:
    start, middle = (
        f"Couldn't parse field [{described_type(field)}] with value [",
        f"], format [{field.mask or 'null'}]",
    )
    return joined(start, coalesce(text, constant("null")), middle + " on data row [", row, "].")
