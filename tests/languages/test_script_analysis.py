"""What can be told about a script without running it."""

import pytest

from kettle_bridge.languages.javascript.state import is_row_by_row
from kettle_bridge.languages.javascript.syntax import parse_script
from kettle_bridge.languages.javascript.usage import Usage, reaching

FIELDS = {"a", "b", "c"}


def usage_of(main, start="", end=""):
    return Usage([parse_script("script", text) for text in (start, main, end)])


@pytest.mark.parametrize(
    "scripts",
    [
        ["var v = upper(a) + b;"],
        ["a = a + 1; var v;"],
        ["var v; if (a) v = 1; else if (b) v = 2; else v = 3;"],
        ["if (a) throw 'no'; else v = 1;"],
        ["switch (a) { case 1: case 2: v = 1; break; default: v = 2; }"],
        ["var v = ''; for (var k = 0; k < 3; k++) { var t = k; v += t; }"],
        ["var v = [], o = {}; v[0] = a; o.x = 1; v.push(b); for (var k in o) v.push(k);"],
        ["var limit = 2, v = f(a); function f(k) { var t = k; return t + g(); } function g() { return limit; }"],
        ["try { v = f(a); } catch (e) { v = null; }"],
        ["v = 1; trans_Status = a ? SKIP_TRANSFORMATION : CONTINUE_TRANSFORMATION;"],
        ["v = f(a) + rate;", "var rate = getVariable('r', '1'); function f(k) { return k * rate; }", "// nothing"],
        ["var row = createRowCopy(4); row[3] = a; putRow(row); v = 1;"],
    ],
)
def test_keeps_nothing(scripts):
    assert is_row_by_row(usage_of(*scripts), FIELDS, ["v"])


@pytest.mark.parametrize(
    "scripts",
    [
        ["var v; if (a) v = 1;"],
        ["var v = last; last = a;"],
        ["var v = v || a;"],
        ["v += 1;"],
        ["a && (v = 1);"],
        ["a ? v = 1 : 0;"],
        ["v = typeof t; t = 1;"],
        ["while (a--) v = 1;"],
        ["do { if (a) break; v = 1; } while (false);"],
        ["for (v in a);"],
        ["out: { if (a) break out; v = 1; }"],
        ["switch (a) { case 1: v = 1; break; }"],
        ["switch (a) { case 1: if (b) break; default: v = 1; }"],
        ["switch (a) { case 1: t = 1; default: v = t; }"],
        ["try { v = a.x; } catch (e) {}"],
        ["try { t = a.x; } finally { v = t; }"],
        ["v = f(); var t = a; function f() { return g(); } function g() { return t; }"],
        ["v = (function () { return h(); function h() { return t; } })(); t = a;"],
        ["function f() { if (a) v = 1; } f();"],
        ["v = typeof f; if (a) { function f() {} }"],
        ["v = 1; if (a) trans_Status = SKIP_TRANSFORMATION;"],
        ["v = Math.count = (Math.count || 0) + 1;"],
        ["var o = Math; v = o.count++;"],
        ["var o = {}; v = f(Math); function f(o) { return o.count++; }"],
        ["v = Array.prototype.push(1);"],
        ["v = this.t; this.t = a;"],
        ["v = getProcessCount('r');"],
        ["v = getVariable('t', ''); setVariable('t', a, 'r');"],
        ["/(x)/.test(a); v = RegExp.$1;"],
        ["v = ++total;", "var total = 0;"],
        ["v = seen.push(a);", "var seen = [];"],
        ["v = first + a;", "var first = a;"],
        ["v = f();", "var t = 0; function f() { return t++; }"],
        ["v = f(a);", "function f(k) { return /x/g.test(k); }"],
        ["v = 1;", "", "throw 'late';"],
    ],
)
def test_may_keep_something(scripts):
    assert not is_row_by_row(usage_of(*scripts), FIELDS, ["v"])


@pytest.mark.parametrize(
    ("script", "fields"),
    [
        ("var t = a + 1, v = t * 2, w = b;", "a"),
        ("if (a) { v = b; } w = c;", "ab"),
        ("v = f(a); w = c; function f(c) { return c + b; }", "ab"),
        ("f(a); function f(k) { v = k; }", "a"),
        ("var v = []; v.push(b); v[0] = c;", "bc"),
    ],
)
def test_the_fields_that_a_result_comes_from(script, fields):
    assert reaching(usage_of(script).influences(), "v") & FIELDS == set(fields)
