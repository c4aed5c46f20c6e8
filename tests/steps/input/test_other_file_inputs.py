import pytest

from tests.support.ktr import step
from tests.support.readers import ADDITIONAL, NAME_AND_NUMBER, check_read, fields, file_names, listed
from tests.support.sinks import grid

TREE = {name: name for name in ("b.txt", "a/.c", "a/d e.txt", "a/f/g.csv", "A.txt")}
KEYS = fields(key={"column": "key"}, value={"column": "value", "trim_type": "both", "repeat": True})


@pytest.mark.parametrize(
    "options",
    [{}, {"filter": {"filterfiletype": "all_files"}, "limit": 4}, {"filter": {"filterfiletype": "only_folders"}}],
)
def test_file_names(oracle, options):
    names = file_names(("", None, r"b\..*", True, True), "b.txt", "none", rownum=True, rownum_field="nr", **options)
    assert check_read(oracle, names, TREE)


@pytest.mark.parametrize("spares", [False, True])
def test_no_file_names(oracle, spares):
    rows = check_read(oracle, file_names(("", "none", None, True), doNotFailIfNoFile=spares), TREE)
    assert rows == ([] if spares else None)


def test_names_and_masks_from_fields(oracle):
    rows = grid(
        [["${DIR}", r".*\.txt"], [None, None], ["${DIR}/none", None], ["${DIR}/a", None]], at="String", mask="String"
    )
    options = {"filefield": True, "filename_Field": "at", "wildcard_Field": "mask", "dynamic_include_subfolders": True}
    assert len(check_read(oracle, [rows, step("GetFileNames", **options)], TREE)) == 6


def test_subfolders(oracle):
    assert (
        len(check_read(oracle, step("GetSubFolders", file=listed("", "b.txt"), rownum=True, rownum_field="nr"), TREE))
        == 2
    )
    dynamic = step("GetSubFolders", foldername_dynamic=True, foldername_field="at")
    assert len(check_read(oracle, [grid([["${DIR}/a"], ["none"]], at="String"), dynamic], TREE)) == 1


def test_file_exists(oracle):
    names = file_names(("", None, None, False, True), filter={"filterfiletype": "all_files"})
    exists = [
        step(
            "FileExists",
            field,
            filenamefield=field,
            resultfieldname=f"{field}?",
            includefiletype=True,
            filetypefieldname="kind",
        )
        for field in ("filename", "extension")
    ]
    assert len(check_read(oracle, [names, *exists], TREE)) == 7


@pytest.mark.parametrize("format", ["CR", "LF", "CRLF", "CUSTOM"])
@pytest.mark.parametrize("in_field", [False, True])
def test_rows_count(oracle, format, in_field):
    options = {
        "rowseparator_format": format,
        "row_separator": "b;",
        "smartCount": format != "LF",
        "filefield": in_field,
    }
    names = {"rows_count_fieldname": "rows", "files_count": True, "files_count_fieldname": "files"}
    count = step("GetFilesRowsCount", file=listed(""), filename_Field="filename", **options, **names)
    assert check_read(oracle, [file_names(""), count][not in_field :], {"1": "a\r\nb\nc", "2": "", "3": "b\r\n"})


@pytest.mark.parametrize("options", [{}, {"IsIgnoreEmptyFile": True, "encoding": "ISO-8859-1"}, {"limit": 1}])
def test_load_file(oracle, options):
    described = fields(
        all="String", raw="Binary", size={"type": "Integer", "element_type": "size"}, cut={"trim_type": "both"}
    )
    read = step("LoadFileInput", file=listed(""), fields=described, **NAME_AND_NUMBER, **ADDITIONAL, **options)
    assert check_read(oracle, read, {"1": " é\r\n", "2": "", "3": b"\xff"})


def test_load_files_named_in_a_field(oracle):
    read = step("LoadFileInput", IsInFields=True, DynamicFilenameField="uri", fields=fields(text="String"))
    assert len(check_read(oracle, [file_names(""), read], TREE)) == 2


@pytest.mark.parametrize("options", [{}, {"resetrownumber": True, "resolvevaluevariable": True}, {"limit": 3}])
def test_properties(oracle, options):
    files = {
        "1": "# c\na = 1 \nb:\\u00e9é\\\n  x\nc\na=2\nv=${V}\n",
        "2": "".join(f"key.{at * 7}={at}\n" for at in range(110)),
    }
    read = step("PropertyInput", file=listed(""), fields=KEYS, **NAME_AND_NUMBER, **ADDITIONAL, **options)
    assert check_read(oracle, read, files, variables={"V": "set"})


@pytest.mark.parametrize("section", [None, "two", "none"])
def test_ini(oracle, section):
    text = "top=1\n; c\n[one]\nb = x ; y \na: c:\\d\\n\nb=2\nflag\n[empty]\n[ two ]\nu=http://h?a=é\n[one]\nz=\n"
    options = {"file_type": "ini", "section": section, "ini_section": True, "ini_section_field": "section"}
    check_read(oracle, step("PropertyInput", file=listed("a"), fields=KEYS, encoding="UTF-8", **options), {"a": text})


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("head \r\n ab 1\r\ncde02\n   03", {"header": True, "line_feed": True}),
        (" ab 1cde02", {"lazy_conversion": True}),
        (" ab 1cde2", {}),
        (" ab 1\ncde2", {"line_feed": True}),
        (" ab 1c", {}),
        (" ab 1\ncde02", {"line_feed": True, "parallel": True, "file_type": "UNIX"}),
    ],
)
def test_fixed(oracle, text, options):
    described = fields(s={"width": 3}, i={"width": 2, "type": "Integer", "trim_type": "both"})
    read = step("FixedInput", filename="${DIR}/a", line_width=5, buffer_size=50000, fields=described, **options)
    check_read(oracle, read, {"a": text})


@pytest.mark.parametrize(
    ("options", "second"),
    [
        ({}, '{"a":[{"n":3}]}'),
        ({"IsInFields": True, "IsAFile": True, "valueField": "filename", "removeSourceField": True}, "{}"),
        ({"limit": 1}, "{"),
        ({}, "{"),
        ({}, ""),
        ({"IsIgnoreEmptyFile": True}, ""),
        ({}, '\ufeff{"a":[{"n":3}]}'),
    ],
)
def test_json_files(oracle, options, second):
    described = fields(n={"path": "$.a[*].n", "type": "Integer", "repeat": False})
    read = step(
        "JsonInput",
        file=listed(""),
        fields=described,
        ignoreMissingPath=True,
        **NAME_AND_NUMBER,
        **ADDITIONAL,
        **options,
    )
    check_read(
        oracle, [file_names(""), read]["valueField" not in options :], {"1": '{"a":[{"n":1},{"n":"2"}]}', "2": second}
    )
