"""Rows, Java expressions and formulas on which the engines must agree."""

from decimal import Decimal

import pyarrow as pa

from tests.steps.javascript_samples import DAY, lines
from tests.support.ktr import chain, step

INSTANTS = [1583650800123, None, 0, -5000 * DAY + 7 * 3_600_000, 1604212200000, 26000 * DAY + 5, 1709207999999]
ROWS = pa.table(
    {
        "s": ["Ann Lee", None, "", " straße  é\t", "010", "a,b;;c", "-12.5"],
        "t": ["n", "true", None, "é", "10", "2020-02-29", "1,234.5"],
        "i": [7, None, 0, -3, 2**53 + 1, 2, 10],
        "j": [2, 5, None, 7, -1, 2, 3],
        "x": [2.5, None, -0.0, 1e10, 1e-7, -1234.565, 0.1],
        "b": [True, None, False, True, False, True, False],
        "n": [text and Decimal(text) for text in ("1.50", None, "0.00", "-7.25", "12345678901234567.89", "3", "1")],
        "d": pa.array(INSTANTS, pa.timestamp("ms", "UTC")),
        "e": pa.array([*INSTANTS[3:], 951782400000, 1580428800000, 1709207999999], pa.timestamp("ms", "UTC")),
    }
)


def computing(kind, expressions, **options):
    """A step of that type with a field for each (expression, type), or (expression, type, field to replace)."""
    tags = ("formula_string", "value_type", "replace_field")
    fields = [{"field_name": f"r{at}", **dict(zip(tags, each, strict=False))} for at, each in enumerate(expressions)]
    return chain(step(kind, "STEP", formula=fields), **options)


def typed(**texts):
    return [(expression, kind) for kind, text in texts.items() for expression in lines(text)]


JAVA = typed(
    String=r"""
        s + i + x + b + n + d ## 1 + 2 + s + 1 + 2 ## "\t\u00e9\101\"" + 'c' + 1.0 + 1e10 + true ## s + null
        s.trim() + "|" ## s.toUpperCase() + s.toLowerCase() ## s.substring(1) ## s.substring(1, j.intValue())
        s.concat(t) ## s.charAt(1) + "" ## s.replace("n", "$") ## s.replace('n', 'm') ## s.replace(t, "")
        s.replace("", "-") ## s.replaceAll("(\\w)n", "<$1>") ## s.replaceAll(t, "$1") ## s.replaceFirst("[a-z]", "")
        s.split("[,; ]")[1] ## String.valueOf(i) + String.valueOf(s) ## i.toString() + x.toString() + n.toString()
        Long.toString(i) ## s == null ? "none" : s ## b ? null : t ## (String) s
        i > 5 ? "big" : i < 0 ? "negative" : "small" ## "" + (b ? i : x) ## "" + (b ? 1 : 2L)
        "" + (i == null ? 0 : i) ## "" + (char) ('a' + 1) ## new java.text.SimpleDateFormat("yyyy-MM-dd HH").format(d)
        new String(s) ## "" + n.setScale(1, java.math.RoundingMode.HALF_UP)
        "" + n.divide(new java.math.BigDecimal("3"), 4, 6) ## i
        String.format("%s: %05d%% of %d, %s", s, i, 3, x)
    """,
    Integer=r"""
        i + j * 2 - 1 ## i / j ## i % j ## j / i ## -i ## i * i ## 2147483647 + j.intValue() ## i.intValue()
        (int) x.doubleValue() ## (long) (x * 1e10) ## 0x10 + 010 + 1L ## i.longValue() & 6 | 1 ^ 8 ## i << j
        i.intValue() >>> 1 ## ~j >> 1 ## 'a' + 1 ## 7 / 2 * -2 ## s.length() ## s.indexOf("e") + s.lastIndexOf('e')
        s.indexOf(t, 2) ## s.compareTo(t) ## s.hashCode() ## s.split(";").length ## Long.parseLong(s)
        Integer.parseInt(t) ## Long.valueOf(s) ## new Long(j) ## Integer.valueOf(t) + 1 ## x.longValue() ## Math.abs(i)
        Math.max(i, j) ## Math.min(i, 3) ## Math.round(x) ## Math.round(j / 2) ## i.compareTo(j) ## n.intValue()
        n.signum() + n.compareTo(java.math.BigDecimal.ONE) ## d.getTime() ## d.getYear() + 1900
        d.getMonth() * 100 + d.getDate() ## d.getDay() + d.getHours() + d.getMinutes() + d.getSeconds()
        (e.getTime() - d.getTime()) / 86400000 ## x ## null ## s.charAt(0)
    """,
    Number=r"""
        x + i ## x / j ## j / x ## x % 2 ## -x ## i * 1.0 ## (double) i / 3 ## Math.floor(x) + Math.ceil(x)
        Math.rint(x) ## i ## Math.sqrt(x) ## Math.pow(x, 2) ## Math.pow(10, j < 0 ? 1 : j) ## Math.abs(x)
        Math.max(x, 0) ## Math.min(x, 0.0) ## Math.PI ## Math.round(x * 100) / 100.0 ## Double.parseDouble(s)
        Double.valueOf(t) ## i.doubleValue() ## n.doubleValue() ## new Double(j)
    """,
    Boolean=r"""
        i > j ## i <= x ## x == 0 ## x != 0.1 ## i == 7 ## i != null && i > 0 ## i == null || j >= i
        i == null | i > 0 ## !b ## b ^ true ## b == true ## i > 0 ? b : false ## s == null ## null != d
        s == "Ann Lee" ## s.equals(t) ## "010".equals(s) ## s.equalsIgnoreCase("ANN LEE") ## "x".equalsIgnoreCase(t)
        i.equals(7) ## i.equals(7L) ## i.equals(j) ## x.equals(0.0) ## n.equals(n) ## d.equals(e) ## s.isEmpty()
        s.contains(t) ## s.startsWith("A") || s.endsWith("c") ## s.matches("\\d+") ## s.matches(t) ## s.matches("(")
        d.before(e) ## d.after(e) ## x.isNaN() ## s.charAt(0) == 'A' ## b.booleanValue()
        Boolean.TRUE.equals(b) /* none */ ## (i) < (j)
    """,
    BigNumber="""
        n.add(n).multiply(n).subtract(java.math.BigDecimal.TEN) ## n.negate().abs() ## new java.math.BigDecimal(s)
        new java.math.BigDecimal(x) ## java.math.BigDecimal.valueOf(x) ## java.math.BigDecimal.valueOf(i)
    """,
    Date="""
        new java.util.Date(d.getTime() + 1000L * j) ## b ? d : e ## new java.text.SimpleDateFormat("yyyy").parse(t)
    """,
)
# Each is made text, so that it shows its digits, and none of them fails.
FORMULAS = lines(r"""
    [i] + [j] * 2 - 1 ## [i] / [j] ## 1 / 3 * 3 ## [x] * [n] ## 0 - [x] ## -2 ^ 2 ## 2 ^ 3 ^ 2 ## [x] ^ 2 ## 5%
    [s] + 1 ## [t] * 2 ## [b] + 1 ## [x] ## [n] ## [b] ## [d] ## [d] + 1 ## [e] - [d] ## 1.50 + .5e1
    "say ""hi"" " & [S] & ["t"] ## TRUE() & 1 + 2 ## 100 / 10 ## [s] = "Ann Lee" ## [s] <> [t] ## [s] < [t]
    [i] >= [x] ## [x] = 0 ## [x] < [x] * 2 ## [s] = 10 ## [t] > 9 ## [n] = 1.5 ## [i] <= [j] ## [b] = TRUE()
    [b] = "true" ## [b] > 0 ## [b] = [b] ## [d] < [e] ## [d] = [e] ## [d] > DATE(2020;3;8) ## [d] > "2020" ## [d] = [b]
    IF([b]; [i]; [x]) ## IF([i] > 5; "big") ## IF([j] > 2; [s]; 0) ## IF([x]; 1; NA()) ## IF([i] > 0; [j]; "x") = 2
    IF([d]; 1; 2) ## AND([b]; [i] > 0) ## OR([b]; [t] = "n") ## NOT([i]) ## XOR([b]; [j] > 2; TRUE()) ## IFNA([s]; [j])
    IN([j]; 2; "3"; [i]) ## ISBLANK([s]) ## ISNA([i] / [j]) ## ISERR([j] / [i]) ## ISERROR(FIND("e"; [s]))
    ISNUMBER([x]) ## ISTEXT([s]) ## ISNONTEXT([i]) ## ISLOGICAL([b]) ## ISEVEN([j]) ## ISODD([x]) ## ISNA([s] & 1 / 0)
    ISERR(ROUND([x])) ## IF([j] > 99; [unknown]; 1) ## EQUALS([i]; [j]) ## ABS([x]) ## INT([x]) ## INT(1 / 3 * 3)
    MOD([i]; [j]) ## MOD([x]; -2) ## MAX([i]; [x]; 3) ## MIN([n]; 1.5) ## SUM([i]; [x]; [b]) ## AVERAGE([j]; [n])
    EVEN([j]) ## ODD([n] / 1e10) ## N([s]) ## PI() ## SQRT(ABS([x])) ## POWER([j]; 3) ## POWER(2; [j]) ## LEN([s])
    LEN([x]) ## UPPER([s]) & lower([s]) ## TRIM([s]) ## PROPER([s]) ## LEFT([s]) ## LEFT([s]; 2.9) ## RIGHT([s]; 4)
    T([i]) ## MID([s]; 2; 3) ## REPLACE([s]; 2; 1; [t]) ## REPT([t]; 2) ## SUBSTITUTE([s]; "n"; "")
    SUBSTITUTE([s]; [t]; [i]; 2) ## CHAR(65) ## STRINGCOUNT([s]; "n") ## CONTAINS([s]; [t]) ## BEGINSWITH([s]; "A")
    ENDSWITH([s]; 0) ## CONCATENATE([s]; [i]; [b]; 1 = 1) ## TEXT([x]) ## TEXT([x]; "#,##0.00") ## TEXT([n]; "0")
    TEXT([d]; "yyyy-MM-dd HH") ## FIXED([x]) ## FIXED([n]; 1; TRUE()) ## YEAR([d]) * 10000 + MONTH([d]) * 100 + DAY([d])
    HOUR([d]) & ":" & MINUTE([d]) & ":" & SECOND([d]) ## WEEKDAY([d]) ## YEAR(44000)
    WEEKDAY([d]; 2) & WEEKDAY([d]; 3) ## DATE(2020; [j] * 4; 31) ## DATE(2020; 1; 1) + [j] ## MONTHEND([d])
    DAYS([d]; [e]) ## HOUR(1.75) ## DATEDIF([d]; [e]; "d") ## DATEDIF([d]; [e]; "m") ## DATEDIF([d]; [e]; "y")
    DATEDIF([d]; [e]; "md") & DATEDIF([d]; [e]; "ym") ## DATEDIF([d]; [e]; "yd") ## DATEVALUE("2020-02-29")
    DAY("3/4/21") ## VALUE("12%") + VALUE("$1,000.50")
    EXACT([s]; [t]) ## EXACT([x]; "-2.50001") ## NOW() > DATE(2020; 1; 1) ## NOW() - TODAY() < 2
""")
# These fail on some rows.
FRAGILE_FORMULAS = lines("""
    [j] / [i] ## LEFT([s]; [j]) ## MID([s]; [j]; 1) ## FIND([t]; [s]) ## FIND("e"; [s]; 7) ## SEARCH("L?e"; [s])
    SEARCH("E*"; [s]; 2) ## VALUE([t]) ## ABS([s]) ## 0 + [j] ^ 2 / [x] ## IF([t]; 1; 2) ## CHOOSE([j]; "a"; 2; [s])
    SQRT([x]) ## MOD([j]; [i]) ## REPT("ab"; [j]) ## YEAR([t]) ## DATEDIF([d]; [e]; "x") ## WEEKDAY([d]; [j])
    MAX([t]; 1) ## CHAR([j] * 50 + 100)
""")
