"""Table Input against PDI, on real databases."""

from itertools import pairwise

import pytest

from kettle_bridge import StepError, Transformation
from kettle_bridge.plan.operators import Scan
from kettle_bridge.plan.session import Session
from kettle_bridge.planner.planner import make_plan
from kettle_bridge.values.fields import RowMeta
from tests.support.ktr import Ktr, chain, injector, step
from tests.support.queries import saving, side_by_side, table_input
from tests.support.whole import check_whole, files_in

TABLE = (
    "CREATE TABLE t (n integer, s varchar(9)); INSERT INTO t VALUES (1, 'a'), (2, ''), (3, NULL), (NULL, 'd'), (9, 'e')"
)
# Each column's type, and its values.
COLUMNS = {
    "postgresql": {
        "smallint": ["-5"],
        "integer": ["7"],
        "bigint": ["9223372036854775807"],
        "oid": ["12"],
        "numeric": ["1.50", "1e30"],
        "numeric(5)": ["5"],
        "numeric(20)": ["5"],
        "numeric(9,2)": ["1.25"],
        "numeric(18,4)": ["0.0001"],
        "real": ["1.1"],
        "float8": ["1e-320", "'Infinity'", "0.1"],
        "money": ["1.5"],
        "boolean": ["true", "false"],
        "bit(1)": ["B'1'"],
        "char(3)": ["'a'"],
        "varchar(7)": ["E'\\ufeffa\"\\r\\n,'", "''", "'\\.'"],
        "text": ["'é😀'"],
        "name": ["'n'"],
        "bytea": ["'\\x00ff'", "''"],
        "date": ["'2024-02-29'", "'1500-01-01'", "'0044-03-15 BC'"],
        "time": ["'13:14:15.25'"],
        "timetz": ["'13:14:15+05'"],
        "timestamp": ["'2024-10-27 02:30:00.123'", "'2024-03-31 02:30:00'", "'1890-01-01 00:00'"],
        "timestamptz(3)": ["'2024-07-01 12:00:00.5+00'", "'1950-01-01 00:00+00'"],
        "interval": ["'1 day 2 hours'"],
        "uuid": ["'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"],
        "jsonb": ["'{\"a\": 1}'"],
        "integer[]": ["'{1,2}'"],
    },
    "mariadb": {
        "tinyint": ["-5"],
        "tinyint(1)": ["1", "0", "-2"],
        "smallint unsigned": ["65535"],
        "mediumint": ["7"],
        "int unsigned": ["4294967295"],
        "bigint": ["-9223372036854775808"],
        "bigint unsigned": ["18446744073709551615"],
        "decimal(5)": ["5"],
        "decimal(20)": ["5"],
        "decimal(9,2)": ["1.25"],
        "decimal(15,2) unsigned": ["1.25"],
        "decimal(16,4)": ["0.0001"],
        "float": ["1.1"],
        "float(7,2)": ["1.1"],
        "double": ["1e300", "0.1"],
        "double(20,3)": ["1.5"],
        "bit(1)": ["1", "0"],
        "bit(8)": ["5"],
        "char(3)": ["'a '"],
        "varchar(7) charset utf8mb4": ["'é😀'", "''"],
        "varchar(7) charset latin1 collate latin1_bin": ["'é'"],
        "text": ["'a\\nb'"],
        "enum('x','y')": ["'y'"],
        "varbinary(3)": ["x'00ff'"],
        "blob": ["''"],
        "date": ["'2024-02-29'", "'1500-01-01'"],
        "time": ["'13:14:15'"],
        "datetime(3)": ["'2024-10-27 02:30:00.123'", "'1890-01-01'"],
        "timestamp null": ["'2024-07-01 12:00:00'"],
    },
    "sqlite": {
        "integer": ["1", "5000000000", "'7x'"],
        "int": ["5000000000"],
        "bigint": ["3"],
        "smallint": ["3"],
        "boolean": ["1", "0"],
        "real": ["1.5", "2"],
        "numeric": ["1.5", "2"],
        "decimal(9,2)": ["1.25"],
        "decimal(20,2)": ["1.25", "3"],
        "varchar(7)": ["'é'", "''"],
        "text": ["1.5"],
        "blob": ["x'00ff'"],
        "": ["1.5", "'2'"],
        "datetime": ["1700000000123", "'2024-07-01 12:00:00.5'", "'2024-07-01 12:00:00'"],
        "timestamp": ["'2024-10-27 02:30:00.123'"],
    },
}


def reading(*steps):
    """Transformations for the oracle need an input, though nothing here reads it."""
    hops = [hop for each in steps for hop in [(each["name"], f"{each['name']} out")]]
    ends = [step("Dummy", target) for _, target in hops]
    ktr = Ktr([injector(), step("Dummy", "OUTPUT"), *steps, *ends], [("INPUT", "OUTPUT"), *hops])
    return ktr, {"output_step": ["OUTPUT", *(end["name"] for end in ends)]}


@pytest.mark.parametrize("has_timestamps", [True, False])
def test_types_lengths_and_values(database, oracle, has_timestamps):
    columns = COLUMNS[database.kind]
    rows = [", ".join([*values, *["NULL"] * 3][at] for values in columns.values()) for at in range(4)]
    declared = ", ".join(f"c{at} {kind}" for at, kind in enumerate(columns))
    sql = [f"CREATE TABLE t ({declared})", *(f"INSERT INTO t VALUES ({row})" for row in rows)]
    query = "SELECT t.*, c1 AS c0, c1 + 1 AS more, 'x' AS word FROM t"
    kept = {"field": [{"name": name} for name in ("Fieldname", "Type", "Length", "Precision")]}
    describing = [step("StepMetastructure"), step("SelectValues", fields=kept), saving("Fields")]
    ktr = Ktr(
        [table_input(query, distribute=False), saving("Rows"), *describing],
        [("Read", "Rows"), *pairwise(["Read", *(each["name"] for each in describing)])],
        connections=[database.connection(attributes={"SUPPORTS_TIMESTAMP_DATA_TYPE": has_timestamps})],
    )
    observed = {"set_up": lambda _: database.reset(sql), "key": repr(sql), "timezone": "Europe/Berlin"}
    assert check_whole(oracle, ktr, observe=_cells, **observed)["left"]


def _cells(folder):
    return {name: text.split(";") for name, text in files_in(folder).items()}


def test_options(database, oracle):
    ktr, outputs = reading(
        table_input("SELECT * FROM t ORDER BY s DESC; ", "limited", limit="${MOST}"),
        table_input("-- a note\nSELECT s FROM t WHERE n <= ${MOST} -- another", "variables", variables_active=True),
        table_input("SELECT s FROM t WHERE length('${MOST} ?') = 9", "as it is"),
        table_input("SELECT s FROM t", "lazy", lazy_conversion_active=True),
        table_input("SELECT * FROM t WHERE n > 100", "empty"),
    )
    assert database.check(oracle, ktr, TABLE, {"a": [1]}, variables={"MOST": "2"}, **outputs)["outputs"]


def test_computed_columns(database, oracle):
    query = (
        "SELECT s, count(*) AS c, sum(n) AS total, avg(n) AS mean, max(s) AS top FROM t GROUP BY s "
        "ORDER BY max(n) IS NULL, max(n)"
    )
    fields = [{"name": name} for name in ("Fieldname", "Type", "Length", "Precision")]
    saving = {"connection": "db", "execute_each_row": True, "sql": "INSERT INTO seen VALUES ('? ? ? ?')"}
    steps = [table_input(query), step("StepMetastructure"), step("ExecSQL", arguments={"argument": fields}, **saving)]
    ktr = Ktr(steps, [("Read", "StepMetastructure"), ("StepMetastructure", "ExecSQL")])
    assert database.check_whole(oracle, ktr, f"{TABLE}; CREATE TABLE seen (field varchar(99))")["left"]["seen"]


def test_parameters(database, oracle):
    ktr, outputs = side_by_side(
        table_input("SELECT * FROM t WHERE n >= ? OR s = ?", "each", lookup="INPUT", execute_each_row=True, limit=2),
        table_input(f"SELECT * FROM t WHERE {' OR '.join(['n = ? OR s = ?'] * 4)}", "all", lookup="INPUT"),
    )
    assert database.check(oracle, ktr, TABLE, {"n": [3, 100, None, 1], "s": ["a", "x", "d", ""]}, **outputs)["outputs"]


def test_too_many_parameters_fail(database, oracle):
    ktr = chain(table_input("SELECT * FROM t WHERE n = ?", lookup="INPUT"))
    assert database.check(oracle, ktr, TABLE, {"n": [1, 2]})["fails_in"] == "Read"


def split_rows(database, tmp_path, sql, column):
    ktr, outputs = reading(table_input(sql))
    variables = database.variables | {"KETTLE_BRIDGE_SPLIT_BY": f"Read={column}"}
    request = Transformation.load(
        database.attach(ktr).write(tmp_path / "t.ktr"), variables=variables, **outputs
    ).request
    (scan,) = [each for each in make_plan(request, {"INPUT": RowMeta()}).operators if isinstance(each, Scan)]
    with Session() as session:
        return [
            [row for batch in scan.reader.read(session, split) for row in batch.to_pylist()]
            for split in (None, *scan.reader.splits(session, 4))
        ]


@pytest.mark.parametrize("column", ["n", "d"])
def test_splits_give_the_same_rows_in_order(database, tmp_path, column):
    day = "{0}00000000" if database.kind == "sqlite" else "'200{0}-01-01'"
    rows = ", ".join(f"({n - 3}, {day.format(n)})" for n in (5, 1, 9, 3, 3, 7))
    database.run(f"CREATE TABLE t (n integer, d {{timestamp}}); INSERT INTO t VALUES {rows}, (NULL, NULL)")
    whole, *parts = split_rows(database, tmp_path, f"SELECT * FROM t ORDER BY t.{column};", column)
    assert [row for part in parts for row in part] == whole and len(list(filter(None, parts))) >= 4


@pytest.mark.parametrize("ending", ["ORDER BY s", "LIMIT 2", "ORDER BY n DESC"])
def test_a_split_that_would_change_the_rows_is_refused(sqlite, tmp_path, ending):
    sqlite.run(TABLE)
    with pytest.raises(StepError, match="split"):
        split_rows(sqlite, tmp_path, f"SELECT * FROM t {ending}", "n")
