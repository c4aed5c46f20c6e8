import io
import re
import zipfile
from datetime import datetime

import openpyxl
import pytest
import xlwt

from kettle_bridge import StepError, UnsupportedError, execute
from tests.support.ktr import step
from tests.support.readers import ADDITIONAL, check_read, fields, listed, one_after_another, zipped

NOON = datetime(2024, 3, 31, 2, 30, 15, 600_000)
ROWS = [
    ["s", "i", "n", "d", "b"],
    [" é ", 1, 1.5, NOON, True],
    [12, "7", "2.25", "2020/01/02 03:04:05.000", "N"],
    [],
    [NOON, 2.6, None, datetime(1900, 2, 3), None],
    [True, None, -3, None, 0],
    [None, None, None, None, None, "beyond"],
    [0.1],
]
TYPED = fields(s={"trim_type": "both"}, i={"type": "Integer", "repeat": True}, n="Number", d="Date", b="Boolean")
KINDS = pytest.mark.parametrize(
    ("kind", "engine"), [("xls", "JXL"), ("xls", "POI"), ("xlsx", "POI"), ("xlsx", "SAX_POI")]
)


def workbook(kind, **sheets):
    data = io.BytesIO()
    book = xlwt.Workbook() if kind == "xls" else openpyxl.Workbook()
    if kind == "xlsx":
        book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.add_sheet(name) if kind == "xls" else book.create_sheet(name)
        for row, values in enumerate(rows):
            for column, value in enumerate(values):
                if value is not None and kind == "xlsx":
                    sheet.cell(row + 1, column + 1, value)
                elif value is not None:
                    mask = "dd/mm/yyyy hh:mm" if isinstance(value, datetime) else "General"
                    sheet.write(row, column, value, xlwt.easyxf(num_format_str=mask))
    book.save(data)
    return data.getvalue()


def excel_input(engine, **options):
    usual = {"header": True, "noempty": True, "stoponempty": False, "fields": TYPED, "file": listed("")}
    places = {"sheetfield": "sheet", "sheetrownumfield": "line", "rownumfield": "nr", "filefield": "file"}
    return step("ExcelInput", "Read", spreadsheet_type=engine, **usual | places | options)


@KINDS
@pytest.mark.parametrize(
    "options",
    [
        {**ADDITIONAL, "sizeFieldName": None},
        {"noempty": False, "limit": 9},
        {"stoponempty": True, "noempty": False},
        {"sheets": {"sheet": [{"name": "two", "startrow": 1, "startcol": 1}, {"name": "none"}, {"name": "One"}]}},
        {"header": False, "error_ignored": True},
        {"header": False, "error_ignored": True, "error_line_skipped": True},
        {"header": False},
        {"strict_types": True},
    ],
)
def test_cells_and_options(oracle, kind, engine, options):
    files = {
        f"a.{kind}": workbook(
            kind, One=ROWS, Two=[[], [], [None, "x", 5], [None, "y", 6]][::1] if options.get("sheets") else ROWS[:3]
        )
    }
    check_read(oracle, excel_input(engine, **options), files, key=kind, timezone="Europe/Berlin")


@pytest.mark.parametrize("declared", [b"", b'<dimension ref="A1:E1"/>', b'<dimension ref="A1:D2"/>'])
def test_streaming_refuses_cells_outside_the_declared_size(tmp_path, declared):
    with zipfile.ZipFile(io.BytesIO(workbook("xlsx", One=ROWS[:2]))) as book:
        parts = {name: re.sub(rb"<dimension [^>]*>", declared, book.read(name)) for name in book.namelist()}
    (tmp_path / "a.xlsx").write_bytes(zipped(**parts))

    def run(engine):
        ktr = one_after_another(excel_input(engine, file=listed("a.xlsx"))).write(tmp_path / "read.ktr")
        return execute(ktr, engine="arrow", variables={"DIR": tmp_path})

    assert run("POI").success
    with pytest.raises(UnsupportedError, match="sheet 'One' has cells outside"):
        run("SAX_POI")


def ods(rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "manifest")
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    entries = "".join(
        f'<manifest:file-entry manifest:media-type="{media}" manifest:full-path="{path}"/>'
        for path, media in (("/", kind), ("content.xml", "text/xml"))
    )
    table = f'<table:table table:name="One"><table:table-column table:number-columns-repeated="5"/>{rows}</table:table>'
    body = f"<office:body><office:spreadsheet>{table}</office:spreadsheet></office:body>"
    return zipped(
        **{
            "mimetype": kind,
            "META-INF/manifest.xml": f"<manifest:manifest {spaces}>{entries}</manifest:manifest>",
            "content.xml": f"<office:document-content {spaces}>{body}</office:document-content>",
        }
    )


def test_ods(oracle):
    def cell(kind, attribute="", content="<text:p>-</text:p>"):
        return f'<table:table-cell office:value-type="{kind}" {attribute}>{content}</table:table-cell>'

    first = (
        cell("string", "", '<text:p>a<text:s text:c="2"/><text:span>b</text:span></text:p><text:p>c</text:p>')
        + cell("float", 'office:value="2.5" table:number-columns-repeated="2"')
        + cell("date", 'office:date-value="2024-02-29T13:05:09"')
        + cell("boolean", 'office:boolean-value="true"')
    )
    empty = '<table:table-cell table:number-columns-repeated="5"/>'
    rows = "".join(
        f'<table:table-row table:number-rows-repeated="{count}">{cells}</table:table-row>'
        for count, cells in ((2, first), (2, empty), (1, first), (1000, empty))
    )
    read = excel_input("ODS", header=False, noempty=False)
    assert len(check_read(oracle, read, {"a.ods": ods(rows)}, key="ods", timezone="Europe/Berlin")) == 5


@KINDS
@pytest.mark.parametrize("keep", [0, 0.5])
def test_a_cut_off_workbook(tmp_path, kind, engine, keep):
    data = workbook(kind, One=ROWS)
    (tmp_path / "a").write_bytes(data[: int(len(data) * keep)])
    ktr = one_after_another(excel_input(engine, file=listed("a"))).write(tmp_path / "t.ktr")
    with pytest.raises(StepError, match=r"step 'Read'.*/a'.*(damaged|does not read it)"):
        execute(ktr, engine="arrow", variables={"DIR": tmp_path})
