"""The batch format, through a real JVM that has no PDI."""

import base64
import struct

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kettle_bridge.engines.pdi import batches
from tests.engines.pdi.support import plain_jvm

ECHO = """
package kettlebridge;
public class Echo {
  public String again(byte[] bytes, String numbers) {
    String[] listed = numbers.length() == 0 ? new String[0] : numbers.split(" ");
    int[] types = new int[listed.length];
    for (int i = 0; i < types.length; i++) types[i] = Integer.parseInt(listed[i]);
    Batch batch = new Batch(types);
    Object[][] rows = Batch.decode(bytes, 3);
    for (int r = 0; r < rows.length; r++) batch.add(rows[r]);
    return batch.encode();
  }
  public String first(byte[] bytes) {
    Object value = Batch.decode(bytes, 0)[0][0];
    return value.getClass().getName() + " " + value;
  }
}
"""
VALUES = {
    "String": st.text(),
    "Integer": st.integers(-(2**63), 2**63 - 1),
    "Number": st.floats(),
    "BigNumber": st.decimals(allow_nan=False, allow_infinity=False).filter(bool).map(str),
    "Boolean": st.booleans(),
    "Date": st.integers(-(2**63), 2**63 - 1),
    "Timestamp": st.integers(-(2**62), 2**62),
    "Binary": st.binary(),
}


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    jvm = plain_jvm(tmp_path_factory.mktemp("jvm") / "scratch", "-Duser.timezone=UTC")
    jvm.compile_helper("Batch")
    yield jvm.compile(ECHO, "kettlebridge.Echo").newInstance()
    jvm.kill()


def through_java(echo, columns, types, rows):
    numbers = " ".join(str(batches.TYPES[kind][0]) for kind in types)
    return batches.decode(base64.b64decode(echo.again(batches.encode(columns, types, rows), numbers)))


def comparable(column):
    if pa.types.is_floating(column.type):
        return [None if value is None else struct.pack("d", value) for value in column.to_pylist()]
    return (column.cast(pa.int64()) if pa.types.is_timestamp(column.type) else column).to_pylist()


@given(st.lists(st.tuples(*(st.none() | values for values in VALUES.values())), max_size=140), st.integers(0, 9))
@pytest.mark.server
def test_every_type_and_null_crosses_unchanged(echo, rows, skipped):
    columns = [
        pa.array([row[at] for row in rows], batches.TYPES[kind][1]).slice(min(skipped, len(rows)))
        for at, kind in enumerate(VALUES)
    ]
    returned, count = through_java(echo, columns, list(VALUES), len(columns[0]))
    assert count == len(columns[0])
    assert [column.type for column in returned] == [column.type for column in columns]
    assert list(map(comparable, returned)) == list(map(comparable, columns))


def test_a_long_batch_keeps_its_nulls_in_place(echo):
    column = pa.array([None if n % 7 == 0 else str(n) for n in range(5000)])
    assert through_java(echo, [column], ["String"], 5000) == ([column], 5000)


def test_rows_without_fields_are_still_counted(echo):
    assert through_java(echo, [], [], 5) == ([], 5)


@pytest.mark.parametrize(
    ("kind", "value", "in_java"),
    [
        ("String", "Zoë 😀", "java.lang.String Zoë 😀"),
        ("Integer", 2**53 + 1, "java.lang.Long 9007199254740993"),
        ("Number", 1e7, "java.lang.Double 1.0E7"),
        ("BigNumber", "1.500", "java.math.BigDecimal 1.500"),
        ("Boolean", True, "java.lang.Boolean true"),
        ("Date", 86_400_000, "java.util.Date Fri Jan 02 00:00:00 UTC 1970"),
        ("Timestamp", -1, "java.sql.Timestamp 1969-12-31 23:59:59.999999"),
    ],
)
def test_java_gets_the_classes_that_kettle_uses(echo, kind, value, in_java):
    assert echo.first(batches.encode([pa.array([value], batches.TYPES[kind][1])], [kind], 1)) == in_java


def test_batches_are_split_by_rows_and_by_bytes():
    assert [len(piece) for piece in batches.split(pa.record_batch({"n": range(20_000)}))] == [8192, 8192, 3616]
    assert [len(piece) for piece in batches.split(pa.record_batch({"b": [bytes(5 << 20)] * 2}))] == [1, 1]
