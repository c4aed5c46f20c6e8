"""PDI keeps microseconds inside a Date. Wherever they would reach a database, the run is refused."""

from datetime import UTC, datetime

import pyarrow as pa
import pytest

from kettle_bridge import Transformation, UnsupportedError, execute
from tests.support.jobs import line_of
from tests.support.ktr import Ktr, chain, injector, step
from tests.support.queries import lookup, table_input
from tests.support.samples import change, changing
from tests.support.table_steps import table_output

TABLE = "CREATE TABLE t (at timestamp)"
COPY = step(
    "Calculator", calculation={"field_name": "new", "calc_type": "COPY_FIELD", "field_a": "at", "value_type": "Date"}
)
LATEST = step("GroupBy", fields={"field": {"aggregate": "new", "subject": "at", "type": "MAX"}})
EITHER = step(
    "Calculator",
    calculation={"field_name": "new", "calc_type": "NVL", "field_a": "at", "field_b": "at", "value_type": "Date"},
)
DAY = step("Calculator", calculation={"field_name": "new", "calc_type": "REMOVE_TIME_FROM_DATE", "field_a": "at"})
SELECT = step("SelectValues", fields={"field": {"name": "at", "rename": "new"}})
WRITE = table_output(specify_fields=True, fields={"field": {"column_name": "at", "stream_name": "new"}})
# The steps between the Date and the table, and the microseconds that PDI writes.
ROUTES = {
    "copied": (COPY, 123_456),
    "grouped": (LATEST, 123_456),
    "chosen": (EITHER, 123_456),
    "cut to its day": (DAY, 0),
    "selected": (SELECT, 123_000),
}


def load(postgresql, folder, route, converts, fraction, engine):
    """The microseconds in the table. The Date is read as one or, if it `converts`, made from a Timestamp."""
    postgresql.reset(TABLE)
    connection = postgresql.connection(attributes={"SUPPORTS_TIMESTAMP_DATA_TYPE": converts})
    read = [table_input(f"SELECT timestamp '2024-02-29 12:00:00.{fraction}' AS at")]
    ktr = line_of(
        *read, *[changing(change("at", "Date"))] * converts, ROUTES[route][0], WRITE, connections=[connection]
    )
    execute(ktr.write(folder / "load.ktr"), variables=postgresql.variables, engine=engine)
    return [at.microsecond for (at,) in postgresql.run("SELECT at FROM t")]


@pytest.mark.parametrize("converts", [False, True])
@pytest.mark.parametrize("route", ROUTES)
class TestRoutes:
    @pytest.mark.pdi
    def test_what_pdi_writes(self, postgresql, tmp_path, route, converts):
        assert load(postgresql, tmp_path, route, converts, "123456", "pdi") == [ROUTES[route][1]]

    def test_exact_or_refused(self, postgresql, tmp_path, route, converts):
        written = ROUTES[route][1]
        assert load(postgresql, tmp_path, route, converts, "123", "arrow") == [written // 1000 * 1000]
        if written % 1000:
            with pytest.raises(UnsupportedError, match=r"step 'WRITE'.*microseconds"):
                load(postgresql, tmp_path, route, converts, "123456", "arrow")
            assert postgresql.run("SELECT at FROM t") == []
        else:
            assert load(postgresql, tmp_path, route, converts, "123456", "arrow") == [written]


def moments(microsecond):
    return pa.table({"at": [datetime(2024, 2, 29, 12, 0, 0, microsecond, UTC)]})


@pytest.mark.parametrize(
    "query",
    [
        lookup([("at", "=", "at")], [("n", "n", "Integer")]),
        step(
            "DBJoin",
            connection="db",
            sql="SELECT n FROM t WHERE at = ?",
            parameter={"field": {"name": "at", "type": "Date"}},
        ),
    ],
    ids=lambda query: query["type"],
)
def test_a_parameter_of_a_query(postgresql, tmp_path, query):
    postgresql.reset("CREATE TABLE t (at timestamp, n integer); INSERT INTO t VALUES ('2024-02-29 12:00:00.123', 7)")
    connection = postgresql.connection(attributes={"SUPPORTS_TIMESTAMP_DATA_TYPE": False})
    path = chain(changing(change("at", "Date")), query, connections=[connection]).write(tmp_path / "find.ktr")
    find = Transformation.load(path, variables=postgresql.variables, engine="arrow", timezone="UTC")
    assert find.run(moments(123_000))["n"].to_pylist() == [7]
    with pytest.raises(UnsupportedError, match=r"'at' is a Timestamp with microseconds"):
        find.run(moments(123_456))


def test_one_of_several_hops_that_merge(postgresql, tmp_path):
    postgresql.reset(TABLE)
    steps = [table_input("SELECT date '2024-01-01' AS at"), injector(at="Timestamp"), changing(change("at", "Date"))]
    hops = [("Read", "WRITE"), ("INPUT", "X"), ("X", "WRITE"), ("WRITE", "OUTPUT")]
    ktr = postgresql.attach(Ktr([*steps, table_output(), step("Dummy", "OUTPUT")], hops))
    merge = Transformation.load(ktr.write(tmp_path / "merge.ktr"), variables=postgresql.variables, engine="arrow")
    with pytest.raises(UnsupportedError, match="microseconds"):
        merge.run(moments(123_456))
    merge.run(moments(123_000))
    assert sorted(at.microsecond for (at,) in postgresql.run("SELECT at FROM t")) == [0, 123_000]
