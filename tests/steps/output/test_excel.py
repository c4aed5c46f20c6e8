import openpyxl
import pytest
import xlrd
import xlwt

from kettle_bridge import UnsupportedError, execute
from kettle_bridge.steps.output.excel_output import _PALETTE
from tests.support.jobs import line_of
from tests.support.ktr import step
from tests.support.sinks import ROWS, TYPES, check_written, fan_out, grid, sink

LISTED = [
    {"name": "s", "title": "Text"},
    {"name": "n", "format": "0.000"},
    {"name": "d", "format": "yyyy-mm-dd"},
    {"name": "b"},
]
OLD = [[1, 0.1 + 0.2], [2, True], [3, None, None, None, None, None, "text"]]
EDGES = [*ROWS[:4], ["=1+1", 2**53 + 1, "0.30000000000000004", "N", "1900-02-01 06:00:00", "0"], ["#N/A", *[None] * 5]]


def xls_sheets(path):
    book = xlrd.open_workbook(path, formatting_info=True, ragged_rows=True)

    def described(cell):
        style = book.xf_list[cell.xf_index]
        font, fill = book.font_list[style.font_index], style.background
        look = [font.name, font.height, font.weight > 400, font.italic, font.underline_type, font.colour_index]
        look += [fill.fill_pattern and fill.pattern_colour_index, style.alignment.hor_align, style.alignment.rotation]
        kind = "number" if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE) else cell.ctype
        return f"{kind} {cell.value!r} {book.format_map[style.format_key].format_str.lower()} {look}"

    return [
        [sheet.name, sheet.visibility]
        + [
            f"{row},{column}: {described(cell)}"
            for row in range(sheet.nrows)
            for column, cell in enumerate(sheet.row(row))
            if cell.ctype not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK)
        ]
        for sheet in book.sheets()
    ]


def xlsx_sheets(path):
    def described(cell):
        notes = [cell.hyperlink and cell.hyperlink.target, cell.comment and [cell.comment.text, cell.comment.author]]
        value = float(cell.value) if type(cell.value) is int else cell.value
        return f"{cell.coordinate}: {cell.data_type} {value!r} {cell.number_format} {bool(cell.font.b)} {notes}"

    return [
        [sheet.title, sheet.sheet_state] + [described(cell) for row in sheet for cell in row if cell.value is not None]
        for sheet in openpyxl.load_workbook(path)
    ]


def workbooks(folder):
    return {path.name: (xls_sheets if path.suffix == ".xls" else xlsx_sheets)(path) for path in folder.glob("*.xls*")}


def save_old(path):
    if path.suffix == ".xls":
        book = xlwt.Workbook()
        for sheet in map(book.add_sheet, ("Data", "Other")):
            for row, values in enumerate(OLD):
                for column, value in enumerate(values):
                    if value is not None:
                        sheet.write(row, column, value, xlwt.easyxf(f"font: bold {int(not row)}"))
        book.country_code = 1
    else:
        book = openpyxl.Workbook()
        book.active.title = "Data"
        for sheet in (book.active, book.create_sheet("Other")):
            for values in OLD:
                sheet.append(values)
            sheet["A1"].font = openpyxl.styles.Font(bold=True)
    book.save(path)


def check(oracle, rows, sinks, old=(), **options):
    def set_up(folder):
        for name in old:
            save_old(folder / name)

    return check_written(oracle, fan_out(rows, *sinks), observe=workbooks, set_up=set_up, **options)


def writer(name, extension, file=None, **options):
    file = {"extention": extension, "sheetname": "Data", "if_file_exists": "reuse", **(file or {})}
    return sink("TypeExitExcelWriterStep", name, file=file, **{"header": True, **options})


@pytest.mark.parametrize("extension", ["xls", "xlsx"])
def test_empty_text_is_not_a_blank_cell(oracle, extension):
    empty = step("Constant", fields={"field": {"name": "e", "type": "String", "set_empty_string": True}})
    ktr = line_of(grid([[1]], n="Integer"), empty, writer("out", extension, header=False))
    ((_, _, *cells),) = check_written(oracle, ktr, observe=workbooks)[f"out.{extension}"]
    assert len(cells) == 2


@pytest.mark.parametrize("extension", ["xls", "xlsx"])
@pytest.mark.parametrize("rows", [EDGES, []])
def test_writer_makes_new_files(oracle, extension, rows):
    sinks = [
        writer("all", extension, footer=True, file={"autosizecolums": True}),
        writer("listed", extension, fields=LISTED, startingCell="C3", rowWritingMethod="push"),
        writer("late", extension, file={"do_not_open_newfile_init": True, "stream_data": True}),
        writer("split", extension, fields=LISTED, footer=True, file={"splitevery": 4}),
    ]
    check(oracle, grid(rows), sinks, timezone="Europe/Berlin")


@pytest.mark.parametrize("extension", ["xls", "xlsx"])
def test_writer_changes_old_files(oracle, extension):
    template = {"enabled": True, "filename": f"${{DIR}}/model.{extension}"}
    styled = [{"name": "s", "styleCell": "Other!A1", "titleStyleCell": "A1"}, {"name": "n", "format": "0.0"}]
    settings = {
        "replaced": {"file": {"if_file_exists": "new"}},
        "fresh": {"file": {"if_sheet_exists": "new"}},
        "added": {"file": {"sheetname": "Third"}, "makeSheetActive": True},
        "over": {"startingCell": "B2", "fields": styled},
        "kept": {"fields": styled, "leaveExistingStylesUnchanged": True, "header": False},
        "appended": {"appendLines": True, "appendOmitHeader": True, "appendEmpty": 2, "rowWritingMethod": "push"},
        "offset": {"appendLines": True, "appendOffset": -1},
        "pushed": {"rowWritingMethod": "push", "startingCell": "A2", "appendEmpty": 1, "footer": True},
        "template": {"file": {"if_file_exists": "new"}, "template": template, "startingCell": "A3"},
        "copy": {
            "file": {"sheetname": "New"},
            "template": {"sheet_enabled": True, "sheetname": "Other", "hidden": True},
        },
    }
    sinks = [writer(name, extension, **{"fields": LISTED, **options}) for name, options in settings.items()]
    check(oracle, grid(ROWS[:3]), sinks, [f"{name}.{extension}" for name in (*settings, "model")])


def test_writer_formulas_links_and_comments(oracle):
    rows = grid(
        [["SUM(1,2)", "http://127.0.0.1/a", "note"], ['A2&"x"', None, None]], f="String", l="String", c="String"
    )
    fields = [{"name": "f", "formula": True}, {"name": "f", "hyperlinkField": "l", "commentField": "c"}]
    check(oracle, rows, [writer("notes", "xlsx", fields=fields)])


def test_what_a_copy_would_lose_is_refused(tmp_path):
    book = xlwt.Workbook()
    book.add_sheet("Data").write(0, 0, xlwt.Formula("1+1"))
    book.save(tmp_path / "old.xls")
    before = (tmp_path / "old.xls").read_bytes()
    with pytest.raises(UnsupportedError, match="step 'old': changing an xls file with formulas"):
        execute(fan_out(grid(), writer("old", "xls")).write(tmp_path / "x.ktr"), {}, {"DIR": tmp_path}, engine="arrow")
    assert (tmp_path / "old.xls").read_bytes() == before


def output(name, file=None, **options):
    return sink("ExcelOutput", name, file={"extention": "xls", **(file or {})}, **options)


@pytest.mark.parametrize("rows", [EDGES, []])
def test_output(oracle, rows):
    listed = [*LISTED, {"name": "i", "format": "#,##0"}, {"name": "big", "format": "0.0E0"}]
    sinks = [
        output("all", header=False, footer=True),
        output("listed", fields=listed, footer=True, file={"nullisblank": True, "sheetname": "S"}),
        output("split", file={"splitevery": 4, "do_not_open_newfile_init": True}),
        output("appended", header=True, append=True, file={"sheetname": "Data"}),
        output("added", header=True, append=True, fields=[{"name": name} for name in TYPES]),
    ]
    check(oracle, grid(rows), sinks, ["appended.xls", "added.xls"], timezone="America/New_York")


def test_output_fonts_and_colours(oracle):
    choices = {
        "header_font_name": ["arial", "courier", "tahoma", "times"],
        "header_font_size": [8, 14],
        "header_font_bold": [True, False],
        "header_font_italic": [True, False, False],
        "header_font_underline": ["no", "single", "single_accounting", "double", "double_accounting"],
        "header_font_orientation": "horizontal minus_45 minus_90 plus_45 plus_90 stacked vertical".split(),
        "header_alignment": ["left", "right", "center", "fill", "general", "justify"],
        "header_font_color": ["black", *_PALETTE][::4],
        "header_background_color": ["none", "black", *_PALETTE][1::4],
    }
    choices["row_font_color"], choices["row_background_color"] = list(_PALETTE)[::2], list(_PALETTE)[1::2]
    sinks = [
        output(f"f{at}", custom={tag: values[at % len(values)] for tag, values in choices.items()}) for at in range(23)
    ]
    check(oracle, grid([["a"]], s="String"), sinks)
