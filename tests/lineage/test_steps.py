import socket

import pytest

from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.connectors.files.locations import Location
from kettle_bridge.lineage import Lineage
from tests.lineage.projects import analyzed, csv, edges, kjb, named, query, starts, table, upper, ways
from tests.support.ktr import step


def script(code, *results):
    tab = {"jsScript_type": 0, "jsScript_name": "Script", "jsScript_script": code}
    return step("ScriptValueMod", "Script", compatible=False, jsScripts={"jsScript": tab}, fields=named(*results))


def node(lineage, place):
    return next(each for each in lineage.graph.nodes if str(each) == place)


def test_a_field_changed_in_place_is_told_from_one_that_passes(tmp_path):
    lineage = analyzed(tmp_path, csv("a", "b"), upper("a"), table())
    assert (ways(lineage, "a"), ways(lineage, "b")) == ({"a -> upper -> a"}, {"b"})
    assert "passthrough" not in node(lineage, "t.ktr: Upper: a").properties
    assert node(lineage, "t.ktr: Upper: b").properties["passthrough"]
    assert node(lineage, "t.ktr: Upper").properties["analyzer"] == "plan"


def test_a_step_that_only_lists_a_field_depends_on_it(tmp_path):
    lineage = analyzed(
        tmp_path, csv("a", "b"), step("WriteToLog", "Log", loglevel="log_level_debug", fields=named("a"))
    )
    assert ["Log" in [each.name for each in lineage.impact(name).steps] for name in "ab"] == [True, False]


def test_copies_of_a_step_change_nothing(tmp_path):
    sort = step("SortRows", fields={"field": {"name": "a", "ascending": True}}) | {"copies": 4}
    assert analyzed(tmp_path, csv("a"), sort, table()).coverage["assumed"] == 0


def test_merging_hops_give_a_field_both_origins_by_position(tmp_path):
    steps = csv("a", file="/1.csv", name="One"), csv("b", file="/2.csv", name="Two"), table()
    lineage = analyzed(tmp_path, *steps, hops=[("One", "Write"), ("Two", "Write")])
    assert starts(lineage, "a") == {"1.csv: a", "2.csv: b"}


def test_append_takes_hops_whose_types_are_not_known(tmp_path):
    append = step("Append", head_name="Read", tail_name="Query")
    hops = [("Read", "Append"), ("Query", "Append"), ("Append", "Write")]
    lineage = analyzed(tmp_path, csv("n", type="Integer"), query("select * from old"), append, table(), hops=hops)
    assert starts(lineage, "n") == {"in.csv: n", "old: n"}


def test_a_join_links_its_keys_and_invents_no_columns(tmp_path):
    join = step("MergeJoin", join_type="INNER", step1="Read", step2="Query", keys_1={"key": "id"}, keys_2={"key": "k"})
    hops = [("Read", "MergeJoin"), ("Query", "MergeJoin"), ("MergeJoin", "Write")]
    steps = csv("id", "a"), query("select * from extra"), join, table(a="a", b="b")
    lineage = analyzed(tmp_path, *steps, hops=hops)
    assert edges(lineage, "joins") == {("t.ktr: Read: id", "t.ktr: Query: k"), ("t.ktr: Query: k", "t.ktr: Read: id")}
    assert (starts(lineage, "a"), starts(lineage, "b")) == ({"in.csv: a"}, {"extra: b"})
    assert set(lineage.column_sources("extra")) == {"k", "b"}


def test_a_guessed_type_adds_no_conversion(tmp_path):
    line = {"field_name": "c", "calc_type": "ADD", "field_a": "a", "field_b": "b", "value_type": "Number"}
    lineage = analyzed(tmp_path, query("select a, b from t"), step("Calculator", calculation=line), table())
    assert ways(lineage, "c") == {"a -> add -> c", "b -> add -> c"}


@pytest.mark.parametrize(
    "code",
    [
        "var x = a + '!'; var y = b; // c",
        "var x = java.net.URLEncoder.encode(a); var y = b + 'c';",
    ],
)
def test_a_script_links_each_result_to_the_fields_that_it_reads(tmp_path, code):
    for source in (csv("a", "b", "c"), query("select * from t")):
        lineage = analyzed(tmp_path, source, script(code, "x", "y"), table(x="x", y="y"))
        assert lineage.column_sources("out") == {"x": ["a"], "y": ["b"]}
        assert lineage.coverage["assumed"] == 0


def test_a_script_that_cannot_be_parsed_still_has_the_fields_that_it_names(tmp_path):
    lineage = analyzed(tmp_path, csv("a", "b"), script("var x = <p>{a}</p>..q; // b", "x"), table(x="x"))
    assert lineage.column_sources("out") == {"x": ["a"]}


@pytest.mark.parametrize(
    ("type", "code"), [("Formula", '[a] & "[b]\\u"'), ("Janino", 'com.example.Text.clean(a, "b")')]
)
def test_a_refused_formula_has_the_fields_that_it_names(tmp_path, type, code):
    formula = step(type, formula={"field_name": "x", "formula_string": code, "value_type": "String"})
    assert analyzed(tmp_path, csv("a", "b"), formula, table(x="x")).column_sources("out") == {"x": ["a"]}


def test_an_unknown_step_gets_assumed_links(tmp_path):
    lineage = analyzed(tmp_path, csv("a", "b"), step("Acme", input="b"), table(a="a", score="score"))
    assert (starts(lineage, "a"), starts(lineage, "score")) == ({"in.csv: a?"}, {"in.csv: b?"})
    assert lineage.coverage == {"exact": 2, "assumed": 1, "idle": 0}


def test_an_error_hop_carries_the_incoming_fields_and_its_own(tmp_path):
    errors = [{"source_step": "Write", "target_step": "Bad", "is_enabled": True, "descriptions_valuename": "why"}]
    lineage = analyzed(tmp_path, csv("a", "b"), table(a="a"), table("rejects", "Bad"), errors=errors)
    assert lineage.column_sources("rejects") == {"a": ["a"], "b": ["b"], "why": ["a"]}


def test_a_step_behind_a_disabled_hop_touches_nothing(tmp_path):
    steps = csv("a"), table(), table("unused", "Off")
    lineage = analyzed(tmp_path, *steps, hops=[("Read", "Write"), ("Read", "Off", False)])
    assert [each.name for each in lineage.datasources] == ["in.csv", "out"]
    assert lineage.coverage["idle"] == 1


def test_a_field_that_nothing_gives_and_a_loop_are_reported(tmp_path):
    assert analyzed(tmp_path, csv("a"), upper("z"), table()).problems == [
        "t.ktr: step 'Upper': it reads the field 'z', which no earlier step gives."
    ]
    hops = [("Read", "Upper"), ("Upper", "Write"), ("Write", "Upper")]
    assert "the hops form a loop" in analyzed(tmp_path, csv("a"), upper("a"), table(), hops=hops).problems[0]


def test_a_wide_table_is_selected_from(tmp_path):
    names = [f"column{number}" for number in range(600)]
    lineage = analyzed(tmp_path, query("select * from t"), step("SelectValues", fields=named(*names)), table())
    assert lineage.column_sources("out") == {name: [name] for name in names}


def test_a_long_chain_needs_no_recursion(tmp_path):
    dummies = [step("Dummy", f"Step {number}") for number in range(1100)]
    assert starts(analyzed(tmp_path, query("select * from t"), *dummies, table(a="a")), "a") == {"t: a"}


@pytest.mark.parametrize(
    "type", ["TextFileInput", "ExcelInput", "JsonInput", "getXMLData", "YamlInput", "PropertyInput", "LoadFileInput"]
)
def test_file_inputs_read_each_listed_file(tmp_path, type):
    files = {"name": ["file:///data/x/../one", "C:\\data"], "filemask": [None, ".*\\.two"]}
    numbering = {"rownumfield": "n"} if type == "ExcelInput" else {"rownum": True, "rownum_field": "n"}
    lineage = analyzed(tmp_path, step(type, file=files, fields=named("a"), **numbering), table())
    assert [each.properties["identity"] for each in lineage.datasources[:2]] == ["/data/one", "C:/data/.*\\.two"]
    assert lineage.column_sources("out") == {"a": ["a", "a"], "n": []}


@pytest.mark.parametrize(
    "type", ["TextFileOutput", "ExcelOutput", "TypeExitExcelWriterStep", "JsonOutput", "XMLOutput"]
)
def test_file_outputs_write_their_listed_fields(tmp_path, type):
    output = step(type, file={"name": "/data/out", "extention": "x", "add_date": True}, fields=named("b"))
    assert analyzed(tmp_path, csv("a", "b"), output).column_sources("/data/out_{date}.x") == {"b": ["b"]}


def test_xml_in_a_field_is_no_file(tmp_path):
    fields = {"field": {"name": "id", "xpath": "@id"}}
    lineage = analyzed(
        tmp_path, csv("doc"), step("getXMLData", IsInFields=True, XmlField="doc", fields=fields), table()
    )
    assert ways(lineage, "id") == {"doc -> extract[@id] -> id"}


@pytest.mark.parametrize("type", ["InsertUpdate", "Update", "Delete"])
def test_updates_join_on_their_keys_and_write_their_values(tmp_path, type):
    values = [] if type == "Delete" else {"name": "total", "rename": "b"}
    lookup = {"schema": "dw", "table": "out", "key": {"name": "a", "field": "id", "condition": "="}, "value": values}
    lineage = analyzed(tmp_path, csv("a", "b"), step(type, connection="db", lookup=lookup))
    assert lineage.column_sources("dw.out") == {"id": [], **({"total": ["b"]} if values else {})}
    assert ("t.ktr: Read: a", "dw.out: id") in edges(lineage, "joins")
    assert edges(lineage, "dependencyof") == {("db", f"t.ktr: {type}")}


@pytest.mark.parametrize("type", ["DimensionLookup", "CombinationLookup"])
def test_warehouse_lookups_write_their_keys_and_read_the_technical_one(tmp_path, type):
    fields = {"key": {"name": "a", "lookup": "code"}, "return": {"name": "tk"}}
    lookup = step(type, connection="db", table="dim", update=True, fields=fields)
    lineage = analyzed(tmp_path, csv("a"), lookup, table(key="tk"))
    assert (starts(lineage, "code", "dim"), starts(lineage, "key")) == ({"in.csv: a"}, {"dim: tk"})


def test_a_get_reads_a_service_and_a_post_writes_one(tmp_path):
    argument = {"arg": {"name": "a", "parameter": "q"}}
    get = step("HTTP", url="https://example.org/find?x=1", lookup=argument, result={"name": "answer"})
    post = step("Rest", url="https://example.org/keep", method="POST", bodyField="answer")
    lineage = analyzed(tmp_path, csv("a"), get, post)
    assert starts(lineage, "body", "https://example.org/keep") == {"https://example.org/find: body", "in.csv: a"}


def test_steps_with_no_plan_name_what_they_read(tmp_path):
    fuzzy = step("FuzzyMatch", **{"from": "Names"}, lookupfield="b", mainstreamfield="a", outputmatchfield="match")
    exists = step("FileExists", filenamefield="a", resultfieldname="found")
    hops = [("Read", "FuzzyMatch"), ("Names", "FuzzyMatch"), ("FuzzyMatch", "FileExists"), ("FileExists", "Write")]
    lineage = analyzed(tmp_path, csv("a"), csv("b", file="/b.csv", name="Names"), fuzzy, exists, table(), hops=hops)
    assert lineage.column_sources("out") == {"a": ["a"], "match": ["b"], "found": ["a"]}


def test_database_steps_are_described_by_their_plans_and_open_nothing(tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        opened.append(arguments)
        raise OSError

    opened = []
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(Database, "__init__", refuse)
    monkeypatch.setattr(Location, "file_system", refuse)
    monkeypatch.setattr(Location, "facts", refuse)
    key, value = {"name": "a", "field": "order", "condition": "="}, {"name": "total", "rename": "b", "default": "0"}
    lookup = {"table": "prices", "key": key, "value": value}
    steps = (
        csv("a"),
        step("DBLookup", connection="db", lookup=lookup),
        step("DBJoin", connection="db", sql="select c from t where k = ?", parameter=named("b")),
        step("InsertUpdate", connection="db", lookup=lookup | {"table": "out"}),
        table("log", "Log", note="c") | {"return_keys": True, "return_field": "id"},
        step("TextFileOutput", file={"name": "/data/out"}),
    )
    lineage = analyzed(tmp_path, *steps, connection={"name": "db", "type": "ORACLE", "access": "JNDI", "database": "x"})
    assert {node(lineage, f"t.ktr: {each['name']}").properties["analyzer"] for each in steps} == {"plan"}
    assert lineage.column_sources("/data/out") == {"a": ["a"], "b": ["total"], "c": ["c"], "id": []}
    assert lineage.column_sources("jndi://x/out") == {"order": [], "total": ["total"]}
    assert {("t.ktr: Read: a", "prices: order"), ("t.ktr: DBLookup: b", "t: k")} <= edges(lineage, "joins")
    assert (opened, lineage.problems) == ([], [])


def test_a_type_that_declares_resources_needs_no_definition(tmp_path):
    output = step("PropertyOutput", keyfield="a", valuefield="b", file={"name": "/data/out", "extention": "properties"})
    assert [each.name for each in analyzed(tmp_path, csv("a", "b"), output).feeds["t.ktr"].destinations] == [
        "out.properties"
    ]


def test_a_procedure_is_named_as_a_place_where_traces_stop(tmp_path):
    call = step(
        "DBProc", connection="db", procedure="tidy", lookup={"arg": {"name": "a", "direction": "IN", "type": "String"}}
    )
    stops = analyzed(tmp_path, csv("a"), table(), call).impact("out.a").stops
    assert "t.ktr: DBProc: it may use the same database, but it calls a procedure or a command" in map(str, stops)


def test_job_entries_are_described_by_their_resources(tmp_path):
    move = {"source_filefolder": "/in/a.csv", "destination_filefolder": "/done/a.csv"}
    entries = (
        {"name": "Move", "type": "MOVE_FILES", "fields": {"field": move}},
        {"name": "Get", "type": "HTTP", "url": "https://example.org/a?key=1", "targetfilename": "/in/b.csv"},
        {"name": "Empty", "type": "TRUNCATE_TABLES", "connection": "db", "fields": {"field": {"name": "stage"}}},
        {"name": "Count", "type": "EVAL_TABLE_CONTENT", "connection": "db", "tablename": "facts"},
        {"name": "Check", "type": "FILE_EXISTS", "filename": "${user.name}/flag"},
        {"name": "Run", "type": "SHELL", "filename": "/opt/load.sh"},
    )
    lineage = Lineage.analyze(kjb(tmp_path / "j.kjb", *entries))
    feed = lineage.feeds["j.kjb"]
    assert [each.name for each in feed.sources] == ["a.csv", "https://example.org/a", "facts"]
    assert [each.name for each in feed.destinations] == ["a.csv", "b.csv", "stage"]
    assert [
        each["name"] for each in entries if node(lineage, f"j.kjb: {each['name']}").properties["lineage"] != "exact"
    ] == ["Run"]
