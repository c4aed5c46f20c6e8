"""JavaScript's `fireToDB` against PDI."""

import pyarrow as pa
import pytest

from kettle_bridge import Transformation, UnsupportedError
from tests.support.ktr import chain, step

TABLE = """CREATE TABLE t (n integer, s varchar(9), b decimal(9,2), x double precision, d date, m {timestamp});
INSERT INTO t VALUES (1, 'a', 1.50, 2, '2024-02-29', '2024-02-29 10:00:00.25'), (2, NULL, NULL, NULL, NULL, NULL)"""
SCRIPT = """
var rows = fireToDB("db", "SELECT * FROM t WHERE n <= " + n + " ORDER BY n DESC"), size = rows.length, text = "";
for (var i = 0; i < rows.length; i++) for (var j = 0; j < rows[i].length; j++) text += "|" + rows[i][j];
var total = parseInt(fireToDB("DB", "SELECT count(*) FROM t")[0][0]) + 1;
var caught = "no"; try { fireToDB("db", "SELECT * FROM absent"); } catch (e) { caught = "yes"; }
"""


def scripted(text, /, **types):
    fields = [{"name": name, "rename": name, "type": kind} for name, kind in types.items()]
    tab = {"jsScript_type": 0, "jsScript_name": "main", "jsScript_script": text}
    return chain(step("ScriptValueMod", compatible=False, jsScripts={"jsScript": tab}, fields={"field": fields}))


def test_rows_are_java_objects(database, oracle):
    ktr = scripted(SCRIPT, size="Integer", text="String", total="Integer", caught="String")
    assert database.check(oracle, ktr, TABLE, {"n": [0, 1, 2]})["outputs"]


def test_a_statement_that_writes_is_refused(sqlite, tmp_path):
    path = sqlite.attach(scripted('fireToDB("db", "DELETE FROM t")')).write(tmp_path / "t.ktr")
    with pytest.raises(UnsupportedError, match="a statement that writes"):
        Transformation.load(path, variables=sqlite.variables, engine="arrow").run(pa.table({"n": [1]}))
