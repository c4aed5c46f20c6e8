import gzip
import random

import pytest

from tests.support.ktr import step
from tests.support.readers import ADDITIONAL, NAME_AND_NUMBER, check_read, fields, file_names, text_input, zipped

both = pytest.mark.parametrize("type", ["TextFileInput", "OldTextFileInput"])
TEXTS = fields(a="String", b="String", c="String")
NUMBERED = "".join(f"{at},{'x' * (at % 3)}\n" + "\n" * (at % 5 == 0) for at in range(1, 20))


@pytest.mark.pdi
@both
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"escapechar": "\\"},
        {"escapechar": '"'},
        {"format": "Unix", "noempty": False},
        {"separator": "||", "header": True},
    ],
)
def test_irregular_lines(oracle, type, options):
    chance, between = random.Random(3), options.get("separator", ",")
    pieces = ["a", "é", " ", between, between, between, "\n", "\r\n", "\r", '"x"', '"y""z"', '"', "\\", '""']
    files = {f"{at}": "".join(chance.choices(pieces, k=chance.randint(0, 20))) for at in range(150)}
    files |= {"p1": '1,"2,",3\n"",,\n,"5",""\n', "p2": "1,2\n3,4\n", "p3": "1,2,3,4\n5,6,7,8", "p4": "1\n \n2\n"}
    assert check_read(oracle, text_input("", type=type, fields=TEXTS, **NAME_AND_NUMBER, **options), files, live=True)


@both
@pytest.mark.parametrize(
    "options",
    [
        {"header": True, "nr_headerlines": 2, "footer": True, "nr_footerlines": 3},
        {"footer": True, "noempty": False, "rownumByFile": True},
        {"line_wrapped": True, "nr_wraps": 2, "header": True},
        {"line_wrapped": True, "footer": True},
        {"layout_paged": True, "nr_lines_per_page": 3, "nr_lines_doc_header": 2, "header": True, "footer": True},
        {"layout_paged": True, "nr_lines_per_page": 2, "nr_lines_doc_header": 0, "line_wrapped": True},
        {"limit": 4, "header": True},
        {"filters": {"filter": [{"filter_string": "XX", "filter_position": 2}, {"filter_string": "Base64: MTM="}]}},
        {"filters": {"filter": [{"filter_string": "x", "filter_is_positive": True}]}, "header": True},
        {"filters": {"filter": [{"filter_string": "7,", "filter_is_last_line": True}, {"filter_string": "4"}]}},
    ],
)
def test_layouts(oracle, type, options):
    files = {"1": NUMBERED, "2": "", "3": "one\n", "4": "a\nb\n", "5": NUMBERED[:44]}
    assert check_read(oracle, text_input("", type=type, fields=TEXTS, **NAME_AND_NUMBER, **options), files)


@both
@pytest.mark.parametrize("differs", ["N", "Y"])
def test_value_rules(oracle, type, differs):
    described = fields(
        i={"type": "Integer", "ifnull": "0", "nullif": "-"},
        s={"nullif": "NA", "trim_type": "both"},
        r={"repeat": True},
        d={"type": "Date", "format": "yyyy-MM-dd", "repeat": True, "nullif": "none"},
        e={"ifnull": "empty", "trim_type": "left"},
        n={"type": "Number", "trim_type": "both"},
    )
    text = "1, x ,,2024-02-30, y , 1.5 \n,NA,north,,,\n-,na ,,NONE, ,\n- , NA, \n7\n"
    variables = {"KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL": differs}
    assert check_read(oracle, text_input(type=type, fields=described), {"a.txt": text}, variables=variables)


@both
@pytest.mark.parametrize(
    "options", [{}, {"error_line_skipped": True}, {"rownumByFile": True}, {"error_ignored": False}]
)
def test_errors(oracle, type, options):
    named = {"error_count_field": "errors", "error_fields_field": "which", "error_text_field": "why"}
    described = fields(i={"type": "Integer", "length": 9}, n={"type": "Number", "format": "#.#", "repeat": True})
    read = text_input("", type=type, fields=described, **{"error_ignored": True, **named, **NAME_AND_NUMBER, **options})
    check_read(oracle, read, {"1": "1,1.5\nx,y\n3,\n", "2": "4,z\n5,2\n"})


@pytest.mark.parametrize("length", ["Characters", "Bytes"])
def test_fixed_widths(oracle, length):
    described = fields(a={"position": 0, "length": 3}, b={"position": 3, "length": 4, "trim_type": "both"})
    read = text_input(file={"type": "Fixed"}, fields=described, length=length, encoding="UTF-8")
    assert check_read(oracle, read, {"a.txt": "abc de fg\néa12\nab\nabcde\n"})


@both
def test_files_and_their_fields(oracle, type):
    entries = [
        ("in", r".*\.txt", "skip.*", True, True),
        "z.txt",
        "none.txt",
        ("zip:${DIR}/a b.zip", ".*", None, False, True),
    ]
    files = {name: name for name in ("in/b.txt", "in/.a.txt", "in/sub/c 1%.txt", "in/skip.txt", "in/d.csv", "z.txt")}
    files["a b.zip"] = zipped(**{"x/y.txt": "inner"})
    additional = {**ADDITIONAL, "sizeFieldName": None}
    assert (
        len(check_read(oracle, text_input(*entries, type=type, fields=TEXTS, **NAME_AND_NUMBER, **additional), files))
        == 5
    )


@both
def test_names_from_a_field(oracle, type):
    options = {
        "accept_filenames": True,
        "accept_field": "uri",
        "accept_stepname": "Names",
        "passing_through_fields": True,
    }
    read = text_input(type=type, fields=fields(size="Integer"), **options, **ADDITIONAL | {"sizeFieldName": None})
    assert len(check_read(oracle, [file_names(""), read], {"1": "1\n2\n", "2": "3\n"})) == 3


@pytest.mark.parametrize(
    ("name", "compression", "data"),
    [
        ("a", "GZip", gzip.compress(b"1,2\n", mtime=0)),
        ("a", "Zip", zipped(first="1,2\n", second="3,4\n")),
        ("gz:${DIR}/a", "None", gzip.compress(b"1,2\n", mtime=0)),
        ("a", "None", "1,2\n".encode("utf-16")),
        ("a", "None", "1,2\n".encode("utf-8-sig")),
    ],
)
def test_compression_and_byte_order_marks(oracle, name, compression, data):
    read = text_input(name, file={"compression": compression}, fields=TEXTS)
    assert check_read(oracle, read, {"a": data}, key=data[-8:]) == [["1", "2", None]]


@pytest.mark.parametrize(
    ("entry", "options", "fails"),
    [
        (("none", None, None, True), {}, True),
        (("", "x.*", None, True), {}, True),
        (("none", None, None, True), {"error_ignored": True}, False),
        ("none", {}, False),
        ("a.txt", {"format": "DOS"}, True),
    ],
)
def test_missing_files_and_wrong_line_ends(oracle, entry, options, fails):
    rows = check_read(oracle, [text_input(entry, fields=TEXTS, **options), step("Dummy")], {"a.txt": "1\n2\n"})
    assert (rows is None) == fails
