"""`kettle-pig` and `kettle-hive` on lines like those that the hosts send."""

import io
import os
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kettle_bridge import KettleBridgeError
from kettle_bridge.udfs.filters import lines
from kettle_bridge.udfs.filters.command import make_filter, make_parser
from kettle_bridge.udfs.hive import Hive
from kettle_bridge.udfs.pig import Pig
from tests.engines.pdi.support import PUT, java_step
from tests.support.ktr import chain, injector, step
from tests.support.steps import change_type, constant, select, sequence, sum_by, to_integer
from tests.udfs.support import FULLNAME, PROGRAMS, ROOT, command, error_of, output_of


@pytest.fixture(scope="module")
def through(tmp_path_factory):
    """Filters lines in this process."""
    path = tmp_path_factory.mktemp("filters") / "x.ktr"

    def run(language, rows, *options, ktr=None):
        (ktr or chain()).write(path)
        _, ready = make_filter(language(make_parser(language).parse_args([str(path), "--timezone=UTC", *options])))
        ready.run(io.BytesIO(rows), sink := io.BytesIO())
        return sink.getvalue()

    return run


@pytest.mark.parametrize("host", ["pig", "hive"])
def test_fullname(host):
    assert output_of(host, FULLNAME, rows=b"fsj-firstname\tjwcdf-name\n") == b"FSJ-FIRSTNAME jwcdf-name\n"


def test_it_agrees_with_the_benchmarks_loop_over_many_chunks():
    rows = b"".join(b"first%d\tlast%d\n" % (n, n) for n in range(150_000))
    loop = subprocess.run([sys.executable, ROOT / "benchmarks" / "line_loop.py"], input=rows, capture_output=True)
    assert len(rows) > 2 * lines.CHUNK_BYTES
    assert output_of("pig", FULLNAME, rows=rows) == loop.stdout


@pytest.mark.parametrize(
    ("language", "schema", "rows", "expected"),
    [
        (Pig, "a, b", b"", b""),
        (Pig, "a, b", b"x\t\n\ty", b"x\t\n\ty\n"),
        (Pig, "(a::s: chararray)", b"\n\\N\n", b"\n\\N\n"),
        (
            Pig,
            "x:double, b:boolean",
            b"1.0E10\tTRUE\n2\tfalse\n-Infinity\t\n",
            b"1e+10\ttrue\n2.0\tfalse\n-Infinity\t\n",
        ),
        (Pig, "d:bigdecimal, i:biginteger", b"1.50E-99\t" + b"9" * 99 + b"\n", None),
        (Pig, "t:datetime", b"2020-01-02T03:04:05.120-05:30\n\n", b"2020-01-02T08:34:05.120Z\n\n"),
        (
            Pig,
            "t:datetime",
            b"1800-01-01T00:53:28.000+00:53:28\n2020-01-02\n\n",
            b"1800-01-01T00:00:00.000Z\n2020-01-02T00:00:00.000Z\n\n",
        ),
        (Hive, "s varchar(3), n TINYINT", b"\\N\t-128\n\t\\N\n", None),
        (Hive, "`a b`:decimal(5, 2)", b"1.5\n1.00E-2\n", b"1.50\n0.01\n"),
        (Hive, "t timestamp", b"2020-01-02 03:04:05.123456000\n", b"2020-01-02 03:04:05.123456\n"),
        (Hive, "y binary", b"test\n", b"dGVzdA==\n"),
    ],
)
def test_values_pass_through(through, language, schema, rows, expected):
    assert through(language, rows, "--schema", schema) == (rows if expected is None else expected)


@pytest.mark.parametrize(
    ("language", "schema", "rows", "message"),
    [
        (Pig, "a, b", b"1\t2\n1\t2\t3\n4\n", r"step 'INPUT': line 2 should have 2 fields \('a', 'b'\), but has 3"),
        (Hive, "a int, b int", b"1\x012\n", "separated by 0x01"),
        (Pig, "a", b"x\ry\n", r"step 'OUTPUT': field 'a': the value 'x\\ry' holds a carriage return.*--lossless"),
        (Pig, "a", b"ok\n\xe9\n", "line 2, field 'a': .* is not UTF-8"),
        (Pig, "n:int", b"1\n2\n2147483648\n4\n", "line 3, field 'n': the value '2147483648' is not a valid Integer"),
        (Pig, "d:bigdecimal", b"NaN\n", "is not a valid BigNumber"),
        (Hive, "d decimal(9,2)", b"1.230\n1E-3\n", "line 2.* more than 2 digits after the point"),
        (Hive, "d decimal(3,2)", b"10\n", "too many digits"),
        (Hive, "t timestamp", b"2020-01-02 03:04:05.123456789\n", "is not a valid Timestamp"),
        (Hive, "t timestamp", b"2020-01-020\n", "is not a valid Timestamp"),
        (Hive, "t date", b"2020-02-30\n", "is not a valid Date"),
        (Hive, "y binary", "\ufffd\n".encode(), "has replaced.*--lossless"),
        (Hive, "a array<int>", b"", "field 'a' is a array<int>, which Hive would not read back"),
        (Pig, "t:tuple(n:int, s:chararray)", b"", "Pig would not read back"),
        (Pig, "t:(n)", b"", "Pig would not read back"),
        (Pig, "m:map[int]", b"", "Pig would not read back"),
        (Pig, "a:string", b"", "'a' has no type 'string'; use one of 'chararray'"),
        (Hive, "a decimal(39,0)", b"", "has no type"),
        (Hive, "a", b"", "cannot read 'a'"),
        (Hive, "a array<int", b"", "brackets"),
    ],
)
def test_what_would_be_corrupted_is_refused(through, language, schema, rows, message):
    with pytest.raises(KettleBridgeError, match=message):
        through(language, rows, "--schema", schema)


@pytest.mark.parametrize(
    ("language", "text", "lossless"),
    [(Pig, "a\tb", b"a%09b"), (Hive, "a\nb", b"a\\nb"), (Hive, "a\tb", b"a\\\tb"), (Hive, "\\N", b"\\\\N")],
)
def test_computed_text_needs_the_lossless_format(through, language, text, lossless):
    ktr = chain(constant(made=text), input=injector(n="Integer"))
    with pytest.raises(KettleBridgeError, match=r"field 'made'.*--lossless"):
        through(language, b"1\n", ktr=ktr)
    assert through(language, b"1\n", "--lossless", ktr=ktr) == b"1\t" + lossless + b"\n"


def test_empty_text_becomes_null_in_pig_only_when_allowed(through):
    empty = step("Constant", fields={"field": {"name": "made", "type": "String", "set_empty_string": True}})
    ktr = chain(empty, input=injector(n="Integer"))
    with pytest.raises(KettleBridgeError, match="is empty"):
        through(Pig, b"1\n", ktr=ktr)
    assert through(Pig, b"1\n", "--empty-as-null", ktr=ktr) == b"1\t\n"


def test_dates_are_in_the_time_zone(through):
    zone, day = "--timezone=Europe/Berlin", change_type("t", "String", conversion_mask="HH:mm")
    assert (
        through(Pig, b"2021-07-01T10:00:00.000Z\n", zone, "--schema=t:datetime") == b"2021-07-01T12:00:00.000+02:00\n"
    )
    assert through(Hive, b"2021-07-01 10:00:00\n", zone, ktr=chain(day, input=injector(t="Date"))) == b"10:00\n"
    with pytest.raises(KettleBridgeError, match="the clocks skip in Europe/Berlin"):
        through(Hive, b"2021-03-28 02:30:00\n", zone, "--schema=t timestamp")


def test_pig_has_no_microseconds(through):
    ktr = chain(change_type("t", "Timestamp"), input=injector(t="String"))
    with pytest.raises(KettleBridgeError, match="finer than a millisecond"):
        through(Pig, b"2020/01/02 03:04:05.123456000\n", ktr=ktr)


def test_a_column_of_another_type_is_converted_to_the_declared_one(through):
    assert through(Hive, b"007\n", "--schema=s string", ktr=chain(input=injector(n="Integer"))) == b"7\n"


def test_a_nested_column_is_an_error_only_where_a_step_needs_it(through):
    schema = "--schema=a map<string,int>, n int"
    assert through(Hive, b'{"a":1}\t5\n', schema, ktr=chain(select("n"))) == b"5\n"
    with pytest.raises(KettleBridgeError, match=r"step 'Parse'.*map<string,int>"):
        through(Hive, b"", schema, ktr=chain(to_integer("a")))


def test_an_input_without_fields_needs_a_schema(through):
    with pytest.raises(KettleBridgeError, match=r"not declared.*--schema 'id bigint"):
        through(Hive, b"")


@given(st.lists(st.lists(st.none() | st.text("\t\n\r\\NBTn\x02é"), min_size=2, max_size=2)), st.integers(1, 40))
def test_lossless_text_survives_any_chunk_size(through, rows, size):
    escapes = str.maketrans({"\\": "\\\\", "\t": "\\\t", "\n": "\\n", "\r": "\\r"})
    sent = "".join("\t".join("\\N" if s is None else s.translate(escapes) for s in row) + "\n" for row in rows).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "CHUNK_BYTES", size)
        assert through(Hive, sent, "--lossless", "--schema=a string, b string") == sent


def test_a_chunk_of_several_batches_keeps_its_nulls_and_empty_texts(through):
    rows = b"abc\n%e\n\n" * 50_000
    assert through(Pig, rows, "--lossless", "--schema=s").split(b"\n") == rows.split(b"\n")


@pytest.mark.parametrize(
    ("schema", "rows", "expected"),
    [
        ("y:bytearray, s", b"2\t\n\t\t\n\t\ta\n0\t\t%e\n", b"Cgk=\t\n\ta\n%e\t%e\n"),
        ("s, y:bytearray", b"a\t1\t\n\n\t\t\n", b"a\tCg==\n\t\n"),
    ],
)
def test_pigs_bytes_are_read_by_their_size(through, schema, rows, expected):
    assert through(Pig, rows, "--lossless", "--schema", schema) == expected


@pytest.mark.parametrize("rows", [b"abc\n", b"9\tabc\n", b"1\tabc\n", b"1\ta\tb\n"])
def test_bytes_without_their_size_are_refused(through, rows):
    with pytest.raises(KettleBridgeError, match=r"its size|should have 1 fields"):
        through(Pig, rows, "--lossless", "--schema=y:bytearray")


def test_an_endless_line_is_refused(through, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 2**20)
    with pytest.raises(KettleBridgeError, match="longer than the limit of 1 MB"):
        through(Pig, b"x" * 2**22, "--schema=s")


def test_a_failing_step_is_a_message_and_a_failing_status(tmp_path):
    path = chain(to_integer("s"), input=injector(s="String")).write(tmp_path / "x.ktr")
    assert "step 'Parse'" in error_of("hive", path, rows=b"one\n")
    assert "missing.ktr" in error_of("pig", tmp_path / "missing.ktr")


def test_rows_must_be_grouped_where_a_step_spans_them(tmp_path):
    fields = injector(k="String", n="Integer")
    keyed = chain(sum_by("k", type="MemoryGroupBy"), input=fields).write(tmp_path / "keyed.ktr")
    assert "rows with the same 'k' must reach one process" in error_of("hive", keyed)
    assert output_of("hive", keyed, "--grouped", rows=b"a\t1\nb\t2\na\t3\n") == b"a\t4\nb\t2\n"
    assert "all rows must" in error_of("pig", chain(sequence(), input=fields).write(tmp_path / "whole.ktr"))


def test_a_steps_log_stays_off_standard_output(tmp_path):
    log = step("WriteToLog", loglevel="log_level_basic", logmessage="seen", displayHeader=True)
    path = chain(log, input=injector(s="String")).write(tmp_path / "x.ktr")
    done = subprocess.run([PROGRAMS / "kettle-pig", path], input=b"a\n", capture_output=True)
    assert done.stdout == b"a\n" and b"seen" in done.stderr


def test_a_reader_that_leaves_is_a_failure():
    read_end, write_end = os.pipe()
    os.close(read_end)
    done = subprocess.run(
        [PROGRAMS / "kettle-pig", FULLNAME], input=b"a\tb\n", stdout=write_end, stderr=subprocess.PIPE
    )
    os.close(write_end)
    assert (done.returncode, done.stderr) == (141, b"")


def test_starting_imports_no_pandas():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", PROGRAMS / "kettle-pig", FULLNAME], input=b"a\tb\n", capture_output=True
    )
    assert done.stdout == b"A b\n" and b"pandas.core" not in done.stderr


@pytest.mark.pdi
def test_a_java_class_must_be_declared_and_cannot_print_into_the_rows(tmp_path):
    noisy = java_step(f'System.out.println("noise"); {PUT}')
    path = chain(noisy, input=injector(d="BigNumber")).write(tmp_path / "x.ktr")
    refused = command("pig", path)
    # PDI may log before it.
    assert refused.returncode == 1 and re.search(rb"(?m)^error: .*--partitioning 'Java=row'", refused.stderr)
    assert output_of("pig", path, "--partitioning=Java=row", rows=b"1.50\n") == b"1.50\n"
