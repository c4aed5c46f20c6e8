"""Rows and expressions on which the JavaScript step must agree with PDI."""

import re
from decimal import Decimal

import pyarrow as pa

from tests.support.ktr import chain, step

DAY = 86_400_000
ROWS = pa.table(
    {
        "s": ["Ann Lee", None, "", " straße é ", "010", "a,b;;c😀", "-12.5"],
        "i": [7, None, 0, -3, 2**53 + 1, 1234567, 10],
        "x": [2.5, None, -0.0, 1e21, float("nan"), -1234.565, 0.1],
        "b": [True, None, False, True, False, True, False],
        "n": [
            Decimal(text) if text else None for text in ("1.50", "", "0.00", "-7.25", "12345678901234567.89", "3", "1")
        ],
        "d": pa.array(
            [1583650800123, None, 0, -5000 * DAY, 1604212200000, 26000 * DAY + 5, 1709164800000],
            pa.timestamp("ms", "UTC"),
        ),
    }
)


def javascript(script, outputs=None, start=None, end=None, tabs=None, compatible=False, **options):
    """`outputs` gives each variable's type, or its options."""
    texts = [(0, "main", script), (1, "first", start), (2, "last", end), *((-1, *tab) for tab in (tabs or {}).items())]
    scripts = [
        {"jsScript_type": kind, "jsScript_name": name, "jsScript_script": text} for kind, name, text in texts if text
    ]
    fields = [
        {"name": name, **({"type": kind} if isinstance(kind, str) else kind)} for name, kind in (outputs or {}).items()
    ]
    definition = step(
        "ScriptValueMod", "JS", compatible=compatible, jsScripts={"jsScript": scripts}, fields={"field": fields}
    )
    return chain(definition, **options)


def attempts(expressions, **options):
    """One text field for each expression: its value, or that it failed."""
    lines = [
        f"try {{ r{at} = '' + ({text}); }} catch (e) {{ r{at} = 'fails'; }}" for at, text in enumerate(expressions)
    ]
    return javascript("\n".join(lines), {f"r{at}": "String" for at in range(len(lines))}, **options)


def lines(text):
    """Expressions, divided by line breaks and `##`. A backslash at the end of a line continues it."""
    return re.split(r" ## |\n *", re.sub(r"\\\n *", "", text).strip())


FIELDS = lines(r"""
    typeof s + typeof i + typeof b + typeof n + typeof d ## s == 'Ann Lee' ## s === 'Ann Lee' ## s == s + ''
    s == trim(s) ## !s ## b ? 1 : 0 ## b == false ## b + 1 ## i + 1 ## i + s ## x * i ## n + 1 ## n ## i == i + 0
    i == n ## i > x ## -x ## i & 6 ## s.length ## s.length() ## s[0] ## s.equals('010') ## s.equalsIgnoreCase('ANN LEE')
    s.trim() ## s.toUpperCase() ## s.startsWith('A') ## s.includes ## s.replaceAll ## s.padStart ## s.split(',')
    s.substr(-2) ## s.substring(1, 3) ## s || 'none' ## x.toFixed(2) ## n.toFixed(1) ## i.toString(16)
    x.toLocaleString() ## i.intValue ## x.toPrecision(3) ## Math.round(x) ## [s, i].join('|') ## ['Ann Lee'].indexOf(s)
    JSON.stringify({s: s, i: i, b: b, a: [x]}) ## s instanceof String ## d ## d.getTime() ## d.time
    d.getYear() + '/' + d.getMonth() + '/' + d.getDate() + '/' + d.getDay() ## d.getFullYear()
    d.getHours() + ':' + d.getMinutes() + ':' + d.getSeconds() ## d + 1 ## d - 1 ## d > new Date(0) ## d instanceof Date
    d.before(new Date(1)) ## d.after(new Date(1)) ## d.compareTo(new Date(0)) ## d.equals(d)
    d.toString().substring(0, 3) ## d.toString().length() ## d.year ## new Date(d.getTime()).getFullYear()
    new Date(d).getTime() ## d == d
""")
LANGUAGE = lines(r"""
    parseInt(s) ## parseInt(s, 10) ## parseInt('08') ## parseInt('0x1f') ## parseFloat(s) ## Number(s) ## isNaN(s)
    parseInt(x)
    typeof Map + typeof Symbol + typeof Promise + typeof globalThis + typeof [].includes + \
        typeof Math.trunc + typeof Object.assign
    /^\w+$/.test(trim(s)) ## s.replace(/\W/g, '_') ## s.replace(/\b/g, '|') ## s.replace(/[^\w-.]+/g, '')
    s.match(/(\d)(x)?/) ## s.replace(/(\w)(\w)/, '$2$1$&') ## s.replace('n', '.', 'g')
    s.replace(/[aeiou]/gi, function (v, at) { return at; }) ## s.split(/[,;]/) ## s.search('[0-9]')
    new RegExp('^(\\w+\\s?)+$').test(s) ## /\w/i ## /(\d)(\d)/.test(s) && RegExp.$2
    (function () { function f() { return /a/g.test('a'); } return [f(), f(), f()]; })()
    (function () { var all = []; for each (var v in [s, i]) all.push(v); for (var k in {p: 1, \
        q: 2}) all.push(k); return all; })()
    (function () { if (b == true) { function g() {} } return typeof g; })() ## [10, 9, 1].sort()
    eval('({"a": [1, 2]})').a[1] ## [3, 1, 2].sort(function (p, q) { return q - p; }) ## JSON.parse(s)
    Object.keys({q: 1, p: 2}) ## 010 + 08 ## missing
    (function () { try { throw new Error('mine'); } catch (e) { return e.message + e; } })() ## encodeURIComponent(s)
    escape(s) ## (function () { try { null.x; } catch (e) { writeToLog('d', 'failed: ' + e.message); return 1; } })()
    'b'.localeCompare('a')
""")
DATES = lines(r"""
    new Date(d.getTime()) ## new Date(d.getTime()).toLocaleString() ## new Date(d.getTime()).getTimezoneOffset()
    new Date(d.getTime()).toISOString() ## new Date(d.getTime()).toUTCString()
    new Date(new Date(d.getTime())).getTime() ## new Date(2020, 2, 8, 2, 30).getTime()
    new Date(2020, 10, 1, 1, 30).getTime() ## new Date(99, 12, 0).toDateString() ## new Date(d.getTime()).setDate(45)
    new Date(d.getTime()).setHours(0, 0, 0, 0) ## new Date(d.getTime()).setFullYear(2001, 6)
    new Date(d.getTime()).getHours() ## new Date(d.getTime()).getYear() ## new Date(s).getTime()
    new Date(dateAdd(d, 'd', 1))
    ['2020-01-02', '2020-01-02 03:04:05', '2020-01-02T03:04:05Z', '2020-01-02T03:04:05.006Z', \
        '2020/1/2 13:04'].map(Date.parse)
    ['1/2/20', '12/31/1999 12:30 AM', 'Jan 2, 2020', '2 March 2020 10:00:00 GMT+0130', 'Tue, 3 \
        Mar 2020 10:00 PST'].map(Date.parse)
    date2str(d) ## date2str(d, 'EEE d MMMM yy hh:mm a Z') ## date2str(d, 'MMMM', 'de')
    date2str(d, 'HH z', 'en', 'Asia/Tokyo') ## str2date('31/02/2020 x', 'dd/MM/yyyy') ## str2date(s, 'yyyy')
    str2date('1/2/20 3:04 PM').getTime() ## date2str(s, 'yyyy')
    year(d) + '/' + quarter(d) + '/' + month(d) + '/' + week(d) ## year(s) ## isDate(d) + '' + isDate(s)
    isWorkingDay(d) ## ['y', 'm', 'w', 'wm'].map(function (unit) { return getDayNumber(d, unit); })
    getNextWorkingDay(d) ## getDayNumber(s, 'y')
    ['y', 'M', 'd', 'w', 'wd', 'hh', 'mi', 'ss', '?'].map(function (unit) { return dateAdd(d, unit, 13.9).getTime(); })
    ['y', 'm', 'd', 'w', 'wd', 'hh', 'mi', 'ss'].map(function (unit) { return dateDiff(d, new Date(1e12), unit); })
    [0, 1, 2, 3, 4, 5].map(function (level) { return truncDate(d, level).getTime(); }) ## getFiscalDate(d, '01.07.')
    dateAdd(d, 'd', 1) > d ## dateAdd(d, 'd', 1) - 0 ## dateAdd(d, 'd', -1).before(d) ## dateDiff(d, null, 'd')
    (function (later) { return typeof later; })(dateAdd(d, 'd', 1))
""")
FUNCTIONS = lines(r"""
    ltrim(s) + rtrim(s) + trim(s) ## upper(s) + lower(s) + initCap(s) ## trim(i) ## trim(undefined) ## trim()
    removeCRLF('a\r\nb') ## lpad(s, 'xy', 6) + rpad(i, '0', 3) ## lpad(s, '0') ## fillString('-', 3)
    fillString('ab', 1) ## substr(s, 2) ## substr(s, 1, 2.5) ## substr(s, 8, 1)
    indexOf(s, 'e') + '' + indexOf(s, 'e', 6) ## replace(s, 'n', '', '(e)', '<$1>') ## replace(s, '(', '')
    str2RegExp(s, '(\\w+) (\\w+)')[1] ## str2RegExp(s, '(.)(.*)').length ## str2RegExp(s, '(\\d+)')[0] + 1
    isRegExp(s, 'x', '\\d+') ## getOcuranceString(s, '[ne]') ## getDigitsOnly(s) + removeDigits(s)
    escapeSQL("it's") + protectXMLCDATA(s) ## isEmpty(s) ## escapeXml(s + '<&') + escapeHtml(s + '"')
    unEscapeXml('&lt;&#233;') + unEscapeHtml('&eacute;') ## isEmpty(undefined) ## isMailValid(s + '@')
    LuhnCheck(s) + '' + LuhnCheck('79927398713') ## decode(s, '010', 'ten', 'other')
    decode(s + '', '010', 'ten', '', 'none') ## abs(x) + ' ' + ceil(x) + ' ' + floor(s) ## trunc(x) ## trunc(x + 0)
    truncDate(d, i) ## row[0].substring(b ? 1 : 2) ## Math.pow(x, 2) + Math.pow(10, 3) + Math.pow(-2, -3) ## isNum(s)
    isNum(x) ## num2str(x) ## num2str(x, '000.0#') ## num2str(i, '#,##0.00', 'de') ## num2str(s, '0') ## str2num(s)
    str2num(s, '0.0', 'de') ## str2num(s, '#.#') ## getVariable('P', 'x') + getVariable('none', i)
    getEnvironmentVar('P') ## getTransformationName() ## getProcessCount('r') + ' ' + getProcessCount('w') ## Alert('x')
    getVariable('P') ## setVariable('mine', getVariable('mine', '') + i, 'r') + getVariable('mine', '')
    row[0] + row[1] + row[2] + row[3] + row[4] ## row[1] + 1 ## row[1] * 2 ## row[0].length() ## row[0] == row[0]
    row[3] == false
    getInputRowMeta().indexOfValue('X') + ' ' + rowMeta.size() + ' ' + getInputRowMeta().getFieldNames()[1]
    getInputRowMeta().getValueMeta(2).getName() + rowMeta.searchValueMeta('d').getTypeDesc()
""")
COMPATIBLE = lines(r"""
    s ## i ## x ## b ## n ## d ## s.getString() ## i.getString() ## x.getString() ## b.getString() ## n.getString()
    d.getString() ## s.getNumber() ## s.getInteger() ## x.getNumber() ## n.getNumber() ## b.getInteger()
    d.getInteger() ## i.getNumber() + 1 ## s.getBoolean() + '' + i.getBoolean() + b.getBoolean() ## d.getDate()
    s.isNull() ## s == null ## s.getStringLength() ## i * 2 ## s.getString() == 'Ann Lee' ## s.getString() === 'Ann Lee'
    s.getString() == s.getString() ## s.getString() != i.getString() ## s.getString().length()
    s.getString().length > 0 ## s.getString().charAt(0) ## s.getString().substring(1, 4) ## s.getString().substr(1, 2)
    s.getString().replace('n', '$') ## s.getString().replaceAll('[a-z]', '.') ## s.getString().trim()
    s.getString().split('[,;]').length ## s.getString().split(' ')[1] ## s.getString().equals('010')
    s.getString().indexOf('e')
    s.getString().startsWith('A') + '' + s.getString().endsWith('e') + s.getString().contains(' ')
    s.getString().toUpperCase() ## s.getString().match(/\d+/)
    s.getString().replace(/n/, '') ## s.Clone().setValue(s.getString())
    s.getString().isEmpty() ## s.getString().matches('\\d+') ## upper(s) ## year(d)
    year(d.getDate()) ## parseInt(s.getString()) ## s.Clone().trim().upper().getString() ## s.Clone().substr(1, 3)
    d.Clone().dat2str('yyyy').getString() ## s.getName() + i.isInteger()
""")

VALUE_CONVERSIONS = lines(r"""
    s.Clone().str2num().getString() ## s.Clone().str2num('#.#').getNumber() ## s.Clone().str2num('0').getTypeDesc()
    s.Clone().str2num('#,##0.0', ',', '.').getString() ## s.Clone().str2num(null, ',').getString()
    s.Clone().str2num('', '', '.').getString() ## i.Clone().str2num().getString() ## s.Clone().str2num('0.0.0')
    s.Clone().replace('-', 'E').str2num('¤0.0', '.', ',', 'E').getString() ## x.Clone().num2str().getString()
    i.Clone().num2str('#,##0.00', ',', '.').getString() ## x.Clone().num2str('¤ 0.00', ',', '.', 'EUR').getString()
    x.Clone().num2str('0.0%', '').getString() ## n.Clone().num2str('0').getString() ## s.Clone().leftstr(3).getString()
    s.Clone().leftstr(0).getString() ## s.Clone().leftstr(-1).getString() ## s.Clone().rightstr(4).getString()
    s.Clone().rightstr(40).getString() ## s.Clone().rightstr(-1).getString() ## s.Clone().str2dat('yy').getTypeDesc()
    s.Clone().str2dat('ddd').getString() ## s.Clone().str2dat('y').getDate().getTime()
    d.Clone().dat2str('yyyy-MM-dd HH:mm Z').str2dat('yyyy-MM-dd HH:mm Z').getDate().getTime()
    d.Clone().first_day().getDate().getTime() ## d.Clone().last_day().getDate().getTime() ## s.Clone().last_day()
""")
