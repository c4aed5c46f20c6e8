import pytest

from kettle_bridge.lineage import Lineage
from tests.lineage.projects import DATABASE, analyzed, csv, edges, kjb, ktr, named, query, starts, table, ways
from tests.support.ktr import step


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select a as x from t", {"t: a"}),
        ("SELECT T.A X FROM t", {"t: A"}),
        ("select t.a + u.b as x from t join u on t.k = u.k", {"t: a", "u: b"}),
        ("select x from t, u", {"t: x?", "u: x?"}),
        ("select x from t, u where u.x > 0", {"u: x"}),
        ("select * from t", {"t: x"}),
        ("select u.* from t, u", {"u: x"}),
        ("select * from t union all select * from u", {"t: x", "u: x"}),
        ("select a x from t union select b from u union select c from v", {"t: a", "u: b", "v: c"}),
        ("select x from (select a as x, b from t) s", {"t: a"}),
        ("with c (x) as (select a from t) select * from c", {"t: a"}),
        ("with recursive c as (select a x from t union all select x + b from c, u) select x from c", {"t: a", "u: b"}),
        ("select (select max(b) from u where u.k = t.k) as x from t", {"u: b"}),
        ("select v.c as x from (t join u on t.k = u.k) join v using (k)", {"v: c"}),
        ("select sum(a) over (partition by b) as x from t", {"t: a", "t: b"}),
        ("select top 5 [a b] as x from [t]", {"t: a b"}),
        ("select a as x from ${schema}.t where d > ${since} and s = '${s}?'", {"${schema}.t: a"}),
        ("set search_path to dw; select a as x from t;", {"t: a"}),
        ("select 1 as x from dual", {"t.ktr: Query: x"}),
        ("select a as x from t union " * 1200 + "select b from u", {"t: a", "u: b"}),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_a_query_is_parsed_to_columns(tmp_path, sql, expected):
    assert starts(analyzed(tmp_path, query(sql), table(x="x")), "x") == expected


def test_expressions_conditions_and_joins_are_recorded(tmp_path):
    sql = "select upper(t.a) as x from t join u on t.k = u.j where u.b = 1"
    lineage = analyzed(tmp_path, query(sql), table())
    assert ways(lineage, "x") == {"a -> UPPER(t.a) -> x"}
    assert ("t: k", "u: j") in edges(lineage, "joins")
    assert [str(each) for each in lineage.impact("b", of="u").datasources] == ["out"]


def test_question_marks_are_the_listed_fields(tmp_path):
    sql = "select '?' as q, price * ? as x from t where id = ?"
    join = step("DBJoin", connection="db", sql=sql, parameter=named("a", "b"))
    lineage = analyzed(tmp_path, csv("a", "b"), join, table())
    assert starts(lineage, "x") == {"t: price", "in.csv: a"}
    assert ("t: id", "t.ktr: Read: b") in edges(lineage, "joins")


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("insert into out (x, y) select a, b from t", {"t: a"}),
        ("insert into out (y, x) values (1, '?')", {"in.csv: p"}),
        ("update out set x = ? where id = 1", {"in.csv: p"}),
        ("update out o set x = t.a from t where t.k = o.k", {"t: a"}),
        ("update out o join t on t.k = o.k set o.x = t.a", {"t: a"}),
        ("update t join out o on t.k = o.k set o.x = t.a", {"t: a"}),
        ("update o set x = t.a from out o join t on t.k = o.k", {"t: a"}),
        ("update out set x = x + 1", {"out: x"}),
        ("create table out as select a as x from t", {"t: a"}),
        ("select a as x into out from t", {"t: a"}),
        (
            "merge into out using t on t.k = out.k when matched then update set x = t.a "
            "when not matched then insert (x) values (t.b)",
            {"t: a", "t: b"},
        ),
    ],
)
def test_execute_sql_writes_columns(tmp_path, sql, expected):
    execute = step("ExecSQL", connection="db", sql=sql, execute_each_row=True, arguments={"argument": {"name": "p"}})
    assert starts(analyzed(tmp_path, csv("p"), execute), "x") == expected


def test_a_job_runs_sql_from_a_file(tmp_path):
    (tmp_path / "clear.sql").write_text("truncate table a; delete from b where k in (select k from c); drop table d")
    entry = {"name": "Clear", "type": "SQL", "connection": "db", "sqlfromfile": "T", "sqlfilename": "clear.sql"}
    feed = Lineage.analyze(kjb(tmp_path / "j.kjb", entry)).feeds["j.kjb"]
    assert ([each.name for each in feed.sources], [each.name for each in feed.destinations]) == (["c"], ["a", "b", "d"])


@pytest.mark.parametrize(
    "sql", ["select from where", "select " + "(" * 3000 + "1", "select a, " * 60_000], ids=["wrong", "deep", "long"]
)
def test_sql_that_cannot_be_parsed_is_reported(tmp_path, sql):
    lineage = analyzed(tmp_path, query(sql), table(x="x"))
    assert lineage.problems[0].startswith("t.ktr: step 'Query': its SQL")
    assert lineage.coverage == {"exact": 1, "assumed": 1, "idle": 0}


def test_select_star_carries_columns_that_other_files_name(tmp_path):
    ktr(tmp_path / "1_report.ktr", query("select a from copy"), table())
    ktr(tmp_path / "2_copy.ktr", query("select * from staging"), step("Dummy"), table("copy"))
    ktr(tmp_path / "3_load.ktr", csv("a", "b"), table("staging"))
    lineage = Lineage.analyze(tmp_path)
    assert starts(lineage, "a") == {"in.csv: a"}
    assert list(map(str, lineage.impact("b", of="in.csv").columns)) == ["staging: b", "copy: b"]


def test_one_table_under_several_spellings(tmp_path):
    ktr(tmp_path / "a.ktr", csv("a"), table('"Orders"'))
    other = DATABASE | {"server": "DB.example.org", "port": None}
    ktr(tmp_path / "b.ktr", query("select a from PUBLIC.orders"), table(), connection=other)
    ktr(tmp_path / "c.ktr", query("select a from orders"), connection=DATABASE | {"database": "other"})
    assert Lineage.analyze(tmp_path).feeds["a.ktr"].downstream == ["b.ktr"]
