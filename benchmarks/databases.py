"""Five database steps beside PDI, and beside the same work written by hand with bulk loading and set-based SQL.

The server runs on loopback and does not wait for the disk, which favours PDI with its many commits. Rows have five
fields, tables have a primary key, and the steps have Spoon's defaults, except that the lookup has no cache.
PDI runs in its own warm JVM and is compared by rate. Except in Table Input it gets only the first fifth of the rows,
against a table of the full size.
Our time includes planning and connecting. The tables that we and the hand-written code leave must be the same.
"""

import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from tabulate import tabulate

from benchmarks.measuring import best, require_same, seconds
from benchmarks.pdi_baseline import pdi_alone_seconds
from kettle_bridge import Transformation, execute
from tests.support.database_servers import Server
from tests.support.databases import Database, serving
from tests.support.ktr import Ktr, chain, injector, step
from tests.support.table_steps import dimension, keyed, table_output

TYPES = {"id": "Integer", "name": "String", "city": "String", "amount": "Number", "born": "Date"}
COLUMNS = "name varchar(40), city varchar(40), amount double precision, born {timestamp}"
TABLE = f"CREATE TABLE t (id bigint PRIMARY KEY, {COLUMNS})"
_DIMENSION = (
    "CREATE TABLE t (tk bigint PRIMARY KEY, version integer, date_from {timestamp}, date_to {timestamp}, "
    f"id bigint, {COLUMNS}); CREATE INDEX by_id ON t (id)"
)
_STAGE = f"CREATE TEMPORARY TABLE s (id bigint, {COLUMNS})"
_DIFFERS = "(t.name <> s.name OR t.city <> s.city OR t.amount <> s.amount OR t.born <> s.born)"
_PDI_SHARE = 5


@dataclass(frozen=True)
class Work:
    title: str
    target: float  # on PostgreSQL
    ktr: Ktr
    rows: pa.Table
    by_hand: Callable[[object], object]
    table: str = TABLE
    existing: pa.Table | None = None
    reads_all: bool = False


def customers(ids: np.ndarray, moved: np.ndarray | int = 0) -> pa.Table:
    def labelled(label: str, numbers: np.ndarray) -> pa.Array:
        return pc.binary_join_element_wise(label, pa.array(numbers).cast(pa.string()), " ")

    born = pa.array(ids * 7919 % 20_000 * 86_400_000, pa.timestamp("ms", "UTC"))
    columns = [ids, labelled("Customer", ids), labelled("City", ids % 1000 + moved), ids * 37 % 100_000 / 100, born]
    return pa.table(columns, names=list(TYPES))


def table_input() -> Ktr:
    read = step("TableInput", "READ", connection="db", sql="SELECT * FROM t", limit=0)
    return Ktr([read, step("Dummy", "OUTPUT")], [("READ", "OUTPUT")])


def saved(ktr: Ktr, database: Database, path: Path) -> Path:
    text = database.attach(ktr).xml()
    for name, value in database.variables.items():
        text = text.replace(f"${{{name}}}", value)
    path.write_text(text, encoding="utf-8")
    return path


def measure_on(server: Server, scratch: Path, arguments: Namespace) -> str:
    with serving(server):
        database = Database(server.kind, server)
        lines = [
            _compare(database, work, scratch, min(arguments.repeats, 2)) for work in _works(database, arguments.rows)
        ]
    heads = ("", "Rows/s", "PDI", "By hand", "Against PDI", "By hand, against PDI", "Target", "Met")
    width = len(heads) - 2 * (server.kind != "postgresql")
    return tabulate([line[:width] for line in lines], heads[:width], "github", disable_numparse=True)


def _works(database: Database, all_rows: int) -> Iterator[Work]:
    many, few, on_postgresql = all_rows // 10, all_rows // 50, database.kind == "postgresql"
    shuffled = np.random.default_rng(1).permutation(few) + 1

    def fed(write: dict) -> Ktr:
        return chain(write, input=injector(**TYPES))

    def staged(rows: pa.Table, *statements: str) -> Callable[[object], object]:
        def work(cursor):
            cursor.execute(_STAGE.replace("{timestamp}", "timestamp" if on_postgresql else "datetime(6)"))
            _load(cursor, "s", rows)
            for statement in statements:
                cursor.execute(statement)
            return cursor.fetchall() if cursor.description else None

        return work

    def update(settings: dict[str, str], condition: str) -> str:
        listed = ", ".join(f"{'' if on_postgresql else 't.'}{name} = {value}" for name, value in settings.items())
        tables = f"t SET {listed} FROM s" if on_postgresql else f"s STRAIGHT_JOIN t SET {listed}"
        return f"UPDATE {tables} WHERE t.id = s.id AND {condition}"

    large = customers(np.arange(1, many + 1))
    write = fed(table_output(use_batch=True, commit=1000))
    yield Work(f"Table Output, {many:,} rows", 4, write, large, lambda cursor: _load(cursor, "t", large))

    rows, existing = customers(shuffled), customers(np.arange(1, few + 1))
    values = [{"name": name, "rename": f"their_{name}", "type": TYPES[name]} for name in ("name", "amount")]
    options = {"table": "t", "key": {"name": "id", "field": "id", "condition": "="}, "value": values}
    lookup = fed(step("DBLookup", connection="db", cache=False, lookup=options))
    by_hand = staged(rows, "SELECT s.id, t.name, t.amount FROM s LEFT JOIN t ON t.id = s.id")
    yield Work(f"Database Lookup, {few:,} rows, no cache", 7, lookup, rows, by_hand, existing=existing)

    rows, missing = customers(shuffled, moved=1), "NOT EXISTS (SELECT 1 FROM t WHERE t.id = s.id{})"
    by_hand = staged(
        rows,
        update({name: f"s.{name}" for name in list(TYPES)[1:]}, _DIFFERS),
        f"INSERT INTO t SELECT * FROM s WHERE {missing.format('')}",
    )
    write = fed(keyed("InsertUpdate", ["id"], ["!id", *list(TYPES)[1:]]))
    yield Work(f"Insert/Update, {few:,} rows, half of them new", 10, write, rows, by_hand, TABLE, existing[: few // 2])

    rows, end = customers(shuffled, moved=shuffled % 10 == 0), "2199-12-31 23:59:59"
    history = {"tk": existing["id"], "version": pa.repeat(1, few), "date_from": pa.repeat("1900-01-01", few)}
    history = pa.table(history | {"date_to": pa.repeat(end, few)} | {name: existing[name] for name in TYPES})
    by_hand = staged(
        rows,
        update({"date_to": "now()"}, f"t.date_to > now() AND {_DIFFERS}"),
        f"INSERT INTO t SELECT {few} + row_number() OVER (), 2, now(), '{end}', s.* FROM s "
        f"WHERE {missing.format(' AND t.date_to > now()')}",
        "SELECT s.id, t.tk FROM s JOIN t ON t.id = s.id AND t.date_to > now()",
    )
    write = fed(dimension(dict.fromkeys(list(TYPES)[1:], "Insert"), keys=["id"], date=None))
    yield Work(f"Dimension Lookup/Update, {few:,} rows, a tenth changed", 10, write, rows, by_hand, _DIMENSION, history)

    yield Work(f"Table Input, {many:,} rows", 2, table_input(), large, _read_all, existing=large, reads_all=True)


def _compare(database: Database, work: Work, scratch: Path, repeats: int) -> list[str]:
    count, left = work.rows.num_rows, set()
    path = saved(work.ktr, database, scratch / "work.ktr")
    pdi_count = count if work.reads_all else count // _PDI_SHARE

    def reset() -> None:
        database.reset(work.table)
        if work.existing:
            with _transaction(database) as cursor:
                _load(cursor, "t", work.existing)
            database.run("VACUUM ANALYZE t" if database.kind == "postgresql" else "ANALYZE TABLE t")

    def side(run: Callable[[], float], is_whole: bool = True) -> Callable[[], float]:
        def timed() -> float:
            if not only_reads:
                reset()
            taken = run()
            if is_whole:
                left.update(database.run("SELECT count(id), sum(id), sum(length(city)), count(DISTINCT city) FROM t"))
            return taken

        return timed

    def by_hand() -> None:
        with _transaction(database) as cursor:
            work.by_hand(cursor)

    def ours() -> object:
        return (
            execute(path, timezone="UTC")
            if work.reads_all
            else Transformation.load(path, timezone="UTC").run(work.rows)
        )

    def pdi() -> float:
        if work.reads_all:
            return seconds(lambda: execute(path, timezone="UTC", engine="pdi"))
        return pdi_alone_seconds(path, work.rows, pdi_count, sample_rows=pdi_count)

    if only_reads := work.reads_all or work.ktr.steps[1]["type"] == "DBLookup":
        reset()
    times = best(repeats, side(lambda: seconds(ours)), side(pdi, False), side(lambda: seconds(by_hand)))
    require_same(len(left) == 1, work.title)
    own, theirs, hand = count / times[0], pdi_count / times[1], count / times[2]
    ratios = [f"{own / theirs:.1f}", f"{hand / theirs:.1f}", f"{work.target:g}"]
    met = "yes" if own / theirs >= work.target else "**no**"
    return [work.title, *(f"{rate:,.0f}" for rate in (own, theirs, hand)), *ratios, met]


@contextmanager
def _transaction(database: Database) -> Iterator:
    with closing(database.connect()) as connection:
        cursor = connection.cursor()
        cursor.execute("BEGIN")
        yield cursor
        cursor.execute("COMMIT")


def _load(cursor, table: str, rows: pa.Table) -> None:
    rows = rows.set_column(rows.num_columns - 1, "born", rows["born"].cast(pa.timestamp("ms")))
    options = csv.WriteOptions(include_header=False)
    if hasattr(cursor, "copy"):
        with cursor.copy(f"COPY {table} FROM STDIN (FORMAT csv)") as copy:
            for batch in rows.to_batches(8192):
                lines = pa.BufferOutputStream()
                csv.write_csv(batch, lines, options)
                copy.write(lines.getvalue().to_pybytes())
        return
    with tempfile.NamedTemporaryFile() as file:
        csv.write_csv(rows, file.name, options)
        cursor.execute(
            f"LOAD DATA LOCAL INFILE %s INTO TABLE {table} FIELDS TERMINATED BY ',' ENCLOSED BY '\"'", [file.name]
        )


def _read_all(cursor) -> object:
    if not hasattr(cursor, "copy"):
        cursor.execute("SELECT * FROM t")
        return cursor.fetchall()
    with cursor.copy("COPY t TO STDOUT (FORMAT csv)") as copy:
        return csv.read_csv(pa.BufferReader(b"".join(copy)), csv.ReadOptions(column_names=list(TYPES)))
