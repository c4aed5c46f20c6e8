"""Fixtures that give a test an empty database, and compare what a run does there with what real PDI does.

def test_load(database, oracle):
    ktr = chain(step("TableOutput", connection="db", table="t"))
    database.check(oracle, ktr, "CREATE TABLE t (n integer)", {"n": [1, 2]})
"""

import datetime
import hashlib
import sqlite3
from contextlib import closing, contextmanager
from dataclasses import replace
from decimal import Decimal
from itertools import zip_longest

import pyarrow as pa
import pytest

from tests.support import oracle as rows_oracle
from tests.support.database_servers import HOST, PASSWORD, USER, MariaDB, PostgreSQL
from tests.support.whole import check_whole

KINDS = ("postgresql", "mariadb", "sqlite")
NAME = "test"
_KETTLE_TYPES = {"postgresql": "POSTGRESQL", "mariadb": "MYSQL", "sqlite": "SQLITE"}
_SERIAL = {
    "postgresql": "bigserial PRIMARY KEY",
    "mariadb": "bigint AUTO_INCREMENT PRIMARY KEY",
    "sqlite": "integer PRIMARY KEY",
}
_TABLES = {
    "postgresql": "SELECT CASE schemaname WHEN 'public' THEN '' ELSE schemaname || '.' END || quote_ident(tablename) "
    "FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema') AND schemaname !~ '^pg_temp'",
    "mariadb": "SHOW TABLES",
    "sqlite": "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'",
}


class Database:
    def __init__(self, kind, server=None, file=None):
        self.kind, self.server, self.file = kind, server, file
        self.more_variables = {}  # a test's own, which recordings must not depend on either

    @property
    def variables(self):
        """What `connection` needs. They stay out of the file, so that recordings hold on any port."""
        if not self.server:
            return {"DB_NAME": str(self.file)}
        return {"DB_NAME": NAME, "DB_PORT": str(self.server.port), "DB_PASSWORD": PASSWORD} | self.more_variables

    @property
    def url(self):
        """For `connections=`."""
        if not self.server:
            return f"sqlite:///{self.file}"
        return f"{_KETTLE_TYPES[self.kind].lower()}://{USER}:{PASSWORD}@{HOST}:{self.server.port}/{NAME}"

    def connection(self, name="db", attributes=None, **options):
        """A `<connection>`, for `Ktr.connections`. An attribute that is None is left out."""
        element = {"name": name, "type": _KETTLE_TYPES[self.kind], "access": "Native", "database": "${DB_NAME}"}
        codes = {"SUPPORTS_BOOLEAN_DATA_TYPE": True, "SUPPORTS_TIMESTAMP_DATA_TYPE": True}
        if self.server:
            element |= {"server": HOST, "port": "${DB_PORT}", "username": USER, "password": "${DB_PASSWORD}"}
        codes |= attributes or {}
        listed = [{"code": code, "attribute": value} for code, value in codes.items() if value is not None]
        return element | options | {"attributes": {"attribute": listed}}

    def attach(self, ktr):
        """The transformation with this database as its connection `db`, unless it has connections already."""
        return ktr if getattr(ktr, "connections", True) else replace(ktr, connections=[self.connection()])

    def connect(self):
        """Another client, which commits each statement."""
        return self.server.connect(NAME) if self.server else sqlite3.connect(self.file, isolation_level=None)

    def run(self, sql):
        """Run a list of statements, or a text in which `;` ends each, and return the last one's rows.

        `{serial}` stands for the type of a generated primary key, and `{timestamp}` for a date with its time.
        """
        timestamp = "datetime(6)" if self.kind == "mariadb" else "timestamp"
        rows = []
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            for statement in filter(str.strip, sql.split(";") if isinstance(sql, str) else sql):
                cursor.execute(statement.replace("{serial}", _SERIAL[self.kind]).replace("{timestamp}", timestamp))
                rows = [tuple(row) for row in cursor.fetchall()] if cursor.description else []
        return rows

    def reset(self, sql=()):
        """Start again from an empty database, run the statements, and return the variables."""
        if self.kind == "postgresql":
            schemas = self.run("SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema)'")
            self.run([*(f'DROP SCHEMA "{name}" CASCADE' for (name,) in schemas), "CREATE SCHEMA public"])
        elif self.kind == "mariadb":
            self.run(f"DROP DATABASE {NAME}; CREATE DATABASE {NAME}")
        else:
            self.file.unlink(missing_ok=True)
        self.run(sql)
        return self.variables

    def tables(self):
        """Every table's rows as JSON values, sorted."""
        quote = "{}" if self.kind == "postgresql" else "`{}`"
        return {
            name: sorted(
                (list(map(_plain, row)) for row in self.run([f"SELECT * FROM {quote.format(name)}"])), key=_order
            )
            for (name,) in sorted(self.run([_TABLES[self.kind]]))
        }

    def check(self, oracle, ktr, sql, data, *, ordered=True, observe=None, live=False, **options):
        """Assert that the rows out and the tables afterwards are PDI's, whatever the batch size, and return them.

        `sql` sets the database up before each run, and `data` and `options` are those of `Oracle.check`. The result
        has "outputs" and "tables", which is `observe(database)` if that is given, or only "fails_in". With `live`,
        nothing is recorded: mark such a test `pdi`.
        """
        ktr = self.attach(ktr)
        path, inputs, options = oracle.case(ktr, data, options)
        key = _digest(rows_oracle.key_of(ktr, inputs, options), sql)

        def run(engine, batch_rows=None):
            given = options | {"variables": self.reset(sql) | options.get("variables", {})}
            ending = rows_oracle.outcome(path, inputs, engine, ordered, given, batch_rows)
            return ending if "fails_in" in ending else ending | {"tables": observe(self) if observe else self.tables()}

        expected = run("pdi") if live else oracle.expected(key, lambda: run("pdi"), _assert_same)
        longest = max(map(pa.Table.__len__, inputs), default=0)
        for batch_rows in (max(2, longest // 7), None):
            _assert_same(run("arrow", batch_rows), expected, "Arrow", "PDI")
        return expected

    def check_whole(self, oracle, document, sql, files=None, *, observe=None, **options):
        """`check_whole`, with the tables, or `observe(database)`, as what a run leaves."""
        return check_whole(
            oracle,
            self.attach(document),
            {name: self.attach(each) for name, each in (files or {}).items()},
            observe=lambda _: (observe or Database.tables)(self),
            set_up=lambda _: self.reset(sql),
            key=_digest(self.kind, sql),
            **options,
        )


def _digest(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _plain(value):
    if isinstance(value, bytes | memoryview):
        return f"0x{value.hex()}"
    if isinstance(value, float | Decimal | datetime.date | datetime.time | datetime.timedelta):
        return str(value)
    return value if value is None or isinstance(value, int | str) else repr(value)


def _order(row):
    return [(type(value).__name__, 0 if value is None else value) for value in row]


def _assert_same(got, expected, *names):
    rows_oracle.assert_same(got, expected, *names)
    _assert_equal(got.get("tables"), expected.get("tables"), " against ".join(names))


def _assert_equal(got, expected, where):
    """It names the first row that differs, since pytest takes long to compare large tables."""
    if got != expected and isinstance(got, dict) and isinstance(expected, dict) and got.keys() == expected.keys():
        for name, rows in got.items():
            _assert_equal(rows, expected[name], f"{where}, table {name}")
    if got != expected and isinstance(got, list) and isinstance(expected, list):
        got, expected = next(pair for pair in zip_longest(got, expected) if pair[0] != pair[1])
    if got != expected:
        raise AssertionError(f"{where}: {got} against {expected}")


@contextmanager
def serving(server):
    """The server, started and with an empty database."""
    with server:
        with closing(server.connect()) as connection:
            connection.cursor().execute(f"CREATE DATABASE {NAME}")
        yield server


@pytest.fixture(scope="session")
def postgresql_server():
    with serving(PostgreSQL()) as server:
        yield server


@pytest.fixture(scope="session")
def mariadb_server():
    with serving(MariaDB()) as server:
        yield server


def _empty(kind, request):
    if kind == "sqlite":
        database = Database(kind, file=request.getfixturevalue("tmp_path") / "test.sqlite")
    else:
        database = Database(kind, request.getfixturevalue(f"{kind}_server"))
    database.reset()
    return database


def _parameters(kinds):
    return [pytest.param(kind, marks=[] if kind == "sqlite" else [pytest.mark.server]) for kind in kinds]


@pytest.fixture(params=_parameters(KINDS))
def database(request):
    """Each kind in turn."""
    return _empty(request.param, request)


@pytest.fixture(params=_parameters(KINDS[:2]))
def server_database(request):
    """PostgreSQL, then MariaDB."""
    return _empty(request.param, request)


@pytest.fixture(params=_parameters(["postgresql"]))
def postgresql(request):
    return _empty("postgresql", request)


@pytest.fixture(params=_parameters(["mariadb"]))
def mariadb(request):
    return _empty("mariadb", request)


@pytest.fixture
def sqlite(request):
    return _empty("sqlite", request)
