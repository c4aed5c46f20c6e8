"""When two datasources are one, when they may be, and what an answer says about where it stopped."""

import json

import pytest

from kettle_bridge.cli.main import main
from kettle_bridge.lineage import Lineage
from tests.lineage.projects import DATABASE, UNSET, analyzed, clinic, csv, kjb, ktr, query, starts, table
from tests.support.ktr import step

JNDI = {"name": "db", "type": "POSTGRESQL", "access": "JNDI", "database": "dwh"}


def text_file(name, **options):
    return step("TextFileOutput", file={"name": name, **options})


def reasons(answer):
    return "\n".join(map(str, answer.stops))


def verdict(folder):
    lineage = Lineage.analyze(folder)
    (written,), (read,) = lineage.feeds["a.ktr"].destinations, lineage.feeds["b.ktr"].sources
    if written is read:
        return "assumed" if "?" in "".join(starts(lineage, "a", "b.ktr")) else "same"
    assert (read in lineage.possibly_same(written)) == (written in lineage.possibly_same(read))
    return "possibly" if read in lineage.possibly_same(written) else "different"


@pytest.mark.parametrize(
    ("written", "on", "read", "at", "expected"),
    [
        ("t", DATABASE, "t", DATABASE, "same"),
        ("t", UNSET, "T", UNSET, "assumed"),
        ("${S}.t", DATABASE, "${S}.t", DATABASE, "assumed"),
        ("t", UNSET, "u", UNSET, "different"),
        ("t", UNSET, "t", UNSET | {"server": "${other}"}, "possibly"),
        ("t", UNSET, "t", DATABASE | {"type": "MYSQL"}, "possibly"),
        ("t", UNSET, "t", DATABASE, "different"),
        ("t", DATABASE, "t", DATABASE | {"server": "other.example.org"}, "different"),
        ("t", DATABASE | {"server": "localhost"}, "t", DATABASE | {"server": "127.0.0.1"}, "possibly"),
        ("t", DATABASE, "t", JNDI, "possibly"),
        ("t", DATABASE, "t", DATABASE | {"name": "not in the file"}, "possibly"),
        ("${T}", DATABASE, "${T}", DATABASE, "possibly"),
        ("${T}", DATABASE, "dw.t", DATABASE, "possibly"),
        ("${T}", DATABASE, "t", DATABASE | {"database": "other"}, "different"),
        ("stage_${T}", UNSET, "stage_orders", UNSET, "possibly"),
        ("stage_${T}", UNSET, "orders", UNSET, "different"),
    ],
)
def test_tables(tmp_path, written, on, read, at, expected):
    ktr(tmp_path / "a.ktr", csv("a"), table(written), connection=on)
    ktr(tmp_path / "b.ktr", query(f"select a from {read}"), table("end"), connection=at)
    assert verdict(tmp_path) == expected


@pytest.mark.parametrize(
    ("written", "read", "expected"),
    [
        ("s3a://bucket/x.csv", "s3://bucket/x.csv", "same"),
        ("${DIR}/x.csv", "${DIR}/x.csv", "assumed"),
        ("${DIR}/x.csv", "file:///${DIR}/x.csv", "assumed"),
        ("${DIR}/x.csv", "${DIR}/y.csv", "different"),
        ("${DIR}/x.csv", "/data/x.csv", "possibly"),
        ("${DIR}/x.csv", "${OTHER}/x.csv", "possibly"),
        ("/data/${NAME}.csv", "/data/${NAME}.csv", "possibly"),
        ("/data/${NAME}.csv", "/data/x.txt", "different"),
        ("out/x.csv", "/srv/out/x.csv", "possibly"),
        ("/data/x_2024.csv", "/data/x_.*.csv", "possibly"),
    ],
)
def test_files(tmp_path, written, read, expected):
    ktr(tmp_path / "a.ktr", csv("a", file="/first.tsv"), text_file(written))
    ktr(tmp_path / "b.ktr", csv("a", file=read), table("end"))
    assert verdict(tmp_path) == expected


def test_a_columns_impact_names_every_reader_when_the_connection_is_in_variables(tmp_path, capsys):
    lineage = Lineage.analyze(clinic(tmp_path))
    assert [each.name for each in lineage.datasources].count("visits") == 1
    assert lineage.impact("visits.day").feeds == ["load/import.ktr", "marts/copy.ktr", "marts/daily/count.ktr"]
    assert main(["lineage", str(tmp_path), "--origins", "copied: day"]) == 0
    assert "from in.csv: day (assumed)" in capsys.readouterr().out


def test_columns_of_one_name_are_all_answered(tmp_path):
    ktr(tmp_path / "a.ktr", query("select a from unwritten"), table("x"))
    ktr(tmp_path / "b.ktr", csv("b"), table("written", a="b"))
    ktr(tmp_path / "c.ktr", query("select a as c from written"), table("y"))
    assert "c.ktr" in Lineage.analyze(tmp_path).impact("a").feeds


def test_an_empty_answer_names_where_it_stopped(tmp_path, capsys):
    path = ktr(tmp_path / "t.ktr", step("DataGrid", fields={"field": {"name": "a", "type": "String"}}), step("Dummy"))
    assert "t.ktr: Dummy: a: it goes no further" in reasons(Lineage.analyze(path).impact("a"))
    assert main(["lineage", str(path), "--impact", "a"]) == 0
    assert "Where the trace stopped\n  t.ktr: Dummy: a: it goes no further\n" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("reader", "reason"),
    [
        (
            query("select a from ${T}"),
            "possibly the same as out; it is postgres://db.example.org:5432/shop.public.${T}, read by b.ktr",
        ),
        (query("select * from out, other"), "b.ktr: Query: it reads all columns of out without naming them"),
        (query("select from where"), "b.ktr: Query: it may use the same database, but its lineage is assumed"),
        (step("Acme"), "may read or write more than is known: b.ktr: Acme"),
        (query("select b from out"), "out: a: no analysed step names this column"),
        (csv("z"), "out: no analysed step reads it"),
    ],
)
def test_impact_names_what_else_may_read_a_column(tmp_path, reader, reason):
    ktr(tmp_path / "a.ktr", csv("a"), table())
    ktr(tmp_path / "b.ktr", reader)
    assert reason in reasons(Lineage.analyze(tmp_path).impact("in.csv: a"))


def test_impact_names_a_reader_by_position_an_unknown_step_and_a_broken_file(tmp_path):
    ktr(tmp_path / "a.ktr", csv("a"), step("Acme"), text_file("/x.csv"))
    ktr(tmp_path / "b.ktr", csv("renamed", file="/x.csv"))
    (tmp_path / "broken.ktr").write_text("<transformation>")
    said = reasons(Lineage.analyze(tmp_path).impact("in.csv: a"))
    assert "b.ktr: Read: it reads the same file" in said
    assert "a.ktr: Acme: it gets the value, but its lineage is assumed" in said
    assert "could not be read: broken.ktr" in said


def test_an_origin_names_what_else_may_write_its_table(tmp_path):
    ktr(tmp_path / "a.ktr", query("select a from t"), table())
    (alone,) = Lineage.analyze(tmp_path).origins("out.a")
    assert str(alone.stops[0]) == "t: no analysed step writes it"
    ktr(tmp_path / "b.ktr", csv("a"), table("t"), connection=DATABASE | {"server": "${HOST}"})
    kjb(tmp_path / "j.kjb", {"name": "Fill", "type": "SQL", "connection": "db", "sql": "call fill()"})
    said = reasons(Lineage.analyze(tmp_path).origins("out.a")[0])
    assert "written by b.ktr" in said and "j.kjb: Fill: it may use the same database" in said


def test_copies_that_an_earlier_release_kept_apart_are_possibly_the_same(tmp_path):
    ktr(tmp_path / "a.ktr", csv("a"), table("t"), connection=UNSET)
    ktr(tmp_path / "b.ktr", query("select a from t"), connection=UNSET | {"server": "${b}"})
    Lineage.analyze(tmp_path).write(tmp_path / "saved.json")
    saved = json.loads((tmp_path / "saved.json").read_text())
    for node, feed in zip((each for each in saved["nodes"] if each["name"] == "t"), "ab", strict=True):
        node["properties"]["identity"] = f"mysql://${{h}}:${{p}}/${{d}}.t (in {feed}.ktr)"
    (tmp_path / "saved.json").write_text(json.dumps(saved))
    assert "read by b.ktr" in reasons(Lineage.load(tmp_path / "saved.json").impact("in.csv: a"))


def test_the_list_of_feeds_ends_with_what_is_possibly_the_same(tmp_path, capsys):
    analyzed(tmp_path, csv("a", file="${DIR}/x.csv"), text_file("/data/x.csv"))
    assert main(["lineage", str(tmp_path)]) == 0
    assert "/data/x.csv is possibly the same as\n  ${DIR}/x.csv\n" in capsys.readouterr().out
