import gzip
import random
from contextlib import suppress

import pytest

from kettle_bridge import StepError, UnsupportedError, execute
from tests.support.readers import check_both_hops, check_read, csv_input, fields, file_names, one_after_another

TEXTS = fields(a="String", b="String", c="String")
TYPED = fields(
    i={"type": "Integer", "trim_type": "both"},
    n={"type": "Number", "format": "#,##0.00", "decimal": ",", "group": "."},
    d={"type": "Date", "format": "dd.MM.yyyy"},
    b="Boolean",
    s={"trim_type": "right"},
    big="BigNumber",
    t="Timestamp",
)


def scraps(seed, pieces, count=150):
    chance = random.Random(seed)
    return ["".join(chance.choices(pieces, k=chance.randint(1, 24))) for _ in range(count)]


@pytest.mark.parametrize("lazy", [False, True])
def test_types(oracle, lazy):
    text = (
        'i;n;d;b;s;big;t\n 007 ;"1.234,5";29.02.2024;Y; é ;1.50;2024-01-02 03:04:05.678\n;;;;;;\n1;2;01.01.1970;no;  \n'
    )
    read = csv_input(separator=";", fields=TYPED, lazy_conversion=lazy, rownum_field="nr")
    assert check_read(oracle, read, {"a.csv": text})[0][:2] == [7, "1234.5"]


@pytest.mark.parametrize(
    "text",
    ["c,a,b\n1,2,3\n", "x,a\n1,2\n", '\ufeff"b", a ,z,y,x\r\n1,2,3,4,5\r\n', "a,a,b\n1,2,3\n", "", "\n1,2\n", "a,b,c"],
)
def test_the_header_decides_which_column_fills_which_field(oracle, text):
    assert check_read(oracle, csv_input(fields=TEXTS), {"a.csv": text}) is not None


@pytest.mark.pdi
@pytest.mark.parametrize(
    "options",
    [{}, {"newline_possible": True}, {"format": "Unix"}, {"separator": "||", "enclosure": None}, {"enclosure": None}],
)
def test_irregular_files(oracle, options):
    between = options.get("separator", ",")
    pieces = ["a", "é", " ", between, between, "\n", "\n", "\r\n", "\r", '"x"', '"y""z"', '"p,\nq"', 'i"']
    texts = scraps(1, pieces) + scraps(
        2, [f"1{between}2{between}3\n", f'"a"{between}{between}\r\n', f"{between * 2}\n"], 30
    )
    texts = [
        text.replace('""', '"_"') if '"x""' in text or '""' in text.replace('y""z', "") else text for text in texts
    ]
    read = csv_input(header=False, fields=TEXTS, filename_field="filename", include_filename=True, **options)
    assert check_read(oracle, [file_names(""), read], {f"{at}": text for at, text in enumerate(texts)}, live=True)


@pytest.mark.parametrize("encoding", ["windows-1252", "UTF-16LE", "UTF-16BE", "UTF-8"])
def test_encodings(oracle, encoding):
    data = 'a,b,c\r\né,"€,",x\r\n1,2,3\r\n'.encode("cp1252" if encoding == "UTF-8" else encoding)
    assert check_read(oracle, csv_input(fields=TEXTS, encoding=encoding), {"a.csv": data})


@pytest.mark.parametrize("encoding", ["GBK", "Shift_JIS", "Big5", "EUC-KR"])
@pytest.mark.parametrize("separator", [",", "|"])
def test_east_asian_encodings(oracle, encoding, separator):
    data = "a,b,c\n日本,表,中\n1,2,3\n".replace(",", separator).encode(encoding)
    read = csv_input(fields=TEXTS, encoding=encoding, separator=separator)
    assert check_read(oracle, read, {"a.csv": data})[0] == ["日本", "表", "中"]


@pytest.mark.parametrize("text", ["a,b,c\r\n1,,\r\n2,3,4\r\n", "a,b,c\n1,2,3\n", "a,b,c\n1,,\n2,3,4\n"])
def test_dos_format(oracle, text):
    check_read(oracle, csv_input(fields=TEXTS, format="DOS"), {"a.csv": text})


def test_error_hop(oracle):
    read = csv_input(fields=fields(i={"type": "Integer", "length": 5}, s="String", d="Date"), rownum_field="nr")
    left = check_both_hops(oracle, read, {"a.csv": "i,s,d\n1,a,\nx,b,y\n3,c,z\n4,d,\n"}, descriptions_valuename="why")
    assert left["REJECTED"].count("CSVINPUT001") == 2


def test_an_empty_file_ends_the_list(oracle):
    read = csv_input(fields=TEXTS, filename_field="filename", rownum_field="nr")
    files = {"1": "a,b,c\n1,2,3\n", "2": "c,b,a\n1,2,3\n", "3": "", "4": "a,b,c\n7,8,9\n"}
    assert len(check_read(oracle, [file_names(""), read], files)) == 2


@pytest.mark.pdi
@pytest.mark.parametrize("type", ["CsvInput", "ParallelGzipCsvInput"])
@pytest.mark.parametrize("quote", ["", '"'])
def test_files_longer_than_the_buffers(oracle, monkeypatch, type, quote):
    monkeypatch.setattr("kettle_bridge.connectors.files.text.BLOCK", 4096)
    lines = (f"{at},{quote}{'x' * (at % 17)}{quote},{quote}y{quote}\r\n" for at in range(12_000))
    data = ("a,b,c\r\n" + "".join(lines)).encode()
    data = data if type == "CsvInput" else gzip.compress(data, mtime=0)
    assert len(check_read(oracle, csv_input(type=type, fields=TEXTS), {"a.csv": data}, live=True)) == 12_000


@pytest.mark.pdi
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_gzip_lines_of_any_width_are_exact_or_refused(oracle, end):
    chance, values, compared = random.Random(1), ["", "", "x", '"q"', '""', '"a,b"', '"a""b"', " "], 0
    for _ in range(30):
        lines = (",".join(chance.choices(values, k=chance.randint(2, 5))) + end for _ in range(3))
        files = {"a.csv": gzip.compress("".join(lines).encode(), mtime=0)}
        with suppress(UnsupportedError):
            check_read(oracle, csv_input(type="ParallelGzipCsvInput", fields=TEXTS), files, live=True)
            compared += 1
    assert compared > 15


@pytest.mark.parametrize("data", [b'a,b,c\n1,5" disk,3\n', b"a,b,c\n1,2,3,\n4,5,6,\n"])
def test_gzip_refuses_what_kettle_misreads(tmp_path, data):
    (tmp_path / "a.csv").write_bytes(gzip.compress(data))
    ktr = one_after_another(csv_input(type="ParallelGzipCsvInput", fields=TEXTS)).write(tmp_path / "t.ktr")
    with pytest.raises(UnsupportedError, match="stray enclosures"):
        execute(ktr, engine="arrow", variables={"DIR": tmp_path})


def test_a_missing_file_names_the_step_the_path_and_the_variable(tmp_path):
    ktr = one_after_another(csv_input(fields=TEXTS)).write(tmp_path / "t.ktr")
    with pytest.raises(StepError, match=r"step 'Read': file '.*/\$\{DIR\}/a.csv' does not exist. The variable DIR"):
        execute(ktr, engine="arrow")
