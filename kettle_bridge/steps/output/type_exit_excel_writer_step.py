"""Microsoft Excel Writer."""

import re
from functools import partial

from kettle_bridge.connectors.files.output import FileOutput
from kettle_bridge.connectors.workbooks.excel_writer import ExcelWriter, SheetColumn
from kettle_bridge.connectors.workbooks.workbook import Place, Style
from kettle_bridge.documents.element import Element
from kettle_bridge.plan.conversion import as_number, as_string
from kettle_bridge.plan.expressions import Expression
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.file_sinks import (
    check_name,
    file_output,
    listed_fields,
    rows_as_written,
    sheet_password,
    write,
    written_file,
)
from kettle_bridge.steps.common.text_fields import constant
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.conversion import NUMERIC
from kettle_bridge.values.types import BOOLEAN, DATE

_REFERENCE = re.compile(r"(?:'?(.*?)'?!)?\$?([A-Za-z]{1,3})\$?([1-9]\d{0,6})")
_SHEET_NAME = re.compile(r"(?!')[^/\\?*\[\]:]{1,31}(?<!')")
_RESULT_COMMENT = "This file was created with an Excel writer step by Pentaho Data Integration"


def _output(step: Step) -> FileOutput:
    return file_output(
        step,
        numbering="_{}" if step.options.integer("file/splitevery", 0) > 0 else "",
        makes_folder=False,
        result_comment=_RESULT_COMMENT if step.options.flag("add_to_result_filenames", True) else None,
    )


def _template(step: Step) -> str | None:
    return step.resolve(step.options.text("template/filename") or "") if step.options.flag("template/enabled") else None


def _resources(step: Step) -> list[Resource]:
    templates = [Resource(Access.READ, "file", name) for name in filter(None, [_template(step)])]
    return [written_file(step, _output(step)), *templates]


@step_type(
    "TypeExitExcelWriterStep",
    "Microsoft Excel Writer",
    limits="Old workbooks with charts or pictures, or in xls with formulas. Links in xls. Recalculating xlsx formulas. "
    "Column widths are estimated.",
    written_fields=partial(listed_fields, name_tag="title"),
    traits=Trait.HAS_EFFECTS | Trait.ONLY_ADDS_FIELDS,
    resources=_resources,
)
def excel_writer(step: Step) -> Stream:
    if step.is_output:
        return rows_as_written(step, "title")
    options, rows, output = step.options, step.input, _output(step)
    check_name(step, output)
    sheet, template = step.resolve(options.text("file/sheetname") or ""), _template(step)
    if not _SHEET_NAME.fullmatch(sheet) and "${" not in sheet:
        raise step.error(f"'{sheet}' cannot name a sheet. Use 1 to 31 characters, and none of / \\ ? * [ ] :")
    if template is not None and not template.lower().endswith(output.extension.lower()) and "${" not in template:
        raise step.error(f"its template '{template}' is not a {output.extension} file. Use one format for both.")
    lines = options.all("fields/field")
    has_formulas = template or any(line.flag("formula") for line in lines)
    if has_formulas and options.flag("forceFormulaRecalculation") and output.extension.lower() == ".xlsx":
        raise step.unsupported("recalculating formulas is not supported; Excel does that when it opens the file")
    columns, arguments = _columns(step, rows, lines)
    uses_template_sheet = options.flag("template/sheet_enabled")
    writer = ExcelWriter(
        output,
        tuple(columns),
        lists_columns=bool(lines),
        sheet=sheet,
        start_at=_reference(step, step.resolve(options.text("startingCell")) or "A1")[1],
        timezone=step.environment.timezone,
        opens_without_rows=not options.flag("file/do_not_open_newfile_init"),
        split_every=0 if options.flag("appendLines") else max(options.integer("file/splitevery", 0), 0),
        has_header=options.flag("header"),
        has_footer=options.flag("footer"),
        replaces_file=options.text("file/if_file_exists") == "new",
        replaces_sheet=options.text("file/if_sheet_exists") == "new",
        template_file=template,
        template_sheet=step.resolve(options.text("template/sheetname") or "") if uses_template_sheet else None,
        hides_template=options.flag("template/hidden"),
        appends=options.flag("appendLines"),
        omits_header_when_appending=options.flag("appendOmitHeader"),
        row_offset=options.integer("appendOffset", 0),
        empty_rows=max(options.integer("appendEmpty", 0), 0),
        shifts_rows=options.text("rowWritingMethod") == "push",
        keeps_styles=options.flag("leaveExistingStylesUnchanged"),
        fits_columns=options.flag("file/autosizecolums"),
        activates=options.flag("makeSheetActive"),
        password=sheet_password(step),
    )
    return write(rows, writer, arguments, _resources(step))


def _columns(step: Step, rows: Stream, lines: list[Element]) -> tuple[list[SheetColumn], list[Expression]]:
    if not lines:
        return [SheetColumn(name, rows[name].type is DATE) for name in rows.names], [
            _value(rows[n]) for n in rows.names
        ]
    columns, values, notes = [], [], []  # type: ignore[var-annotated]
    for line in lines:
        format, has_notes = line.text("format"), bool(line.text("hyperlinkField") or line.text("commentField"))
        style, title_style = (line.text(tag) for tag in ("styleCell", "titleStyleCell"))
        field = None if rows.never_has_rows else rows[line.text("name")]
        columns.append(
            SheetColumn(
                line.text("title") or line.text("name") or "",
                is_date=bool(field and field.type is DATE) and not line.flag("formula"),
                is_formula=line.flag("formula"),
                style=Style(None if (format or "").startswith("Image") else format, _style_cell(step, style)),
                title_style=Style(like=_style_cell(step, title_style)),
                notes=len(lines) + len(notes) if has_notes else None,
            )
        )
        if field:
            values.append(as_string(field) if line.flag("formula") else _value(field))
        if field and has_notes:
            for tag, default in (
                ("hyperlinkField", None),
                ("commentField", None),
                ("commentAuthorField", "Kettle PDI"),
            ):
                notes.append(as_string(rows[line.text(tag)]) if line.text(tag) else constant(default))
    return columns, values + notes


def _value(field: Field) -> Expression:
    return (
        as_number(field)
        if field.type in NUMERIC
        else field.value
        if field.type in (DATE, BOOLEAN)
        else as_string(field)
    )


def _style_cell(step: Step, text: str | None) -> tuple[str | None, Place] | None:
    return _reference(step, text) if text else None


def _reference(step: Step, text: str) -> tuple[str | None, Place]:
    found = _REFERENCE.fullmatch(text)
    if not found:
        raise step.error(f"'{text}' is not a cell. Write it like B2.")
    column = 0
    for letter in found[2].upper():
        column = column * 26 + ord(letter) - ord("A") + 1
    return found[1], (int(found[3]) - 1, column - 1)
