import re

import pytest

from kettle_bridge import Transformation, UnsupportedError
from kettle_bridge.languages.javascript.java_classes import CLASSES
from tests.steps.javascript_samples import ROWS, attempts, javascript, lines

LANG = lines(r"""
    java.lang.Integer.parseInt(s) ## java.lang.Integer.parseInt('ff', 16) ## java.lang.Integer.parseInt('3000000000')
    Packages.java.lang.Integer.valueOf('-12', 8).intValue() ## new java.lang.Integer(2.7) ## java.lang.Long.valueOf(5)
    java.lang.Integer.valueOf(3) + 1 ## java.lang.Integer.toHexString(-2) ## java.lang.Integer.toBinaryString(5)
    java.lang.Integer.toString(7.9) ## java.lang.Integer.MAX_VALUE ## java.lang.Long.parseLong('+3000000000')
    new java.lang.Long('12') ## java.lang.Double.parseDouble(s) ## java.lang.Double.valueOf(3)
    new java.lang.Double('1e7')
    java.lang.Double.toString(1e7) ## java.lang.Double.isNaN(x + 0) ## java.lang.Boolean.parseBoolean('TRUE')
    java.lang.Boolean.valueOf('y') ## java.lang.Boolean.TRUE ## java.lang.Math.round(-2.5) ## java.lang.Math.abs(-1.5)
    java.lang.Math.max(1, 2.5) ## java.lang.Math.floor(-0.5) ## java.lang.Math.sqrt(2) ## java.lang.Math.round(2.5)
    new java.lang.String(s + '').toUpperCase() ## java.lang.String.valueOf(1) ## java.lang.String.valueOf('a')
    java.lang.String.valueOf(true) ## java.lang.String('a').length() ## java.lang.System.currentTimeMillis() > 1e12
    new java.lang.StringBuffer('a😀').append(1).append('b').append(true).append(d || '').reverse()
    s && new java.lang.StringBuilder().append(s).append(2.5).length() ## java.lang.Thread.sleep(1)
    java.net.URLEncoder.encode(s, 'UTF-8') ## java.net.URLEncoder.encode('é~*+ ', 'ISO-8859-1')
    java.net.URLDecoder.decode('a+%C3%a9', 'UTF-8') ## java.net.URLDecoder.decode('%', 'UTF-8')
""")
TEXT = lines(r"""
    d && new java.text.SimpleDateFormat('EEE d MMM yyyy HH:mm Z').format(d) ## new java.text.SimpleDateFormat('q')
    new java.text.SimpleDateFormat('EEEE MMMM', java.util.Locale.FRENCH).format(new Date(0))
    new java.text.SimpleDateFormat('MMMM', new java.util.Locale('pt', 'BR')).format(new java.util.Date(0))
    new java.text.SimpleDateFormat('yyyy-MM-dd').parse('2023-02-30 and more') ## java.util.Locale.getDefault()
    (f = new java.text.SimpleDateFormat('yyyy-MM-dd'), f.setLenient(false), f.parse('2023-02-30'))
    (f = new java.text.SimpleDateFormat('HH z'),\
    f.setTimeZone(java.util.TimeZone.getTimeZone('Asia/Tokyo')), f.format(0))
    new java.text.SimpleDateFormat('yy').parse(s).getTime() ## java.util.TimeZone.getDefault().getID()
    new java.util.Date(124, 1, 30) ## new java.util.Date(124, 1, 3, 4, 5, 6).getTime() ## new java.sql.Timestamp(1500)
    (f = new java.util.Date(0), f.setTime(5000), f) ## date2str(new java.util.Date(86400000), 'yyyy-MM-dd')
    new java.text.DecimalFormat('#,##0.00').format(x + 0) ## new java.text.DecimalFormat('000').format(7)
    new java.text.DecimalFormat('0.0', new java.text.DecimalFormatSymbols(java.util.Locale.GERMANY)).format(0.25)
    (f = new java.text.DecimalFormatSymbols(), f.setDecimalSeparator('|'),\
    new java.text.DecimalFormat('0.0', f).format(1))
    new java.text.DecimalFormat('#,##0.#').parse('1,234.0x') ## new java.text.DecimalFormat('0').parse(s)
    java.text.Normalizer.normalize(s + '', java.text.Normalizer.Form.NFD).replaceAll('[^\\p{ASCII}]', '')
""")
CALENDAR = [
    f"d && (C = java.util.Calendar, c = C.getInstance(), c.setTime(d), {each})"
    for each in lines(r"""
        [1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14].map(function (field) { return c.get(field); })
        c.add(C.MONTH, -13), c.add(C.DATE, 1), c.add(C.WEEK_OF_YEAR, 2), c.add(C.HOUR, 5), c.getTime()
        c.set(C.DAY_OF_MONTH, 31), c.set(C.MONTH, C.FEBRUARY), c.set(C.DATE, 1), c.getTimeInMillis()
        c.set(C.DAY_OF_MONTH, c.getActualMaximum(C.DAY_OF_MONTH)), c.set(C.HOUR_OF_DAY, 25), c.getTime()
        c.set(C.DAY_OF_WEEK, C.MONDAY), c.getTime() ## c.set(C.DAY_OF_YEAR, 100), c.getTime()
        c.set(2020, 13, 0), c.getTime() ## c.before(new java.util.GregorianCalendar(2020, 2, 8, 2, 30))
        new java.util.GregorianCalendar(2021, 0, 3).get(C.WEEK_OF_YEAR)
        c = C.getInstance(java.util.Locale.GERMANY), c.setTime(d), c.set(7, C.SUNDAY), c.getTime() + c.get(3)
    """)
]
UTIL = lines(r"""
    (l = new java.util.ArrayList(), l.add('a'), l.add(1), l.add(null), [l, l.size(), l.get(1),\
    l.indexOf(1), l.contains('b')])
    new java.util.ArrayList().get(0) ## (l = new java.util.ArrayList(), l.add('ab'), l.get(0).length())
    (m = new java.util.HashMap(), 'the quick brown fox jumps over a lazy dog and runs far far away home'.split(' ')\
    .forEach(function (w, at) { m.put(w, at); }), [m, m.keySet(), m.values().toArray()[0], m.get('fox'), m.get('cat')])
    (m = new java.util.LinkedHashMap(), m.put(2, 'b'), m.put(s + '', 'a'), [m.put(2, 'c'),\
    m.remove(2), m, m.containsKey(2)])
    (h = new java.util.HashSet(), [h.add('b'), h.add('a'), h.add('b'), h.contains('a'),\
    h.iterator().next(), h.isEmpty()])
    java.util.UUID.randomUUID().toString().length() ## java.util.regex.Pattern.matches('\\d+', s + '')
    (m = java.util.regex.Pattern.compile('([a-z])(x)?', 2).matcher(s + ''), [m.find(), m.find(), m.group(), m.group(2)])
    java.util.regex.Pattern.compile('(.),').matcher(s + '').replaceAll('$1$1') ## java.util.regex.Pattern.compile('(')
""")


@pytest.mark.parametrize("expressions", [LANG, TEXT, CALENDAR, UTIL], ids=["lang", "text", "calendar", "util"])
def test_expressions(oracle, expressions):
    assert "outputs" in oracle.check(attempts(expressions), ROWS, timezone="America/New_York")


def test_java_objects_become_fields(oracle):
    script = """
        var day = new java.text.SimpleDateFormat('yyyy').parse('2020'), whole = new java.lang.Long(3);
        var text = new java.lang.StringBuffer('a'), moment = new java.sql.Timestamp(5), part = new java.lang.Double(2);
        if (!seen) var seen = new java.util.HashSet();
        var isNew = seen.add('' + b);
    """
    kinds = {"day": "Date", "whole": "Integer", "text": "String", "moment": "Timestamp", "part": "Number"}
    assert "outputs" in oracle.check(javascript(script, kinds | {"isNew": "Boolean"}), ROWS)


def run(tmp_path, script):
    ktr = javascript(script, {"v": "String"})
    return Transformation.load(ktr.write(tmp_path / "x.ktr"), engine="arrow").run(ROWS.slice(0, 1))


def test_every_listed_member_exists(tmp_path):
    names = [f"{name}.{member}" for name, members in CLASSES.items() for member in members] + list(CLASSES)
    listed = ", ".join(f"Packages.{name}" for name in names)
    script = f"var v = [{listed}].filter(function (each) {{ return each === undefined; }}).length;"
    assert run(tmp_path, script)["v"].to_pylist() == ["0"]


@pytest.mark.parametrize(
    ("expression", "named"),
    [
        ("false && new java.io.File('x').exists()", "java.io.File"),
        ("false && java.lang.System.exit(1)", "java.lang.System.exit"),
        ("java.util.Calendar.getInstance().roll(1, 1)", "Calendar.roll"),
        ("new java.util.HashMap().get(s)", "this key"),
    ],
)
def test_the_rest_is_refused_by_name(tmp_path, expression, named):
    with pytest.raises(UnsupportedError, match=re.escape(named)):
        run(tmp_path, f"var v = {expression};")


def test_a_field_in_compatibility_mode_replaces_with_null_or_a_field(oracle):
    expressions = ["s.Clone().replace('n', null).isNull()", "s.getString() && s.Clone().replace('n', s.getString())"]
    assert "outputs" in oracle.check(attempts(expressions, compatible=True), ROWS.select(["s"]))


def test_random_text_in_a_script_that_begins_with_java(oracle):
    script = """java;
        var util = Packages.org.pentaho.di.core.util.StringUtil;
        var small = ('' + util.generateRandomString(4, null, '-1', false)).replace(/[a-z]/g, 'x');
        var large = ('' + util.generateRandomString(2, 'é', '', true)).replace(/[A-Z]/g, 'X');"""
    ended = oracle.check(javascript(script, {"small": "String", "large": "String"}), ROWS.select(["i"]))
    assert ended["outputs"]["OUTPUT"]["rows"][0][1:] == ["xxxx-1", "ÉXX"]
