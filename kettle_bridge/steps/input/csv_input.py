"""CSV File Input and GZIP CSV Input."""

from collections.abc import Iterator
from functools import partial

from kettle_bridge.connectors.files.csv_format import CsvFormat
from kettle_bridge.connectors.files.line_values import Delimited
from kettle_bridge.connectors.files.reading import ROW_IN_FILE
from kettle_bridge.connectors.files.text import is_plain_mark, is_wide
from kettle_bridge.plan.resources import Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.file_input import (
    Extra,
    FileInput,
    codec_of,
    extra,
    file_resources,
    given_file,
    holders_of,
    named_files,
    one_file,
)
from kettle_bridge.steps.common.stored_fields import stored_fields, with_stored_fields
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.given_file import GivenFile, LineLayout
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait

_CODE = "CSVINPUT001"


def _extras(step: Step) -> list[Extra]:
    name, number = step.options.text("filename_field"), step.options.text("rownum_field")
    extras = [extra(step, name, "given")] if name and step.options.flag("include_filename") else []
    return extras + ([extra(step, number, ROW_IN_FILE, 10)] if number else [])


def _takes_names(step: Step) -> bool:
    return bool(step.document.previous(step.name))


def _resources(step: Step) -> Iterator[Resource]:
    return file_resources(step, step.resolve(step.options.text("filename_field")), _takes_names(step))


def _given_file(step: Step) -> GivenFile:
    options = step.options
    if step.definition.type.lower() != "csvinput":
        return given_file(step, "filename", suffixes=(".gz",))
    separator, enclosure = (step.resolve(options.text(tag) or "") for tag in ("separator", "enclosure"))
    codec, split = codec_of(step, step.resolve(options.text("encoding"))), Delimited(separator or ",", enclosure).values
    return given_file(
        step, "filename", {"format": "mixed"}, layout=LineLayout(codec, options.flag("header"), split, True)
    )


_csv_step_type = partial(
    step_type,
    declared_fields=stored_fields,
    optional_fields=lambda step: holders_of(_extras(step)),
    traits=Trait.FETCHES_ROWS,
    resources=_resources,
    given_file=_given_file,
)


@_csv_step_type("CsvInput", "CSV File Input", error_code=_CODE, limits="Several copies. Binary fields.")
def csv_input(step: Step) -> Stream:
    return _read(step, gzip=False)


@_csv_step_type(
    "ParallelGzipCsvInput",
    "GZIP CSV Input",
    limits="Several copies. Binary fields. UTF-16. A separator or enclosure of several bytes. Irregular lines.",
)
def parallel_gzip_csv_input(step: Step) -> Stream:
    return _read(step, gzip=True)


def _read(step: Step, gzip: bool) -> Stream:
    options = step.options
    separator, enclosure = (step.resolve(options.text(tag) or "") for tag in ("separator", "enclosure"))
    codec = codec_of(step, step.resolve(options.text("encoding")))
    if not separator:
        raise step.error("it has no separator. Give it one.")
    if gzip and (is_wide(codec) or not all(is_plain_mark(mark.encode()) for mark in (separator, enclosure) if mark)):
        raise step.unsupported("UTF-16, and a separator or enclosure of several bytes, are not supported")
    if options.flag("parallel") and options.text("copies") not in (None, "1"):
        raise step.unsupported("reading in several copies is not supported; set it to one copy", "parallel CSV")
    line_ends = (options.text("format") or "").lower()
    format = CsvFormat(
        tuple(stored_fields(step).names),
        separator,
        enclosure,
        codec,
        options.flag("header"),
        not gzip and options.flag("newline_possible", default=not options.flag("parallel")),
        line_ends if line_ends in ("dos", "unix") and not gzip else "mixed",
        gzip,
        _takes_names(step),
    )
    read = FileInput.read(
        step,
        named_files(step) if _takes_names(step) else one_file(step),
        format,
        _extras(step),
        _resources(step),
        (step.input, [step.resolve(options.text("filename_field"))]) if _takes_names(step) else None,
        result_comment="File was read by a Csv input step" if options.flag("add_filename_result") else None,
    )
    return with_stored_fields(step, read, error_code=_CODE)
