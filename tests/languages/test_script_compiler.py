"""Compiled scripts give what QuickJS gives. The tests of the step compare both with PDI."""

import re
from decimal import Decimal
from random import Random

import pyarrow as pa
import pytest

from kettle_bridge import Transformation
from kettle_bridge.api import verification
from kettle_bridge.plan.operators import External
from kettle_bridge.runtime.engine_choice import prepare
from kettle_bridge.steps.scripting import script_value_mod
from tests.support.ktr import chain, step, with_error_hop

TEXTS = [
    "",
    " a b ",
    "Straße",
    "a,b,,c",
    "😀x😀",
    "?",
    "007",
    "-12.50",
    "2024-02-30",
    "null",
    "ΑΣ\xa0",
    "1,234.5x",
    None,
]
NUMBERS = [
    0.0,
    -0.0,
    0.5,
    -0.5,
    2.5,
    3.0,
    -7.25,
    1e21,
    1e-7,
    0.1 + 0.2,
    123456789.125,
    float("nan"),
    float("inf"),
    None,
]
COLUMNS = {
    "s": (TEXTS, pa.string()),
    "t": (TEXTS[:-1], pa.string()),
    "x": (NUMBERS, pa.float64()),
    "i": ([0, 1, 2, -3, 40, 2**53 + 1, None], pa.int64()),
    "b": ([Decimal("1.50"), Decimal("-0.25"), None], pa.decimal128(9, 2)),
    "f": ([True, False, None], pa.bool_()),
    "d": ([0, 1_711_846_800_000, 1_729_989_000_000, 1_706_659_200_000, -(10**13) - 1, None], pa.timestamp("ms", "UTC")),
}
# A capital letter stands for an expression: Text, Number, Condition or Date. The first choices have none.
GRAMMAR = {
    "T": [
        "s;t;t;t;'a';\"?\";'';' \\'b'",
        "T + T;T + N;N + T;T + C;(C ? T : T);(C ? null : T);(T || T);t.substring(N, N);t.substring(N);t.substr(N, N);"
        "t.slice(N, N);t.slice(N);(T).charAt(N);t.charAt(0) + t.charAt(1);(T).toUpperCase();t.toLowerCase();t.trim();"
        "t.replace('a', '-');t.replace(/[^a-z]+/g, '_');t.replace(/[,.]/g, '');t.replace(/\\s/g, '');t.split(',')[0];"
        "trim(T);upper(T);lower(N);lpad(T, '0', 4);rpad(N, ' ', 6);substr(T, 0, 2);replace(T, 'a', 'b', ',+', '');"
        "initCap(T);substr(T, (N) % 3);substr(t, 1, (N) % 9);"
        "String(N);num2str(i, '#,##0.00');date2str(D, 'yyyy-MM-dd HH:mm');getVariable('V', 'none')",
    ],
    "N": [
        "x;i;b;0;1;2;-1;0.5",
        "(N + N);(N - N);N * N;N / N;(N % N);(- N);(C ? N : N);(C ? N : null);t.length;(T).length;t.indexOf(T);"
        "t.lastIndexOf('a');abs(N);floor(N);Math.ceil(N);Math.round(N);Math.max(N, N);Math.min(N, N);Math.sqrt(N);"
        "indexOf(T, T);indexOf(s, ' ');"
        "parseInt(T);parseFloat(T);Number(N);year(D);month(D);quarter(D);week(D);dateDiff(D, D, 'd');"
        "dateDiff(D, D, 'm');str2num('1' + t);str2num(N + '0', '0.0')",
    ],
    "C": [
        "true;(s == null);(x != null);!s;!f",
        "(N < N);(N >= N);(N == 0);(N != 1);((T) == 'a');((T) != '?');((T) < (T));((T) >= 'a');(trim(T) === '');"
        "(C && C);(C || C);!(N);!(T);isNaN(N);(D == null);(s != null && s.length > 1);(f == true);t.equals(T)",
    ],
    "D": [
        "d",
        "dateAdd(D, 'd', (N) % 99999);dateAdd(D, 'm', 1);dateAdd(D, 'y', i % 50);dateAdd(D, 'hh', 2);"
        "dateAdd(D, 'w', 1);(C ? D : null);"
        "str2date('2024-1-' + t.length, 'yyyy-MM-dd')",
    ],
}
RESULT_TYPES = {"T": ["String"], "N": ["Number", "Integer", "String"], "C": ["Boolean", "String"], "D": ["Date"]}


def expression(random, kind, depth):
    choices = GRAMMAR[kind][bool(depth) and random.random() < 0.85].split(";")
    words = re.split(r"\b([TNCD])\b", random.choice(choices))
    return "".join(expression(random, word, depth - 1) if word in GRAMMAR else word for word in words)


def random_script(random):
    kind = random.choice("TTTNNNCD")
    first, second, condition = (expression(random, each, 2) for each in (kind, kind, "C"))
    form = random.choice(
        [
            f"var r = {first};",
            f"var r = {first}; if ({condition}) r = {second};",
            f"var r; if ({condition}) {{ r = {first}; }} else {{ var q = {second}; r = q; }}",
            f"var r = {first}; trans_Status = {condition} ? SKIP_TRANSFORMATION : CONTINUE_TRANSFORMATION;",
        ]
    )
    return form, random.choice(RESULT_TYPES[kind])


def table(random):
    return pa.table({name: pa.array(random.choices(values, k=40), kind) for name, (values, kind) in COLUMNS.items()})


def loaded(folder, source, kind, has_error_hop=False, rhino=None):
    tab = {"jsScript_type": 0, "jsScript_name": "main", "jsScript_script": source}
    fields = {"field": [{"name": "r", "type": kind}]}
    ktr = chain(step("ScriptValueMod", "JS", compatible=False, jsScripts={"jsScript": [tab]}, fields=fields))
    ktr, outputs = (with_error_hop(ktr, "JS"), ["OUTPUT", "REJECTED"]) if has_error_hop else (ktr, ["OUTPUT"])
    options = {"output_step": outputs, "timezone": "Europe/Berlin", "variables": {"V": "v"}, "engine": "arrow"}
    return Transformation.load(ktr.write(folder / "x.ktr"), rhino=rhino, **options).request


@pytest.mark.parametrize(("seed", "rhino"), list(enumerate(["1.7R3"] * 3 + ["1.7.13"] * 2)))
def test_random_scripts_give_the_rows_of_the_engine(tmp_path, monkeypatch, seed, rhino):
    random, compile_script, compiled = Random(seed), script_value_mod.compile_script, []

    def noting(*arguments):
        compiled.append(compile_script(*arguments))
        return compiled[-1]

    for _ in range(25):
        source, kind = random_script(random)
        request, rows = loaded(tmp_path, source, kind, random.random() < 0.3, rhino), {"INPUT": table(random)}
        outcomes = []
        for compiler in (noting, lambda *_: None):
            monkeypatch.setattr(script_value_mod, "compile_script", compiler)
            outcomes.append(verification.listed(verification.outcome(request, rows)))
        assert list(verification.differences(*outcomes, ("compiled", "QuickJS"))) == [], source
    assert sum(map(bool, compiled)) > 15


@pytest.mark.parametrize(
    ("source", "needs_engine"),
    [
        ("var r = trim(s) + ' ' + upper(t) + s.charAt(0) + '.' + (t == null ? '' : t < 'n' ? 'A' : 'N');", False),
        ("var r = 'small'; if (x * 2 > i) r = 'large';", False),
        ("var r = s + t;", True),  # null + null is 0
        ("var r; if (x > 1) r = 'kept for the next row';", True),
    ],
)
def test_which_scripts_need_no_engine(tmp_path, source, needs_engine):
    plan = prepare(loaded(tmp_path, source, "String"), {"INPUT": table(Random(0)).schema}).plan
    assert any(isinstance(operator, External) for operator in plan.operators) == needs_engine
