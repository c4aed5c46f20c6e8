"""The steps on H2, through the JDBC client and the jar that comes with PDI."""

import os
from pathlib import Path

import pyarrow as pa
import pytest

from kettle_bridge.connectors.databases.client import Database as Client
from kettle_bridge.documents.database import Connection, dialects
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.plan.session import Session
from tests.support.databases import Database
from tests.support.ktr import chain, with_error_hop
from tests.support.table_steps import BOTH_OUTPUTS, combination, days, dimension, keyed, table_output

TABLES = {
    "added": "id bigint AUTO_INCREMENT PRIMARY KEY, k integer, s varchar(3), moment timestamp",
    "merged": "k integer, s varchar(3)",
    "updated": "k integer DEFAULT 1, s varchar(3)",
    "dimension": "tk bigint, version integer, date_from timestamp, date_to timestamp, k integer, s varchar(3)",
    "junk": "tk bigint AUTO_INCREMENT PRIMARY KEY, k integer, s varchar(3)",
}


class H2(Database):
    def connection(self):
        return {"name": "db", "type": "H2", "access": "Native", "database": "${DB_NAME}", "username": "sa"}

    def run(self, statements):
        dialect, url = dialects()["H2"], f"jdbc:h2:{self.file}"
        connection = Connection(
            "db", dialect, url, "sa", driver=dialect.driver, environment=Environment(timezone="UTC")
        )
        with Session() as session:
            client = Client(session, connection)
            return [client.rows(sql)[1] if sql.startswith("SELECT") else client.execute(sql) for sql in statements]

    def reset(self, sql):
        self.run(["DROP ALL OBJECTS", *sql])
        return self.variables

    def tables(self):
        return dict(zip(TABLES, self.run([f"SELECT * FROM {name}" for name in TABLES]), strict=True))


@pytest.mark.pdi
def test_all_kinds_of_write(oracle, tmp_path, monkeypatch):
    (jar,) = Path(os.environ["KETTLE_HOME"]).glob("lib/h2*.jar")
    monkeypatch.setenv("KETTLE_BRIDGE_JDBC_JARS", str(jar))
    steps = [
        table_output(table="added", truncate=True, return_keys=True, return_field="id"),
        keyed("InsertUpdate", [("k", "= ~NULL", "k")], ["k", "s"], "merged") | {"name": "MERGE"},
        keyed("Update", ["k"], ["s"], "updated", error_ignored=True, ignore_flag_field="found") | {"name": "UPDATE"},
        dimension({"s": "Insert"}, date="moment", table="dimension") | {"name": "DIMENSION"},
        combination(["k", "s"], "autoinc", table="junk") | {"name": "JUNK"},
    ]
    sql = [
        *(f"CREATE TABLE {name} ({columns})" for name, columns in TABLES.items()),
        "INSERT INTO updated (s) VALUES ('')",
    ]
    data = pa.table(
        {"k": [1, 2, None, 1, 3, None, 1], "s": [*"abcd", "too long", "f", "d"], "moment": days(range(1, 8))}
    )
    ktr, database = with_error_hop(chain(*steps), "WRITE"), H2("h2", file=tmp_path / "h2")
    ending = database.check(oracle, ktr, sql, data, live=True, output_step=BOTH_OUTPUTS)
    assert [len(rows) for rows in ending["tables"].values()] == [6, 3, 1, 6, 5]
