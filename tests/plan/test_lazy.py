import pytest

from kettle_bridge import UnsupportedError, execute
from tests.support.jobs import call, check_job, in_turn, line_of
from tests.support.ktr import Ktr, step, with_error_hop
from tests.support.readers import check_read, csv_input, fields, one_after_another
from tests.support.sinks import check_written, fan_out, text_file

DAY = {"type": "Date", "format": "yyyy-MM-dd"}
TYPED = fields(
    i="Integer",
    n="Number",
    m={"type": "Number", "format": "#.#", "group": ",", "decimal": "."},
    d=DAY,
    b="Boolean",
    s="String",
    t={"trim_type": "both"},
    big={"type": "BigNumber", "format": "#.#", "group": ","},
)
HEADER = "i,n,m,d,b,s,t,big\n"
TEXT = HEADER + "007,1.50,2.50,2024-2-9,yes,é, x,01.50\n7,1.5,2.5,2024-02-09,Y,é,x\n,,,,,,\n8,03,04,2023-1-1,no,a,y\n"
READ = csv_input(fields=TYPED, lazy_conversion=True)
NAMES = [line["name"] for line in TYPED["field"]]
CONCAT = step("ConcatFields", separator="|", ConcatFields={"targetFieldName": "all"})


def named(*names, **options):
    return {"field": [{"name": name, **options} for name in names]}


def aggregate(type, *codes):
    results = [{"aggregate": f"{code}_{name}", "subject": name, "type": code} for code in codes for name in "nd"]
    return step(type, group=named("b"), fields={"field": results})


@pytest.mark.parametrize("stores", [False, True])
@pytest.mark.parametrize("name", ["i", "d", "s", "t"])
def test_hash_set_compares_the_text(oracle, name, stores):
    rows = check_read(
        oracle, [READ, step("UniqueRowsByHashSet", fields=named(name), store_values=stores)], {"a.csv": TEXT}
    )
    assert len(rows) == (3 if name == "s" else 4)


@pytest.mark.parametrize(
    "between",
    [
        step("Dummy"),
        step(
            "SortRows", fields=named("d", ascending=True), directory="%%java.io.tmpdir%%", prefix="out", sort_size=10000
        ),
        step("Unique", fields=named("i")),
        step(
            "SelectValues",
            fields={"meta": [{"name": "d", "storage_type": "normal"}, {"name": "n", "conversion_mask": "0.0"}]},
        ),
        step("SelectValues", fields={"meta": [{"name": "b", "type": "String"}, {"name": "d", "rename": "day"}]}),
        step("StringOperations", fields={"field": [{"in_stream_name": "s", "lower_upper": "upper"}]}),
        step(
            "Calculator",
            calculation={"field_name": "copy", "calc_type": "COPY_FIELD", "field_a": "d", "value_type": "Date"},
        ),
        step("AnalyticQuery", fields={"field": {"aggregate": "lag", "subject": "d", "type": "LAG", "valuefield": 1}}),
        aggregate("GroupBy", "MIN", "LAST_INCL_NULL"),
    ],
    ids=lambda each: each["type"],
)
def test_concat_fields_after_other_steps(oracle, between):
    assert check_read(oracle, [READ, between, CONCAT], {"a.csv": TEXT})


@pytest.mark.parametrize("type", ["GroupBy", "MemoryGroupBy"])
def test_empty_text_is_not_null_to_some_aggregations(oracle, type):
    codes = ("CONCAT_COMMA", "FIRST", "LAST", "MIN")[: 4 if type == "GroupBy" else 1]
    results = [{"aggregate": f"{code}_{name}", "subject": name, "type": code} for code in codes for name in "is"]
    text = "i,s\n,\n1,a\n,\n"
    read = csv_input(fields=fields(i="Integer", s="String"), lazy_conversion=True)
    assert check_read(oracle, [read, step(type, fields={"field": results})], {"a.csv": text})[0][0] == "null, 1, null"


def test_the_third_operand_of_a_calculation(oracle):
    calculation = {"field_name": "all", "calc_type": "ADD3", "field_a": "a", "field_b": "b", "field_c": "c"}
    read = csv_input(fields=fields(a="String", b="String", c="String"), lazy_conversion=True)
    steps = [read, step("Calculator", calculation=calculation | {"value_type": "String"})]
    assert [row[3] for row in check_read(oracle, steps, {"a.csv": "a,b,c\nx,y,\nx,,z\nx,y\n"})] == [
        "xynull",
        None,
        None,
    ]


def test_merged_hops_and_looked_up_values(oracle):
    keys = {"key": {"name": "s", "field": "s"}, "value": {"name": "d", "rename": "found", "type": "Date"}}
    lookup = step("StreamLookup", **{"from": "Other"}, lookup=keys)
    append = step("Append", head_name="StreamLookup", tail_name="Copy")
    steps = [READ, READ | {"name": "Other"}, lookup | {"distribute": False}, step("Dummy", "Copy"), append, CONCAT]
    hops = [("Read", "StreamLookup"), ("Other", "StreamLookup"), ("StreamLookup", "Append"), ("StreamLookup", "Copy")]
    ktr = Ktr(
        [*steps, step("Dummy", "OUTPUT")],
        [*hops, ("Copy", "Append"), ("Append", "ConcatFields"), ("ConcatFields", "OUTPUT")],
    )
    assert len(check_read(oracle, ktr, {"a.csv": TEXT})) == 8


@pytest.mark.parametrize("encoding", [None, "UTF-8", "windows-1252"])
def test_text_file_output(oracle, encoding):
    read = csv_input(fields=TYPED, lazy_conversion=True, encoding=encoding, distribute=False)
    plain = named(*NAMES)["field"]
    sinks = [
        text_file("all"),
        text_file("dump", file={"fast_dump": True}),
        text_file("listed", fields=plain),
        text_file("latin", fields=plain, encoding="ISO-8859-1"),
        text_file("trimmed", fields=named(*NAMES, trim_type="both", nullif="-")["field"]),
        text_file("masks", fields=[{"name": "d", "format": "dd.MM.yy"}, {"name": "m", "group": ",", "decimal": "."}]),
    ]
    check_written(oracle, fan_out(read, *sinks), {"a.csv": TEXT.encode(encoding or "utf-8")})


def keeping(name, function, type, text, mask=None):
    value = {
        "name": "constant",
        "type": type,
        "text": text,
        "length": -1,
        "precision": -1,
        "isnull": False,
        "mask": mask,
    }
    condition = {"negated": False, "leftvalue": name, "function": function, "value": value}
    return step("FilterRows", compare={"condition": condition})


def test_a_blank_number_is_padded(oracle):
    sinks = fan_out(READ | {"distribute": False}, text_file("out", fields=named(*NAMES, length=4)["field"]))
    assert "\n    ;    ;    ;;;" in check_written(oracle, sinks, {"a.csv": TEXT})["out"]


@pytest.mark.parametrize("lazy", [False, True])
def test_another_mask_does_not_round_a_number_from_such_a_reader(oracle, lazy):
    described = fields(n={"type": "Number", "format": "#.##"}, s="String", key="Number")
    steps = [
        csv_input(fields=described, lazy_conversion=lazy),
        step("SelectValues", fields={"meta": {"name": "s", "type": "Number"}}),
        step("SortRows", fields=named("key", ascending=True), directory="${DIR}", sort_size=10000),
        text_file("out", fields=[{"name": "n"}, *named("n", "s", "key", format="0.0")["field"]], header=False),
    ]
    written = check_written(oracle, line_of(*steps), {"a.csv": "n,s,key\n3.14159,0.001,2.72\n2,2,3\n"})
    assert written["out"] == "3.14;3.14159;0.001;2.7\n2;2.0;2.0;3.0\n"


@pytest.mark.parametrize("lazy", [False, True])
def test_a_bignumber_without_a_size_is_read_as_a_double(oracle, lazy):
    described = fields(
        bare="BigNumber", sized={"type": "BigNumber", "length": 30}, cut={"type": "BigNumber", "trim_type": "both"}
    )
    steps = [
        csv_input(fields=described, lazy_conversion=lazy),
        step("Formula", formula={"field_name": "text", "formula_string": '[bare] & ""', "value_type": "String"}),
        text_file("out", fields=named("bare", "sized", "cut", "text")["field"]),
    ]
    lines = (",".join([text] * 3) for text in ("12345678901234567.89", "1.50", "0.00010", "100", "9007199254740993"))
    written = check_written(oracle, line_of(*steps), {"a.csv": "\n".join(["bare,sized,cut", *lines])})
    assert written["out"].splitlines()[1].startswith("12345678901234568.0;")


def test_symbols_that_are_the_locales_own_keep_the_text(oracle):
    listed = [
        {"name": "m", "group": ",", **more} for more in ({}, {"currency": "$"}, {"currency": "€"}, {"decimal": "!"})
    ]
    sinks = [text_file(f"out{at}", fields=[line], header=False) for at, line in enumerate(listed)]
    written = check_written(oracle, fan_out(READ | {"distribute": False}, *sinks), {"a.csv": TEXT})
    assert [written[each["name"]].split()[0] for each in sinks] == ["2.50", "2.50", "2.50", "2!5"]


def test_row_normaliser_passes_the_text_on(oracle):
    lines = [{"name": name, "value": name, "norm": "value"} for name in "mn"]
    steps = [READ, step("Normaliser", typefield="of", fields={"field": lines}), text_file("out")]
    assert ";n;1.50\n" in check_written(oracle, line_of(*steps), {"a.csv": TEXT})["out"]


def test_result_rows_stay_lazy(oracle):
    files = {"a.csv": TEXT, "write.ktr": line_of(step("RowsFromResult"), text_file("out"))}
    job = in_turn(call("read.ktr"), call("write.ktr"))
    left = check_job(oracle, job, files | {"read.ktr": line_of(READ, step("RowsToResult"))})["left"]
    assert ";2.50;2024-2-9;yes;" in left["out"]
    executor = step(
        "TransExecutor",
        specification_method="filename",
        filename="${DIR}/write.ktr",
        group_size=9,
        parameters={"inherit_all_vars": True},
    )
    assert check_written(oracle, line_of(READ, executor), files)["out"] == left["out"]


def test_a_constant_is_compared_in_the_format_of_the_file(oracle):
    later = keeping("d", "=", "Date", "2024/02/09 10:30:00.000", "yyyy/MM/dd HH:mm:ss.SSS")
    assert len(check_read(oracle, [READ, later], {"a.csv": TEXT})) == 2


BAD = {"a.csv": "s,i\nkeep,1\ndrop,x\n"}
PAIR = csv_input(fields=fields(s="String", i="Integer"), lazy_conversion=True)
NORMAL = step("SelectValues", fields={"meta": {"name": "i", "storage_type": "normal"}})


def test_a_bad_value_fails_only_where_it_is_converted(oracle):
    assert check_read(oracle, [PAIR, keeping("s", "=", "String", "keep")], BAD) == [["keep", 1]]
    assert check_read(oracle, [PAIR, step("SelectValues", fields=named("s"))], BAD) == [["keep"], ["drop"]]
    assert check_read(oracle, [PAIR, NORMAL], BAD) is None


def test_a_bad_value_does_not_go_down_an_error_hop(tmp_path):
    (tmp_path / "a.csv").write_text(BAD["a.csv"])
    ktr = with_error_hop(one_after_another(PAIR, NORMAL, text_file("out")), "SelectValues").write(tmp_path / "t.ktr")
    with pytest.raises(UnsupportedError, match="under lazy conversion"):
        execute(ktr, engine="arrow", variables={"DIR": tmp_path})
