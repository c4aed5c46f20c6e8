import json

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kettle_bridge import UnsupportedError
from tests.steps.row_samples import is_one_to_one_by_row, run_on_arrow, with_lines
from tests.support.ktr import Ktr, step, with_error_hop
from tests.support.samples import BOTH_OUTPUTS, FAILS, assert_refused, rows_of

PATHS = [
    *("$", "a", "$.a.b", "$.['a'][*].b", "$.*", "$..b", "$..a[1:]", "$.a[-1,0]", "$.a[:-1]", "$..[0].b", "$..*"),
    *("$.a[?(@.b)]", "$.a[?(@.b == 1)].c", "$..[?(@.b != 'x' && @.c >= 2 || @.c == true)]"),
]
DOCUMENTS = ['{"a":[{"b":1,"c":2},{"b":"1","c":true},{"c":3},{"b":null}],"b":"x"}', '{"a":{"b":[1]}}', "[]", "7", None]
SLOPPY = [
    *(
        "{a:b c,'b':'it\\'s',}",
        "[1,,2] and more",
        "plain",
        "",
        "null",
        "{",
        '{"a" 1}',
        '["\\x41\\q\t\\u00e9"]',
        '["\\u12"]',
    ),
    *(
        "[01,-,1.,1e,1e2,2x,NaN,nul]",
        "[12.50,0.1234567890123456789,1e999,123456789012345678901]",
        '{"a":"/\\u2028\x7f"}',
    ),
]
VALUES = st.recursive(
    st.sampled_from([1, 2, "1", "x", "é/", None, True, 1.5, 2**40]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)


def json_input(*lines, **options):
    named = [
        {"name": f"f{at}", "repeat": False, **({"path": line} if isinstance(line, str) else line)}
        for at, line in enumerate(lines)
    ]
    defaults = {"IsInFields": True, "valueField": "j", "ignoreMissingPath": True, "removeSourceField": True}
    return with_lines("JsonInput", *named, **defaults | options)


def numbered(documents):
    return {"id": range(len(documents)), "j": documents}


@pytest.mark.parametrize("path", PATHS)
def test_paths(oracle, path):
    oracle.check(json_input(path), numbered(DOCUMENTS))


@pytest.mark.parametrize(
    "options",
    [
        {"defaultPathLeafToNull": False},
        {"includeNulls": True, "rownum": True, "rownum_field": "nr"},
        {"ignoreMissingPath": False, "removeSourceField": False},
        {"include": True, "include_field": "j", "pathFieldName": "folder"},
    ],
)
def test_options(oracle, options):
    ktr = with_error_hop(json_input("$.a[*].b", "$.a[*].c", **options), "X")
    oracle.check(ktr, numbered(DOCUMENTS), **BOTH_OUTPUTS)


def test_sloppy_json(oracle):
    oracle.check(with_error_hop(json_input("$"), "X"), numbered(SLOPPY), **BOTH_OUTPUTS)


@pytest.mark.parametrize("kind", ["Integer", "Number", "BigNumber", "Boolean"])
def test_a_number_of_the_fields_own_type_ignores_its_mask(oracle, kind):
    line = {"path": "$[*]", "type": kind, "format": "#,##0.#", "decimal": ",", "group": "."}
    document = '[1,5000000000,1.5,1e21,1.500000000000000000001,"2,5"," ",true]'
    oracle.check(with_error_hop(json_input(line), "X"), numbered([document]), **BOTH_OUTPUTS)


def test_paths_to_single_values_give_one_row_for_each(tmp_path):
    assert is_one_to_one_by_row(json_input("$.a[0].b", "c"), tmp_path, numbered(["{}"]))
    assert not is_one_to_one_by_row(json_input("$.a[*].b"), tmp_path, numbered(["{}"]))


def test_repeating(oracle):
    outcome = oracle.check(json_input({"path": "a", "repeat": None}), numbered(["{}", "{a:1}", "{}", "{a:2}", "{}"]))
    assert [value for _, value in rows_of(outcome)] == [None, "1", "1", "2", "2"]


def test_nothing_is_read_past_the_limit(oracle):
    assert len(rows_of(oracle.check(json_input("$[*]", limit=3), numbered(["[1,2]", "[3,4]", "{"])))) == 3
    assert oracle.check(json_input("$[*]", limit=3), numbered(["[1,2]", "{"])) == FAILS


def test_paths_of_different_sizes_fail(oracle):
    assert oracle.check(json_input("$[*]", "$[0]"), numbered(["[1,2]"])) == FAILS


def test_as_the_input_step_it_declares_its_fields(tmp_path):
    source = step(
        "JsonInput", "INPUT", fields={"field": [{"name": "n", "type": "Number", "decimal": ",", "group": "."}]}
    )
    ktr = Ktr([source, step("Dummy", "OUTPUT")], [("INPUT", "OUTPUT")])
    assert run_on_arrow(ktr, tmp_path, {"N": ["1,5"]}).to_pydict() == {"n": [1.5]}


@pytest.mark.parametrize("ktr", [json_input("$.a.length()"), json_input("$['a','b']")])
def test_refusals(tmp_path, ktr):
    assert_refused(ktr, tmp_path, "JSON", pa.table(numbered(["{}"])))


def test_very_deep_json_is_refused(tmp_path):
    with pytest.raises(UnsupportedError, match="deep"):
        run_on_arrow(json_input("$"), tmp_path, numbered(["[" * 100_000]))


@pytest.mark.pdi
@settings(max_examples=5)
@given(st.sampled_from(PATHS), st.lists(st.dictionaries(st.sampled_from("ab"), VALUES), min_size=15, max_size=15))
def test_generated_documents(oracle, path, documents):
    oracle.check_live(json_input(path), numbered(list(map(json.dumps, documents))))
