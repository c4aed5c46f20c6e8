import json
import logging

import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from kettle_bridge import StepError, Transformation, UnsupportedError
from kettle_bridge.languages.javascript import host
from tests.steps import javascript_samples as samples
from tests.steps.javascript_samples import ROWS, attempts, javascript
from tests.support.ktr import injector, with_error_hop

BOTH_ENDS = {"output_step": ["OUTPUT", "REJECTED"]}


def run(tmp_path, ktr, rows=ROWS, **options):
    return Transformation.load(ktr.write(tmp_path / "test.ktr"), engine="arrow", **options).run(rows)


@pytest.mark.parametrize("group", ["FIELDS", "LANGUAGE", "DATES", "FUNCTIONS", "COMPATIBLE"])
def test_expressions(oracle, group):
    ktr = attempts(getattr(samples, group), compatible=group == "COMPATIBLE", parameters={"P": "p"})
    assert "outputs" in oracle.check(ktr, ROWS)


def test_a_field_that_is_only_computed_with_behaves_as_its_wrapper(oracle):
    oracle.check(attempts(["s + i", "s == '010'", "x * n", "b + 1", "b == true", "s.length", "upper(s)", "-x"]), ROWS)


def test_dates_follow_the_transformations_time_zone(oracle):
    oracle.check(attempts([*samples.DATES, "d", "d.getHours()"]), ROWS, timezone="America/New_York")


@pytest.mark.parametrize("kind", ["String", "Integer", "Number", "BigNumber", "Date"])
def test_a_variable_becomes_a_field_or_the_row_is_rejected(oracle, kind):
    values = "null, undefined, 2.7, -2.5, NaN, '12', '1.5', '', new String('3'), new Number(4), true, [5], new Date(6)"
    ktr = with_error_hop(javascript(f"var v = [{values}][k];", {"v": kind}), "JS")
    oracle.check(ktr, {"k": range(13)}, **BOTH_ENDS)


def test_fields_pass_through_variables(oracle):
    script = "var s2 = s, i2 = i, x2 = x, n2 = n, d2 = d, b2 = b == true, text = d, t2 = t, t3 = t, t4 = t, raw2 = raw;"
    kinds = {"s2": "String", "i2": "Integer", "x2": "Number", "n2": "BigNumber", "d2": "Date", "b2": "Boolean"}
    kinds |= {"text": "String", "t2": "Timestamp", "t3": "String", "t4": "Date", "raw2": "Binary"}
    rows = ROWS.append_column("t", pa.array([1, None, -1, 10**15, 1500, 0, 10**6], pa.timestamp("us", "UTC")))
    assert "outputs" in oracle.check(
        javascript(script, kinds), rows.append_column("raw", [[b"\0\xff", None, *[b""] * 5]])
    )


@pytest.mark.parametrize("text", ["\x01", "a\0b", "\x01end\0", "😀"])
def test_any_text_gets_into_a_script_and_out(oracle, text):
    oracle.check(
        javascript("var v = s, w = s && s.substr(0, 1);", {"v": "String", "w": "String"}), {"s": [text, None, ""]}
    )


@pytest.mark.parametrize("name", ['a"];b', "a\\", "a`${b}", "a\u2028b"])
def test_a_name_that_looks_like_code_stays_a_name(oracle, name):
    ktr = javascript(f"this[{json.dumps(name)}] = s + '!'; var v = 1;", {name: "String", "v": "Integer"})
    assert "outputs" in oracle.check(ktr, {"s": ["x", None]})


def test_replacing_and_renaming(oracle):
    outputs = {
        "s": {"type": "Integer", "replace": True},
        "v": {"type": "String", "rename": "X", "replace": True},
        "w": {"type": "Number", "rename": "i"},
        "d": "Date",
    }
    assert "outputs" in oracle.check(javascript("s = (s + '').length; var v = 'v' + x, w = 1; // d", outputs), ROWS)


@pytest.mark.parametrize(
    "script",
    [
        "var v; if (i > 0) v = i;",
        "if (typeof v == 'undefined') v = 0; v++;",
        "var v = v(); function v() { return 1; }",
        "var year = year(d), v = year;",
        "var v = 1; if (i == 0) trans_Status = SKIP_TRANSFORMATION;",
        "var v = 1; if (i > 0) trans_Status = SKIP_TRANSFORMATION; else trans_Status = CONTINUE_TRANSFORMATION;",
        "var v = 1; trans_Status = i < 0 ? ERROR_TRANSFORMATION : CONTINUE_TRANSFORMATION;",
        "var v = this['i']; // i",
        "var v = I;",
        "throw 'no';",
        "var w;",
        "var v = 1\n, u\nfor (var k in [1]) v += 2 // the end",
    ],
)
def test_state_and_status(oracle, script):
    oracle.check(javascript(script, {"v": "Integer"}), ROWS)


def test_start_end_and_loaded_scripts(oracle):
    ktr = javascript(
        "seen.push(twice(i)); var v = first + seen.join();",
        {"v": "String"},
        start="LoadScriptFromTab('library'); var seen = [], first = i + typeof row;",
        end="writeToLog('d', seen.length);",
        tabs={"library": "function twice(k) { return 2 * k; }"},
    )
    assert "outputs" in oracle.check(ktr, ROWS)
    assert oracle.check(javascript("1", end="throw 'late';"), ROWS) == {"fails_in": "JS"}
    assert "outputs" in oracle.check(javascript("1", start="throw 'early';", end="throw 'late';"), ROWS.slice(0, 0))


@pytest.mark.parametrize("status", ["SKIP_TRANSFORMATION", "CONTINUE_TRANSFORMATION"])
def test_put_row(oracle, status):
    script = f"""
        var part = 'all', size = 0, pieces = s.split(/[ ,;]/);
        for (var k = 0; k < pieces.length; k++) {{
            var row = createRowCopy(getOutputRowMeta().size()), at = getInputRowMeta().size();
            row[at++] = pieces[k];
            row[at++] = k;
            if (k == 1) row[0] = null;
            putRow(row);
        }}
        trans_Status = {status};
    """
    outcome = oracle.check(
        with_error_hop(javascript(script, {"part": "String", "size": "Number"}), "JS"), ROWS, **BOTH_ENDS
    )
    assert len(outcome["outputs"]["OUTPUT"]["rows"]) > ROWS.num_rows


def test_compatibility_mode_writes_values_back(oracle):
    script = "s.trim().upper(); i.setValue(x.getNumber() + 0.5); if (b.getBoolean()) d.setNull(); var v = n, w = s;"
    assert "outputs" in oracle.check(javascript(script, {"v": "Number", "w": "String"}, compatible=True), ROWS)


@pytest.mark.parametrize("locale", ["en_US", "de_DE"])
def test_compatibility_mode_converts_and_cuts_values(oracle, locale):
    ktr = attempts(samples.VALUE_CONVERSIONS, compatible=True)
    assert "outputs" in oracle.check(ktr, ROWS, locale=locale, timezone="America/New_York")


def test_compatibility_mode_writes_cut_values_back(oracle):
    assert "outputs" in oracle.check(javascript("s.rightstr(3); if (!d.isNull()) d.last_day();", compatible=True), ROWS)


def test_a_step_that_declares_no_field_passes_on_changes_to_its_row(oracle):
    script = "if (row[0] != null) row[0] = replace(row[0], 'e', 'Z'); row[1] = null; row[2] = x + 1; row[3] = i > 0;"
    assert "outputs" in oracle.check(javascript(script), ROWS)


def test_a_step_that_declares_a_field_may_not_change_its_row(tmp_path):
    with pytest.raises(UnsupportedError, match="changing this Java array"):
        run(tmp_path, javascript("row[0] = 'a'; var v = 1;", {"v": "Number"}))


def test_compatibility_mode_pads_to_a_fields_length(oracle):
    fields = [("s", "String", 4, -1), ("i", "Integer", 5, 0), ("x", "Number", 7, 2)]
    source = injector() | {
        "fields": {"field": [dict(zip(("name", "type", "length", "precision"), f, strict=True)) for f in fields]}
    }
    oracle.check(attempts(["s", "i", "x"], compatible=True, input=source), ROWS.select(["s", "i", "x"]))


@pytest.mark.pdi
@settings(max_examples=8, phases=[Phase.generate])
@given(
    st.lists(
        st.tuples(
            st.text(max_size=8),
            st.integers(-(10**17), 10**17).map(lambda k: k / 997),
            st.integers(-4 * 10**12, 8 * 10**12),
        ),
        min_size=20,
    )
)
def test_generated_values(oracle, rows):
    texts, numbers, instants = zip(*rows, strict=True)
    expressions = samples.lines("""
        trim(s) + initCap(s) ## s.toUpperCase() ## s.replace(/\\W+/g, '-') ## parseInt(s) ## isNum(s) ## x
        x.toFixed(3) ## num2str(x, '#,##0.00') ## Math.round(x) ## d ## new Date(d.getTime()) ## week(d)
        dateAdd(d, 'm', 5)
    """)
    oracle.check_live(
        attempts(expressions), {"s": texts, "x": numbers, "d": pa.array(instants, pa.timestamp("ms", "UTC"))}
    )


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("var v = new java.io.File('x');", "Java"),
        ("if (false) Packages.a.B.c();", "Java"),
        ("loadFileContent('notes.txt');", "outside the transformation"),
        ("var v = <a/>;", "line 1"),
        ("\nlet v = 1;", "line 2"),
        ("var v = 1\n/* Rhino wants a semicolon */ v++", "syntax"),
        ("var v = `a`;", "template string"),
        ("/(?<=a)b/.test(s);", "regular expression"),
        ("getVariable('java.version', '');", "only PDI knows"),
        ("var v = " + "(" * 3000 + "1" + ")" * 3000, "nesting"),
    ],
)
def test_refused_before_any_row(tmp_path, script, reason):
    with pytest.raises(UnsupportedError, match=f"step 'JS'.*{reason}"):
        run(tmp_path, javascript(script), ROWS.slice(0, 0))


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("this['ja' + 'va'].io.File", "java"),
        ("d.setTime(0)", "setTime"),
        ("Array.prototype.push = function () {}", "redefining push"),
        ("eval('1 + 1')", "eval"),
        ("(function () {}).constructor('return 1')", "Function"),
        ("Object.keys({b: 1, 2: 1})", "numeric keys"),
        ("[1, 2, 3].sort(function (p, q) { return p > q; })", "inconsistent"),
        ("try { null.x; } catch (e) { s = e.message; }", "caught error"),
        ("while (true) { try { for (;;); } finally { continue; } }", "time limit"),
        ("(function f(k) { return k && f(k - 1) + f(k - 1); })(99)", "time limit"),
        ("/(a+)+b/.test(Array(60).join('a'))", "time limit"),
        ("(function f() { f(); })()", "recursion"),
        ("var all = []; for (;;) all.push(Array(100000).join('x') + all.length, all.slice(0));", "memory"),
    ],
)
def test_neither_catch_nor_an_error_hop_hides_a_refusal(tmp_path, monkeypatch, script, reason):
    monkeypatch.setattr(host, "SECONDS_PER_ROW", 0.1 if reason == "time limit" else 10)
    monkeypatch.setattr(host, "MEMORY_BYTES", 8 * 2**20)
    with pytest.raises(UnsupportedError, match=f"step 'JS'.*{reason}"):
        run(tmp_path, with_error_hop(javascript(f"try {{ {script} }} catch (e) {{}} // d s"), "JS"))


@pytest.mark.parametrize("start", [None, "var unused = [];"], ids=["on threads", "with state"])
def test_many_rows_keep_their_order(tmp_path, start):
    script = "var v = 'row ' + k; trans_Status = k % 3 ? SKIP_TRANSFORMATION : CONTINUE_TRANSFORMATION;"
    result = run(tmp_path, javascript(script, {"v": "String"}, start=start), pa.table({"k": range(30_000)}))
    assert result.to_pylist() == [{"k": k, "v": f"row {k}"} for k in range(0, 30_000, 3)]
    with pytest.raises(StepError, match="at 9000"):
        run(tmp_path, javascript("if (k >= 9000) throw 'at ' + k;", start=start), pa.table({"k": range(30_000)}))


def test_a_failure_names_the_field_and_the_value(tmp_path):
    with pytest.raises(StepError, match=r"step 'JS'.*field 'v'.*Ann Lee"):
        run(tmp_path, javascript("var v = s;", {"v": "Integer"}))


def test_the_log_gets_no_passwords(tmp_path, caplog):
    with caplog.at_level(logging.INFO, "kettle_bridge"):
        script = "writeToLog('b', 'using ' + getVariable('db_password', ''));"
        run(tmp_path, javascript(script), ROWS.slice(0, 1), variables={"db_password": "hunter2"})
    assert "JS: using ***" in caplog.messages
