"""Get Files Rows Count."""

from collections.abc import Iterator

from kettle_bridge.connectors.files.selection import IfMissing
from kettle_bridge.connectors.files.small_formats import SeparatorCount
from kettle_bridge.plan.functions.windows import row_number
from kettle_bridge.plan.grouping import Measures
from kettle_bridge.plan.resources import Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common import file_input
from kettle_bridge.steps.common.file_input import FileInput
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import RowMeta
from kettle_bridge.values.types import INTEGER

# Older files have CR and LF the wrong way round.
_SEPARATORS = {"CARRIAGERETURN": "\r", "LF": "\r", "LINEFEED": "\n", "CR": "\n", "TAB": "\t", "CRLF": "\r\n"}


def _fields(step: Step) -> RowMeta:
    tags = ["rows_count_fieldname"] + ["files_count_fieldname"] * step.options.flag("files_count")
    return RowMeta(step.new_field(step.resolve(step.options.text(tag)), INTEGER, length=10) for tag in tags)


def _resources(step: Step) -> Iterator[Resource]:
    return file_input.file_resources(step, step.options.text("filename_Field"), step.options.flag("filefield"))


@step_type(
    "GetFilesRowsCount",
    "Get Files Rows Count",
    declared_fields=_fields,
    traits=Trait.FETCHES_ROWS,
    resources=_resources,
)
def get_files_rows_count(step: Step) -> Stream:
    options, in_field = step.options, step.options.flag("filefield")
    separator = _SEPARATORS.get(options.text("rowseparator_format") or "")
    separator = separator or step.resolve(options.text("row_separator") or "")[:1]
    if not separator:
        raise step.error("it has no row separator. Choose one.")
    read = FileInput.read(
        step,
        file_input.named_files(step)
        if in_field
        else file_input.listed_files(step, if_missing=IfMissing.IGNORE, needs_files=True),
        # Kettle compares with signed bytes, so it finds no other character.
        SeparatorCount(separator.encode() if separator.isascii() else b"", options.flag("smartCount"), not in_field),
        [],
        _resources(step),
        (step.input, [options.text("filename_Field")]) if in_field else None,
        result_comment="File was read by a Get Files Rows Count step" if options.flag("isaddresult", True) else None,
    )
    rows, values = read.rows, list(read.columns)
    if options.flag("files_count"):
        rows, number = rows.window(row_number())
        values.append(number)
    rows = rows if in_field else Measures(rows).aggregate(last_row=True)
    for holder, value in zip(_fields(step), values, strict=True):
        rows = rows.append(holder, value)
    return rows
