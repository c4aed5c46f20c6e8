"""Microsoft Excel Output, which writes xls files."""

from kettle_bridge.connectors.files.output import FileOutput
from kettle_bridge.connectors.workbooks.excel_output import ExcelOutput
from kettle_bridge.connectors.workbooks.excel_writer import SheetColumn
from kettle_bridge.connectors.workbooks.workbook import Style
from kettle_bridge.documents.element import to_int
from kettle_bridge.plan.conversion import as_number, as_string
from kettle_bridge.plan.resources import Resource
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
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.conversion import NUMERIC
from kettle_bridge.values.types import DATE

_RESULT_COMMENT = "This file was created with an Excel output step by Pentaho Data Integration"
_DEFAULT_HEIGHT = 255
_FONTS = {"courier": "Courier New", "tahoma": "Tahoma", "times": "Times New Roman"}
_UNDERLINES = {
    "single": "single",
    "double": "double",
    "single_accounting": "single_acc",
    "double_accounting": "double_acc",
}
_ROTATIONS = {
    "minus_45": -45,
    "minus_90": -90,
    "plus_45": 45,
    "plus_90": 90,
    "stacked": "stacked",
    "vertical": "stacked",
}
_ALIGNMENTS = {"right": "right", "center": "center", "fill": "filled", "justify": "justified"}
# Kettle's names for the colours of Excel's palette.
_COLOURS = {
    **dict(enumerate("white red bright_green blue yellow pink turquoise dark_red green dark_blue".split(), 9)),
    **dict(enumerate("dark_yellow violet teal grey_25pct grey_50pct periwinklepct".split(), 19)),
    **dict(enumerate("ivory - dark_purple coral ocean_blue ice_blue".split(), 26)),
    **dict(enumerate("sky_blue light_turquoise light_green very_light_yellow pale_blue rose lavender tan".split(), 40)),
    **dict(enumerate("light_blue aqua lime gold light_orange orange blue_grey grey_40pct dark_teal".split(), 48)),
    **dict(enumerate("sea_green dark_green olive_green brown plum - grey_80pct".split(), 57)),
}
_PALETTE = {name: index for index, name in _COLOURS.items() if name != "-"} | {"turqoise": 15}
_BLACK = 0x7FFF


def _output(step: Step) -> FileOutput:
    return file_output(
        step,
        numbering="_{}" if step.options.integer("file/splitevery", 0) > 0 else "",
        result_comment=_RESULT_COMMENT if step.options.flag("add_to_result_filenames", True) else None,
    )


def _resources(step: Step) -> list[Resource]:
    return [written_file(step, _output(step))]


@step_type(
    "ExcelOutput",
    "Microsoft Excel Output",
    limits="Templates and header images. Appending to a workbook with formulas or pictures. Widths are estimated.",
    written_fields=listed_fields,
    traits=Trait.HAS_EFFECTS | Trait.ONLY_ADDS_FIELDS,
    resources=_resources,
)
def excel_output(step: Step) -> Stream:
    if step.is_output:
        return rows_as_written(step)
    options, rows, output = step.options, step.input, _output(step)
    check_name(step, output)
    if options.flag("template/enabled") or step.resolve(options.text("custom/header_image")):
        raise step.unsupported("a template or a header image is not supported", "Excel Output with a template")
    lines = options.all("fields/field")
    names = [line.text("name") or "" for line in lines] or rows.names
    # A field that is listed twice has the format of its first line both times.
    formats = {(line.text("name") or "").lower(): line.text("format") for line in reversed(lines)}
    fields = [] if rows.never_has_rows else [rows[name] for name in names]
    title_style, look = Style(look=_header_look(step)), _row_look(step)
    columns = [
        SheetColumn(
            name, field.type is DATE, style=_style(field, formats.get(name.lower()), look), title_style=title_style
        )
        for name, field in zip(names, fields, strict=False)
    ] or [SheetColumn(name, title_style=title_style) for name in names]
    height = to_int(step.resolve(options.text("custom/header_row_height")), 0)
    program = ExcelOutput(
        output,
        tuple(columns),
        lists_columns=bool(lines),
        sheet=step.resolve(options.text("file/sheetname")) or "Sheet1",
        timezone=step.environment.timezone,
        opens_at_start=not options.flag("file/do_not_open_newfile_init"),
        split_every=max(options.integer("file/splitevery", 0), 0),
        has_footer=options.flag("footer"),
        appends=options.flag("append"),
        skips_nulls=options.flag("file/nullisblank"),
        fits_columns=options.flag("file/autosizecolums"),
        header_height=height if height > 0 and height != _DEFAULT_HEIGHT else None,
        password=sheet_password(step),
    )
    values = [as_number(f) if f.type in NUMERIC else f.value if f.type is DATE else as_string(f) for f in fields]
    return write(rows, program, values, _resources(step))


def _style(field: Field, format: str | None, look: str) -> Style:
    if field.type in NUMERIC:
        return Style((format or "###,###.00").replace("E0", "E+0"), look=look)
    return Style((format or "M/D/YY h:mm") if field.type is DATE else None, look=look)


def _choice(step: Step, tag: str) -> str:
    return (step.options.text(f"custom/{tag}") or "").lower()


def _look(step: Step, part: str, has_colour: bool = True) -> str:
    size = to_int(step.resolve(step.options.text(f"custom/{part}_font_size")), 10)
    colour = _PALETTE.get(_choice(step, f"{part}_font_color"), _BLACK) if has_colour else _BLACK
    background = _choice(step, f"{part}_background_color")
    fill = _BLACK & 0x7F if background == "black" else _PALETTE.get(background)
    name = _FONTS.get(_choice(step, f"{part}_font_name"), "Arial")
    pattern = f"pattern: pattern solid, fore_colour {fill};" if fill else ""
    return f"{pattern} font: name {name}, height {size * 20}, colour {colour}"


def _header_look(step: Step) -> str:
    bold, italic = (int(step.options.flag(f"custom/header_font_{each}")) for each in ("bold", "italic"))
    underline = _UNDERLINES.get(_choice(step, "header_font_underline"), "none")
    rotation = _ROTATIONS.get(_choice(step, "header_font_orientation"), 0)
    alignment = _ALIGNMENTS.get(_choice(step, "header_alignment"), "general")
    font = f"bold {bold}, italic {italic}, underline {underline}"
    return f"{_look(step, 'header')}, {font}; align: horz {alignment}, rotation {rotation}"


def _row_look(step: Step) -> str:
    """Kettle colours the rows' font only if the header's is coloured."""
    return _look(step, "row", has_colour=_choice(step, "header_font_color") in _PALETTE)
