"""Plain JavaScript in which Rhino 1.7R3, Rhino 1.7.13 and today's standard may differ."""

from tests.steps.javascript_samples import lines

_MEMBERS = {
    "''": "startsWith endsWith includes padStart repeat trimLeft trimEnd normalize codePointAt at replaceAll matchAll",
    "[]": "find findIndex fill includes copyWithin flat at",
    "Object": "assign is values entries setPrototypeOf",
    "Number": "isInteger isNaN parseInt MAX_SAFE_INTEGER EPSILON",
    "Math": "trunc sign hypot fround imul",
    "Array": "from of",
}
_DATES = """
    2024-02-01|2024-02|2024|2024-02-30|2023-02-29|2024-13-01|2024-02-01T10|2024-02-01T10:20|2024-02-01T10:20:30|T10:20
    2024-02-01T10:20:30Z|2024-02-01T10:20:30.5Z|2024-02-01T10:20:30.123Z|2024-02-01T10:20:30.123456Z|2024-02-01Z
    2024-02-01T10:20:30+01:30|2024-02-01T10:20-0800|2024-02-01T10:20+01|2024-02-01T24:00|2024-02-01T24:01|2024T10:20
    2024-02-01 10:20:30|2024-2-1|+012024-02-01|-000001-03-01|0001-01-01|1500-03-01|2024-02-01t10:20||20240201
    2024/02/01|02/01/2024 10:20|Feb 1, 2024|1 Feb 2024 10:20 GMT+0100
"""

EXPRESSIONS = [
    *(f"typeof {owner}.{name}" for owner, names in _MEMBERS.items() for name in names.split()),
    *(f"Date.parse('{text}')" for line in _DATES.strip().splitlines() for text in line.strip().split("|")),
    *lines(r"""
    typeof Map + typeof Symbol + typeof Promise + typeof ArrayBuffer ## 'abc'.startsWith('b', 1)
    'abc'.endsWith('b', 2)
    'abc'.startsWith('') + '' + 'abc'.endsWith('c', undefined) + 'abc'.includes('', 9) ## 'abc'.includes(/b/)
    '7'.padStart(3, '0') + '7'.padEnd(4, 'ab') + '7'.padStart(2) + '7'.padEnd(3, '') ## 'ab'.repeat(2.9)
    'a'.repeat(-1)
    '\u00a0 a\ufeff'.trimLeft() + ' a\t'.trimEnd() ## escape('\u00e9'.normalize('NFD')) ## 'a'.normalize('x')
    '\ud83d\ude00'.codePointAt(0) ## String.fromCodePoint(128512).length ## Array.from('a\ud83d\ude00').length
    Array.from({length: 2, 0: 'a'}) ## Array.from([1, 2], function (v, at) { return v + at; }) ## Array.of(3)
    [1, 2, 3].find(function (v) { return v > 1; }) ## [1].findIndex(function (v) { return v > 1; })
    [NaN].includes(NaN) ## Array(3).fill(0, 1) ## [1, 2, 3].copyWithin(0, 1) ## Object.is(0, -0)
    JSON.stringify(Object.assign({a: 1}, null, {b: 2}, [5].length)) ## Number.isInteger(2) + '' + Number.isInteger('2')
    Number.isNaN('x') ## Number.parseInt('010') ## Number.parseFloat('1.5x') ## Math.trunc(-1.5) + Math.sign(-3)
    Math.hypot(3, 4.1) ## Math.fround(0.1) ## Math.imul(65536, 65537) ## parseInt('010') + ' ' + parseInt('0x1f')
    Number('0b1') + ' ' + Number('-0x1') + ' ' + Number(' 1e3 ') ## 010 + 08 ## (1.005).toFixed(2) + (1e21).toFixed(1)
    (0.000001234).toPrecision(2) + (123456).toExponential() ## 1 / 3 + ' ' + 1e21 + ' ' + 123456789012345680000
    'abcd'.slice(1, undefined) + '|' + 'abcd'.substr(1, undefined) + '|' + 'abcd'.substring(1, undefined)
    'a,b'.split(',', 0).length ## 'a,b,'.split(',').length ## 'a1b'.split(/(\d)/) ## 'ab'.split('')
    ''.split(',').length
    'i\u00dfI'.toLocaleUpperCase() + 'I'.toLocaleLowerCase() + 'i'.toUpperCase() ## 'aXa'.replace('a', '$&$&', 'g')
    ['ca', 'ch', 'cz', 'll', 'lz', 'a1', 'aa', 'z', 'ij', 'iz'].sort(function (p, q) { return p.localeCompare(q); })
    /^\w+$/.test('stra\u00dfe') ## '\u00e9t\u00e9 a'.replace(/\b/g, '|') ## '\u00e9-'.replace(/[\W]/g, '.')
    'a-b'.replace(/[\w-.]/g, 'x') ## 'aZ'.replace(/[a-z]/gi, 'x') ## 'ab'.match(/(x)?b/).length
    'ab'.replace(/(x)?b/, '[$1]')
    new RegExp('a/b').source + new RegExp('a/b') + /a\/b/.source ## 'aaa'.replace(/a*?/g, '-')
    /(\d)/.test('a1') && RegExp.$1
    (function () { function f() { return /a/g.test('a'); } return [f(), f(), f()]; })()
    (function () { var r = /a/g, n = 0; while (r.exec('aaa')) n++; return n; })()
    [3, 10, 2].sort() ## [[1, 'a'], [0, 'b'], [1, 'c']].sort(function (p, q) { return p[0] - q[0]; }).join(' ')
    '98765432109876543210'.split('').sort().join('') ## [1, undefined, 0].sort() ## [1, 2, 3].splice(1)
    JSON.stringify({d: new Date(0), n: NaN, s: 'a' + 1}) ## JSON.parse('{"a": [1.50]}').a ## Object.keys({q: 1, p: 2})
    new Error('x') + '|' + new Error() + '|' + new TypeError('y').name ## decodeURIComponent('%C3%A9') ## decodeURI('%')
    (function () { if (false) { function g() {} } return typeof g; })()
    new Date('2024-02-01').getDate() ## new Date(new Date(1234567)).getTime() ## new Date(NaN).setFullYear(2001)
    new Date(NaN).setFullYear(2001, 1, 1) ## new Date(NaN).setMonth(1) ## new Date(0).setHours() ## Date.UTC(2020, 1)
    new Date(1e12) ## new Date(-1e12) ## new Date(-9e11) ## new Date(2.2e12) ## new Date(-2e13).toISOString()
    new Date(3e14).toISOString() ## new Date(1e12).toJSON() ## new Date(1e12).toUTCString()
    [1930, 1935, 1957, 1958, 1963, 1969, 2040, 2041, 2042, 2100].map(function (year) { \
        return [1, 2, 3, 9].map(function (month) { return new Date(year, month, 29, 12).getTimezoneOffset(); }); })
    new Date(1e12).toLocaleDateString() ## new Date(1e12).toLocaleTimeString() ## new Date(1e12).toLocaleString()
    """),
]
