from datetime import datetime
from functools import partial

import pyarrow as pa
import pytest

from tests.support.jobs import line_of
from tests.support.ktr import chain, injector, step
from tests.support.queries import table_input
from tests.support.readers import csv_input, fields

TYPES = {"i": "Integer", "x": "Number", "d": "BigNumber", "s": "String", "b": "Boolean", "at": "Date", "day": "Date"}
MOMENTS = pa.array([datetime(2024, 2, 29, 23, 4, 5, 678_000), None] * 3, pa.timestamp("ms", "UTC"))
DATA = {
    "i": [1, -2, None, 4, 1, 6],
    "x": [0.123456789012, 1e21, None, 2.0, 1234.5, -1e-5],
    "d": ["1.50", "1E+3", None, "0", "-7.125", "8"],
    "s": ["", 'a"b;c', None, "x\\ny", "é\t😀\n", "NULL"],
    "b": [True, False, None] * 2,
    "at": MOMENTS,
    "day": MOMENTS,
}
COLUMNS = "x double precision, d decimal(12, 3), s text, at {timestamp}, day date"


def load(type, tag, forms, **options):
    mapping = [{"stream_name": name, "field_name": name, tag: forms.get(name)} for name in TYPES]
    write = step(type, "WRITE", connection="db", table="t", enclosure='"', mapping=mapping, **options)
    return chain(write, input=injector(**TYPES))


@pytest.mark.parametrize("action, rows, left", [("INSERT", 6, 7), ("TRUNCATE", 6, 6)])
def test_postgresql(postgresql, oracle, action, rows, left):
    ktr = load("PGBulkLoader", "date_mask", {"at": "DATETIME", "day": "DATE"}, delimiter=";", load_action=action)
    sql = f"CREATE TABLE t (id {{serial}}, i integer, b boolean, {COLUMNS}); INSERT INTO t (i) VALUES (0)"
    ending = postgresql.check(oracle, ktr, sql, pa.table(DATA).slice(0, rows), timezone="Europe/Berlin")
    assert len(ending["tables"]["t"]) == left


def test_postgresql_reads_the_text(postgresql, oracle):
    ktr = load("PGBulkLoader", "date_mask", {}, delimiter=",", load_action="INSERT", dbname_override="test")
    texts = ", ".join(f"{name} text" for name in TYPES)
    assert postgresql.check(oracle, ktr, f"CREATE TABLE t ({texts})", DATA)["tables"]["t"]
    sql = f"CREATE TABLE t ({texts}, UNIQUE (i))"
    assert postgresql.check(oracle, ktr, sql, DATA) == {"fails_in": "WRITE"}


@pytest.fixture
def pipe(mariadb):
    """Where the server can read too. PDI's driver must be allowed to send it."""
    mariadb.connection = partial(mariadb.connection, attributes={"EXTRA_OPTION_MYSQL.allowLoadLocalInfile": "true"})
    folder = mariadb.server.folder / "pipes"
    folder.mkdir(exist_ok=True)
    mariadb.more_variables = {"PIPE": str(folder / "pipe")}
    return {"fifo_file_name": "${PIPE}", "delimiter": ";", "escape_char": "\\"}


@pytest.mark.parametrize(
    "options",
    [{"local": True}, {"local": True, "replace": True, "bulk_size": 4}, {"local": False, "ignore": True}],
)
def test_mysql(mariadb, oracle, pipe, options):
    ktr = load(
        "MySQLBulkLoader", "field_format_ok", {"s": "STRING_ESC", "at": "TIMESTAMP", "day": "DATE"}, **pipe, **options
    )
    sql = f"CREATE TABLE t (id {{serial}}, i integer UNIQUE, b char(1), {COLUMNS})"
    assert len(mariadb.check(oracle, ktr, sql, DATA)["tables"]["t"]) == 5


@pytest.mark.parametrize("first", [0, 2])
@pytest.mark.parametrize("forms", [{}, {"x": "NUMBER"}])
def test_mysql_reads_the_text(mariadb, oracle, pipe, first, forms):
    ktr = load("MySQLBulkLoader", "field_format_ok", forms, local=True, **pipe)
    sql = f"CREATE TABLE t ({', '.join(f'{name} text' for name in TYPES)})"
    assert mariadb.check(oracle, ktr, sql, pa.table(DATA).slice(first))["tables"]["t"]


def test_mysql_loads_blank_lazy_text_as_it_is(mariadb, oracle, pipe):
    described = fields(x={"type": "Number", "format": "#.#"}, day={"type": "Date", "format": "yyyy-MM-dd"}, s="String")
    query = table_input("SELECT '' AS x, '' AS day, '' AS s", lazy_conversion_active=True)
    forms = {"x": "NUMBER", "day": "DATE", "s": "STRING_ESC"}
    mapping = [{"stream_name": name, "field_name": name, "field_format_ok": form} for name, form in forms.items()]
    write = step("MySQLBulkLoader", connection="db", table="t", enclosure='"', mapping=mapping, local=True, **pipe)
    sql, files = "CREATE TABLE t (x text, day text, s text)", {"a.csv": "x,day,s\n,,\n3.14,2024-2-9,a\n"}
    for read in (csv_input(fields=described, lazy_conversion=True), query):
        assert mariadb.check_whole(oracle, line_of(read, write), sql, files)["left"]["t"][0] == ["", "", ""]
