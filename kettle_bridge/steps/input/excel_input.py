"""Microsoft Excel Input."""

from collections.abc import Iterator
from dataclasses import replace

from kettle_bridge.connectors.files.selection import IfMissing
from kettle_bridge.connectors.files.spreadsheets.sheet_format import Sheet, SheetField, SheetFormat
from kettle_bridge.plan.resources import Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common import file_input
from kettle_bridge.steps.common.file_input import ROW_NUMBER, Extra, FileInput
from kettle_bridge.steps.common.text_fields import trim_side
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import RowMeta
from kettle_bridge.values.types import INTEGER, STRING

_ENGINES = ("JXL", "POI", "SAX_POI", "ODS")
_PLACES = {
    "filefield": ("filename", STRING, 250),
    "sheetfield": ("sheet", STRING, 250),
    "sheetrownumfield": ("row_in_sheet", INTEGER, 10),
    "rownumfield": (ROW_NUMBER, INTEGER, 10),
}


def _fields(step: Step) -> RowMeta:
    return file_input.listed_fields(step, trims=False)


def _extras(step: Step) -> list[Extra]:
    places = [
        Extra(step.new_field(name, kind, length=size), fact)
        for tag, (fact, kind, size) in _PLACES.items()
        if (name := step.options.text(tag))
    ]
    return places + file_input.additional_fields(step)


def _resources(step: Step) -> Iterator[Resource]:
    return file_input.file_resources(step, step.options.text("accept_field"), step.options.flag("accept_filenames"))


@step_type(
    "ExcelInput",
    "Microsoft Excel Input",
    declared_fields=_fields,
    optional_fields=lambda step: file_input.holders_of(_extras(step)),
    limits="Workbooks with a password. Files of errors, once there is an error. Strict types on xls while errors "
    "are ignored.",
    traits=Trait.FETCHES_ROWS,
    resources=_resources,
    given_file=lambda step: file_input.given_file(step, suffixes=(".xls", ".xlsx", ".xlsm", ".ods")),
)
def excel_input(step: Step) -> Stream:
    options, takes_names = step.options, step.options.flag("accept_filenames")
    if not _fields(step):
        raise step.error("it lists no fields. Add one.")
    if_missing = IfMissing.IGNORE_IF_SOME_FOUND if options.flag("error_ignored") else IfMissing.FAIL
    if options.flag("error_ignored") and options.text("error_line_files_destination_directory"):
        if_missing = IfMissing.REFUSE
    extras = _extras(step)
    read = FileInput.read(
        step,
        file_input.named_files(step) if takes_names else file_input.listed_files(step, if_missing=if_missing),
        _format(step),
        [each for each in extras if each.fact not in ("sheet", "row_in_sheet")],
        _resources(step),
        (step.input_from(options.text("accept_stepname")), [options.text("accept_field")]) if takes_names else None,
        limit=file_input.row_limit(step),
        result_comment="File was read by an Excel input step"
        if options.flag("add_to_result_filenames", default=True)
        else None,
    )
    *values, sheet, row = read.columns
    rows = read.rows.select(())
    for holder, value in zip(_fields(step), values, strict=True):
        rows = rows.append(holder, value)
    return replace(read, extras=extras, facts={**read.facts, "sheet": sheet, "row_in_sheet": row}).with_extras(rows)


def _format(step: Step) -> SheetFormat:
    options = step.options
    header = options.flag("header")
    sheets = [
        Sheet(each.text("name"), each.integer("startrow", 0) + header, each.integer("startcol", 0))
        for each in options.all("sheets/sheet")
    ]
    if (len(sheets) > 1 and not all(each.name for each in sheets)) or any(
        each.first_row < header or each.first_column < 0 for each in sheets
    ):
        raise step.error("a sheet has no name, or starts before the first row or column. Correct the list of sheets.")
    on_error = "skip" if options.flag("error_line_skipped") else "null"
    on_error = "refuse" if options.text("line_number_files_destination_directory") else on_error
    engine = options.text("spreadsheet_type")
    return SheetFormat(
        engine if engine in _ENGINES else "JXL",
        tuple(sheets) or (Sheet(None, int(header), 0),),
        tuple(
            SheetField(holder, trim_side(line.text("trim_type")), line.flag("repeat"))
            for holder, line in zip(_fields(step), options.all("fields/field"), strict=True)
        ),
        step.environment.timezone,
        file_input.codec_of(step, options.text("encoding") if engine not in _ENGINES[1:] else None),
        options.flag("noempty", default=True),
        options.flag("stoponempty") or not options.text("noempty"),
        options.flag("strict_types"),
        on_error if options.flag("error_ignored") else "fail",
    )
