"""`tables=` gives the rows that the database gives, where both compare by value."""

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest

from kettle_bridge import KettleBridge, KettleBridgeError, Transformation, UnsupportedError
from kettle_bridge.cli.main import main
from tests.support.ktr import chain, injector
from tests.support.queries import lookup

TABLE = pa.table({"id": [2, 1, 2, None, 7], "code": ["b", "a", "c", "d", None], "zip": ["01", "02", "03", "04", "05"]})
ROWS = pa.table({"n": [1, 2, 3, None, 7, 2], "m": [1, 7, 4, 3, None, 2], "s": ["a", "_", "", None, "%", "c"]})
VALUES = [("zip", "found", "String", "none"), ("id", "number", "Integer")]
SIMPLE = chain(lookup([("id", "=", "n")], VALUES), input=injector(n="Integer"))
KEYS = [
    *([("id", sign, "n")] for sign in ("=", "<>", "<", "<=", ">", ">=")),
    [("id", "BETWEEN", "n", "m")],
    [("code", "LIKE", "s")],
    [("id", "IS NULL")],
    [("code", "=", "s"), ("id", "<=", "m"), ("id", "IS NOT NULL")],
]


@pytest.mark.parametrize("options", [{}, {"orderby": "found DESC"}, {"cache": True, "cache_load_all": True}])
def test_every_condition_gives_the_database_s_rows(sqlite, tmp_path, options):
    rows = ", ".join(str(tuple(row.values())).replace("None", "NULL") for row in TABLE.to_pylist())
    sqlite.run(f"CREATE TABLE t (id integer, code text, zip text); INSERT INTO t VALUES {rows}")
    keys = KEYS[:8] if "cache" in options else KEYS
    steps = [lookup(each, [("zip", "found", "String", "none")], str(at), **options) for at, each in enumerate(keys)]
    path = sqlite.attach(chain(*steps)).write(tmp_path / "t.ktr")
    expected = Transformation.load(path, variables=sqlite.variables).run(ROWS)
    assert Transformation.load(path, tables={"T": TABLE}).run(ROWS) == expected


@pytest.mark.parametrize("form", ["pandas", "parquet", "csv"])
def test_other_forms_need_no_connection(tmp_path, form):
    given, table = tmp_path / f"t.{form}", TABLE[:3]
    if form != "pandas":
        (pyarrow.parquet.write_table if form == "parquet" else pyarrow.csv.write_csv)(table, given)
    loaded = Transformation.load(
        SIMPLE.write(tmp_path / "t.ktr"), tables={"t": table.to_pandas() if form == "pandas" else given}
    )
    assert loaded.run(pa.table({"n": [2, 3]})).to_pydict() == {
        "n": [2, 3],
        "found": ["01", "none"],
        "number": [2, None],
    }


def test_on_the_command_line(tmp_path):
    (tmp_path / "t.csv").write_text("ID;zip\n2;007\n")
    (tmp_path / "in.csv").write_text("n\n2\n")
    files = [f"--table=t={tmp_path}/t.csv", f"--input={tmp_path}/in.csv", f"--output={tmp_path}/out.csv"]
    assert main(["run", str(SIMPLE.write(tmp_path / "t.ktr")), *files]) == 0
    assert (tmp_path / "out.csv").read_text().replace('"', "").split() == ["n,found,number", "2,007,2"]


def test_nothing_given_is_ignored(tmp_path):
    path = SIMPLE.write(tmp_path / "t.ktr")
    for options in ({"tables": {"other": TABLE}}, {"connections": {"other": "sqlite:///x"}}):
        with pytest.raises(KettleBridgeError, match="names 'other', but the file has"):
            Transformation.load(path, **options)
    with pytest.raises(UnsupportedError, match="PDI cannot take tables="):
        Transformation.load(path, tables={"t": TABLE}, engine="pdi").run(pa.table({"n": [1]}))


def test_kettle_bridge_keeps_one_connection_and_no_lock(postgresql, tmp_path):
    postgresql.run("CREATE TABLE t (id integer, zip text); INSERT INTO t VALUES (1, 'a')")
    with KettleBridge(connections={"db": postgresql.url}) as bridge:
        bridge.start_transformation(SIMPLE.write(tmp_path / "t.ktr"))
        for _ in range(5):
            bridge.add_row([1])
            assert bridge.next_row() == [1, "a", 1]
        assert postgresql.run("SELECT state FROM pg_stat_activity WHERE application_name = 'kettle-bridge'") == [
            ("idle",)
        ]
        bridge.finish_transformation()
