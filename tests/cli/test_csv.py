import csv
import gzip

import pytest

from tests.support.ktr import chain, injector, step

CLEAN = "id,name,day,price,paid\n1,Zoë,2024-01-31,1234.5,true\n2,b c,2024-12-25,,false\n"
RESULT = "id,name,day,price,paid\n1,Zoë,2024-01-31T00:00:00.000,1234.5,true\n2,b c,2024-12-25T00:00:00.000,,false\n"
DECLARED = injector(id="Integer", name="String", day="Date", price="Number", paid="Boolean")
EUROPEAN = CLEAN.replace(",", ";").replace("1234.5", "1.234,5")

SAME = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "semicolons and decimal commas": EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "a space after each comma": CLEAN.replace(",", ", ").replace("b c", '"b c"'),
    "pipes": CLEAN.replace(",", "|"),
    "separator line": "sep=;\n" + EUROPEAN,
    "all quoted": "".join(",".join(f'"{cell}"' for cell in line.split(",")) + "\n" for line in CLEAN.splitlines()),
    "empty rows": "\n" + CLEAN.replace("true\n", "true\n\n,,,,\n") + " \n",
    "title": "Sales, January\n\n" + CLEAN,
    "padded title": "Sales,,,,\n,,,,\n" + CLEAN,
    "empty last columns": CLEAN.replace("\n", ",,\n"),
    "spaces in the header": CLEAN.replace("id,name", " id , name"),
    "day first": CLEAN.replace("2024-01-31", "31.01.2024").replace("2024-12-25", "25/12/2024"),
    "month first": CLEAN.replace("2024-01-31", "1/31/2024").replace("2024-12-25", "2024/12/25 00:00:00.000"),
    "month names": CLEAN.replace("2024-01-31", "31 Jan 2024").replace("2024-12-25", '"December 25, 2024"'),
    "thousands": CLEAN.replace("1234.5", '"1,234.50"'),
    "upper-case truth": CLEAN.replace("true", "TRUE").replace("false", "FALSE"),
}
REFUSED = {
    "ambiguous date": (CLEAN.replace("2024-01-31", "01/02/2024"), "line 2, column 'day'", "--date-order"),
    "ambiguous number": (EUROPEAN.replace("1.234,5", "1.234"), "line 2, column 'price'", "--decimal"),
    "two-digit year": (CLEAN.replace("2024-12-25", "25.12.24"), "line 3", "four-digit year"),
    "no such day": (CLEAN.replace("01-31", "02-30"), "line 2", "'2024-02-30'"),
    "year, day, month": (CLEAN.replace("01-31", "31-01"), "line 2", "2024-01-31"),
    "fraction": (CLEAN.replace("2,b", "2.5,b"), "line 3", "whole number"),
    "unknown truth": (CLEAN.replace("true", "wahr"), "line 2", "neither true nor false"),
    "short row": (CLEAN + "Total,2\n", "line 4 has 2 values", "5 columns"),
    "unquoted comma": (CLEAN.replace("b c", "b,c"), "line 3 has 6 values", "Quote"),
    "open quote": (CLEAN.replace("false", '"false'), "line 3", "quotes"),
    "repeated header": (CLEAN + CLEAN, "line 4 repeats the header", "Remove"),
    "twin columns": (CLEAN.replace("paid", "name"), "'name' twice", "Rename"),
    "empty": ("", "is empty", "header"),
}


@pytest.fixture
def run_on(command, tmp_path):
    def run(content, *options, source=DECLARED):
        (tmp_path / "in.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return command("run", chain(input=source).write(tmp_path / "x.ktr"), "--input", "in.csv", *options)

    return run


@pytest.mark.parametrize("source", [DECLARED, step("TableInput", "INPUT")], ids=["declared", "inferred"])
@pytest.mark.parametrize("form", SAME)
def test_a_file_reads_the_same_however_it_was_saved(run_on, form, source):
    assert run_on(SAME[form], source=source).out == RESULT


def test_declared_columns_may_come_in_any_case_and_order(run_on):
    assert (
        run_on('PAID,Price,Day,Name,ID\nY,1 234.5,"Jan 31, 2024",Zoë,1.0\n').out.splitlines() == RESULT.splitlines()[:2]
    )


@pytest.mark.parametrize("form", REFUSED)
def test_a_doubtful_file_is_refused_with_its_cause(run_on, form):
    content, *words = REFUSED[form]
    result = run_on(content)
    assert (result.status, result.out) == (1, "")
    assert all(each in result.err for each in ["in.csv", *words]), result.err


def test_options_settle_what_is_ambiguous(run_on):
    result = run_on("id;name;day;price;paid\n1;a;01/02/2024;1.234;y\n", "--date-order", "dmy", "--decimal=,")
    assert result.out.splitlines()[1] == "1,a,2024-02-01T00:00:00.000,1234.0,true"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(run_on, encoding):
    assert "--encoding" in run_on(CLEAN.encode(encoding)).err
    assert run_on(CLEAN.encode(encoding), "--encoding", encoding).out == RESULT


def test_codes_stay_text_and_types_can_be_given(run_on):
    content, source = "zip,phone,n\n01234,+49301,7\n98765,+49302,8\n", step("TableInput", "INPUT")
    first = run_on(content, "--output-format", "jsonl", "--type", "n=String", source=source).out.splitlines()[0]
    assert first == '{"zip": "01234", "phone": "+49301", "n": "7"}'


def test_a_stray_cell_does_not_turn_numbers_into_text(run_on):
    result = run_on("code,price\nNA,1.5\nDE,n/a\n", source=step("TableInput", "INPUT"))
    assert "line 3, column 'price': cannot read 'n/a' as Number" in result.err


def test_a_declared_format_reads_the_text(run_on):
    source = step("CsvInput", "INPUT", fields={"field": [{"name": "day", "type": "Date", "format": "dd/MM/yyyy"}]})
    assert run_on("day,n\n01/02/2024,007\n", source=source).out == "day,n\n2024-02-01T00:00:00.000,007\n"


UNDECLARED = step("TableInput", "INPUT")


@pytest.mark.parametrize(
    ("content", "result"),
    [
        (",name\n0,Ann\n1,Bob\n", "column1,name\n0,Ann\n1,Bob\n"),
        ('"","a","b"\n"1",x,y\n', "column1,a,b\n1,x,y\n"),
        ("id,amt\n9007199254740993,12345678901234567.89\n1.5,0.10\n", None),
        ("code,version,tiny\n1E5,1.10,1e-400\n2E3,1.2,0.5\n", None),
        ('a,b\n1,x\n"",\n2,y\n', None),
        ('a\n1\n""\n2\n', None),
        ('a,b\n"x\n""y""",' + "z" * 200_000 + "\n", None),
    ],
    ids=range(7),
)
def test_a_guess_loses_no_row_and_no_digit(run_on, content, result):
    limit = csv.field_size_limit()
    assert run_on(content, source=UNDECLARED).out == (result or content)
    assert csv.field_size_limit() == limit


def test_a_header_with_an_unnamed_last_column_is_no_title(run_on):
    assert "line 2 has 2 values" in run_on("name,\nAnn,1\nBob,2\n", source=UNDECLARED).err


def test_long_numbers_that_a_step_uses_are_bignumbers(command, tmp_path):
    (tmp_path / "in.csv").write_text("n\n12345678901234567.89\n9.10\n")
    sort = step("SortRows", fields={"field": {"name": "n", "ascending": True}})
    result = command("run", chain(sort, input=UNDECLARED).write(tmp_path / "x.ktr"), "--input", "in.csv")
    assert [float(line) for line in result.out.split()[1:2]] == [9.1]
    assert "12345678901234567.89" in result.out


def test_blocks_keep_their_line_numbers(run_on, monkeypatch):
    monkeypatch.setattr("kettle_bridge.connectors.files.text.BLOCK", 64)
    rows = '1,"a\nb",2024-01-31,1.5,true\n' * 40
    assert run_on(CLEAN + rows + "\n" + rows).out.count("1.5,true") == 80
    assert "line 84, column 'id'" in run_on(CLEAN + rows + "x,a,,,\n" + rows).err


def test_formulas_can_be_kept_as_text(run_on):
    result = run_on("=a,n\n=1+1,-2\n@x,3\nplain,4\n", "--escape-formulas", source=UNDECLARED)
    assert result.out == "'=a,n\n'=1+1,-2\n'@x,3\nplain,4\n"


@pytest.mark.parametrize(
    "flags",
    [["--encoding", "rot13"], ["--input-step", "a", "--input-step", "b"], ["--output-step=a", "--output-step=b"]],
)
def test_mistyped_flags(run_on, flags):
    with pytest.raises(SystemExit, match="2"):
        run_on(CLEAN, *flags)


def test_the_ending_of_the_output_counts(run_on, command, tmp_path):
    assert ".xlsx files are not written" in run_on(CLEAN, "--output", "x.xlsx").err
    assert run_on(CLEAN, "--output", "x.csv.gz").status == 0
    assert gzip.decompress((tmp_path / "x.csv.gz").read_bytes()).decode() == RESULT
    assert command("run", "x.ktr", "--input", "x.csv.gz").out == RESULT
