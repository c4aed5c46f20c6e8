import gzip
import itertools
import time
import zipfile

import pytest

from kettle_bridge import StepError, UnsupportedError, execute
from tests.support.jobs import line_of
from tests.support.ktr import Ktr, step
from tests.support.sinks import TYPES, check_written, fan_out, grid, sink, text_file
from tests.support.whole import files_in

LISTED = [
    {"name": "S", "trim_type": "both", "nullif": "N;A"},
    {"name": "s", "length": 7},
    {"name": "i", "length": 6, "precision": 0, "nullif": "?"},
    {"name": "i", "format": "#,##0", "group": "."},
    {"name": "n", "format": "0.00", "decimal": ","},
    {"name": "n", "length": 9, "precision": 2},
    {"name": "b", "length": 5},
    {"name": "d", "format": "dd MMM yy"},
    {"name": "big"},
]
NUMBERS = grid([[number, f"${{DIR}}/part/{number % 3}"] for number in range(8)], n="Integer", place="String")


def test_enclosures_padding_and_fast_dump(oracle):
    sinks = [
        text_file(
            f"f{at}",
            fields=fields,
            enclosure_forced=forced,
            enclosure_fix_disabled=unfixed,
            file={"pad": pad, "fast_dump": dump},
        )
        for at, (fields, forced, unfixed, pad, dump) in enumerate(itertools.product([[], LISTED], *[[True, False]] * 4))
    ]
    assert len(check_written(oracle, fan_out(grid(), *sinks))) == 32


def test_separators_line_ends_and_encodings(oracle):
    unsized = [field for field in LISTED if "length" not in field]
    sinks = [
        text_file(f"{name}{len(fields)}", fields=fields, encoding=name, enclosure_fix_disabled=False, footer=True)
        for name in ("UTF-8", "ISO-8859-1", "windows-1252", "US-ASCII", "UTF-16LE", "UTF-16BE", "UTF-16")
        for fields in ([], unsized if name == "UTF-16" else LISTED)
    ]
    sinks += [text_file(end, format=end, endedLine=" the end") for end in ("DOS", "UNIX", "CR", "None")]
    sinks += [
        text_file(f"marks{at}", separator=separator, enclosure=mark, enclosure_fix_disabled=False, encoding=encoding)
        for at, (separator, mark, encoding) in enumerate(
            [("$[09]", "'", None), (None, None, None), ("€", "é", "ISO-8859-1"), ("i", "<&", None), ("é", "ä", None)]
        )
    ]
    check_written(oracle, fan_out(grid(), *sinks))


def test_other_alphabets(oracle):
    rows = grid([["中文 表 功 —―⊕♁ˍ😀", 1], ['日本語ｶﾅ|ポ"', 2], ["שלום سلام ąčő", None]], 名="String", n="Integer")
    names = "GBK GB2312 Big5 Shift_JIS EUC-JP windows-1255 windows-1256 windows-1257 IBM852".split()
    sinks = [text_file(name, encoding=name, separator="|", enclosure_fix_disabled=False) for name in names]
    check_written(oracle, fan_out(rows, *sinks))


def test_binary_and_timestamp_fields(oracle):
    rows = grid([["é;x", "2024-02-29 13:05:09.000123"], [None, None]], raw="Binary", t="Timestamp")
    listed = [{"name": "raw", "length": 2}, {"name": "t", "format": "HH:mm:ss.SSS", "length": 20}]
    sinks = [text_file("all"), text_file("listed", fields=listed), text_file("dump", file={"fast_dump": True})]
    check_written(oracle, fan_out(rows, *sinks))


def test_splitting_counts_headers_and_footers(oracle):
    sinks = [
        text_file(f"s{every}{header}{footer}", header=header, footer=footer, endedLine=".", file={"splitevery": every})
        for every, header, footer in itertools.product([1, 2, 3, 4], [True, False], [True, False])
    ]
    check_written(oracle, fan_out(NUMBERS, *sinks))


@pytest.mark.parametrize("rows", [[], [[1], [2]]])
def test_appending_and_when_a_file_is_opened(oracle, rows):
    names = list(itertools.product(["old", "new"], [True, False], [True, False], [None, "end"]))
    sinks = [
        text_file(
            f"{age}{append}{late}{end}",
            footer=True,
            endedLine=end,
            file={"append": append, "do_not_open_new_file_init": late},
        )
        for age, append, late, end in names
    ]
    old = {each["name"]: "before\n" for each in sinks if each["name"].startswith("old")}
    check_written(oracle, fan_out(grid(rows, n="Integer"), *sinks), old)


def test_names(oracle):
    by_field = {"fileNameInField": True, "fileNameField": "place", "footer": True, "endedLine": "end"}
    sinks = [
        text_file("a/b/c", file={"extention": "${E}", "split": True, "haspartno": True}),
        text_file("field", file={"extention": "txt"}, **by_field),
        text_file("added", file={"extention": "log", "append": True}, **by_field),
        text_file("era", file={"SpecifyFormat": True, "date_time_format": "'-'G", "add_date": True}),
        text_file("uri", file={"name": "file://${DIR}/a%20b"}),
        sink("TextFileOutputLegacy", "legacy", separator=","),
    ]
    check_written(oracle, fan_out(NUMBERS, *sinks), {"part/1.log": "before\n"}, variables={"E": "csv"})


def test_a_field_of_unlimited_length_is_named(tmp_path):
    unlimited = step("SelectValues", fields={"meta": {"name": "place", "length": 2**31 - 1}})
    path = line_of(NUMBERS, unlimited, text_file("out")).write(tmp_path / "a.ktr")
    with pytest.raises(UnsupportedError, match=r"'place' would be padded.*without a length"):
        execute(path, engine="arrow", variables={"DIR": tmp_path})


def test_date_in_the_name(tmp_path):
    ktr = fan_out(NUMBERS, text_file("a", file={"add_date": True, "add_time": True, "extention": "txt"}))
    started = time.strftime("a_%Y%m%d_%H%M%S.txt", time.gmtime())
    execute(ktr.write(tmp_path / "x.ktr"), variables={"DIR": tmp_path}, timezone="UTC")
    (name,) = files_in(tmp_path)
    assert started <= name <= time.strftime("a_%Y%m%d_%H%M%S.txt", time.gmtime())


def unpacked(folder):
    def content(path):
        if path.suffix == ".gz":
            return gzip.decompress(path.read_bytes()).decode()
        with zipfile.ZipFile(path) as archive:
            return [[each.filename, each.comment.decode(), archive.read(each).decode()] for each in archive.infolist()]

    return {path.name: content(path) for path in sorted(folder.iterdir()) if path.suffix in (".gz", ".zip")}


def test_compression(oracle):
    sinks = [
        text_file(name + kind, compression=kind, file=file)
        for kind in ("Zip", "GZip")
        for name, file in (("one", {"extention": "txt"}), ("many", {"splitevery": 3}))
    ]
    sinks.append(text_file("old", compression="GZip", file={"append": True}))
    old = {"old.gz": gzip.compress(b"before\n", mtime=0)}
    assert len(check_written(oracle, fan_out(grid(), *sinks), old, observe=unpacked)) == 9


def test_rows_go_on_unchanged(oracle):
    first, second = text_file("first", fields=LISTED), text_file("second", fields=[{"name": name} for name in TYPES])
    steps = [grid(), first, second, text_file("third")]
    check_written(oracle, Ktr(steps, list(itertools.pairwise(each["name"] for each in steps))))


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (text_file("no/folder", create_parent_folder=False), "folder '.*/no' does not exist"),
        (text_file("field", fields=[{"name": "lost"}]), "no field 'lost'"),
        (text_file("old", compression="Zip", file={"append": True}), "cannot append to the zip file"),
        (text_file("null", fileNameInField=True, fileNameField="s"), "names the file is null"),
        (text_file("folder"), "it is a folder"),
    ],
)
def test_faults_name_their_cause(tmp_path, faulty, message):
    (tmp_path / "old.zip").touch()
    (tmp_path / "folder").mkdir()
    path = fan_out(grid([[None]], s="String"), faulty).write(tmp_path / "x.ktr")
    with pytest.raises(StepError, match=f"step '{faulty['name']}': .*{message}"):
        execute(path, variables={"DIR": tmp_path}, engine="arrow")
    assert list(files_in(tmp_path)) == ["folder", "old.zip"]


def test_two_steps_may_share_a_file_if_one_has_no_rows(oracle):
    unused = text_file("unused", file={"name": "${DIR}/out"})
    steps = [NUMBERS, text_file("out"), step("Dummy"), unused]
    check_written(oracle, Ktr(steps, [("Grid", "out"), ("Dummy", "unused")]))


def test_two_steps_that_overwrite_each_other_are_refused(tmp_path):
    ktr = fan_out(NUMBERS, text_file("a"), text_file("b", file={"name": "${DIR}/a"}))
    with pytest.raises(UnsupportedError, match="another step writes"):
        execute(ktr.write(tmp_path / "x.ktr"), variables={"DIR": tmp_path}, engine="arrow")
    assert files_in(tmp_path) == {}
