from itertools import product

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.steps.row_samples import GENERATED_TEXTS, awkward, text_column, with_lines
from tests.support.ktr import with_error_hop
from tests.support.samples import FAILS, assert_refused, rows_of

# Each is replaced by itself in brackets, which shows where it matches.
PATTERNS = r"""
[^0-9] \s+ \w+ \W \b ^. .$ (?m)^.|.$ (?s).{2} (?d).$ \R \h a* .*? (?i)É (?iu)É (?iu)[à-ý] (?U)\w+ \p{L}+ \p{Lu}
(?i)\p{Lower} \p{Alpha}+ \p{Punct} \p{IsLetter} \p{InCombiningDiacriticalMarks} \P{ASCII} [a-z&&[^b]] [^a[b]] []a]
[\w-] \Qa.\E \x41|\u00e9|\0141 (?x)a#c a++b (?>a|ab)b (?<=a|bb)b (?<!\d)[ab] (.)\1 (?i)(?<x>a)\k<x> (a|ab)+ (a*)*b
(?:\w+,)* b{1,2}? a{2}{3} a(?i)b|c \x{1F600}
""".split()
PATTERN_TEXTS = [None, "", "aabb Ab,c,", "a.b\r\n1\n", "É e\u0301_\xa0ß", "aA-]😀\u2028", "abb\t\r"]


def replacing(*lines, into="o"):
    return with_lines("ReplaceString", *({"in_stream_name": "s", "out_stream_name": into, **line} for line in lines))


def regex(pattern, replacement="<$0>"):
    return {"use_regex": "yes", "case_sensitive": "yes", "replace_string": pattern, "replace_by_string": replacement}


def test_javas_patterns(oracle):
    oracle.check(replacing(*map(regex, PATTERNS)), text_column(PATTERN_TEXTS))


def test_switches(oracle):
    tags = ("use_regex", "whole_word", "case_sensitive", "is_unicode")
    lines = [
        {"replace_string": pattern, "replace_by_string": "#", **dict(zip(tags, switches, strict=True))}
        for pattern in ("a.", "é")
        for switches in product(("yes", "no"), repeat=4)
    ]
    oracle.check(replacing(*lines), text_column([None, "A. a.b ab", "É é été", "a.x"]))


def test_replacements(oracle):
    lines = [regex("(?<first>a)(x)?", replacement) for replacement in ("$1$2", "${first}", "$12", r"\$1\\", None, "é")]
    lines += [regex("a") | {"set_empty_string": True}, regex(None, "-"), regex("[^0-9]", None)]
    oracle.check(replacing(*lines), awkward("s"))


def test_a_replacement_from_a_field(oracle):
    lines = [regex(pattern) | {"replace_field_by_string": name} for pattern in ("a", ".*") for name in ("s2", "i")]
    oracle.check(replacing(*lines), awkward("s s2 i"))


def test_lines_build_on_each_other(oracle):
    assert rows_of(oracle.check(replacing(regex("a", "b"), regex("b", "c"), into=None), {"s": ["ab"]})) == [["cc"]]


@pytest.mark.parametrize("replacement", ["$", "$2", "\\", "${none}"])
def test_a_bad_replacement_fails_only_on_a_match_and_despite_an_error_hop(oracle, replacement):
    ktr = with_error_hop(replacing(regex("(a)", replacement)), "X")
    assert rows_of(oracle.check(ktr, {"s": ["b"]})) == [["b", "b"]]
    assert oracle.check(ktr, {"s": ["a"]}) == FAILS


@pytest.mark.parametrize("pattern", ["(", "a)", "*a", "[a", "[b-a]", "{name}", "\\", r"\y", "(?P<x>a)"])
def test_a_bad_pattern_fails(oracle, pattern):
    assert oracle.check(replacing(regex(pattern)), {"s": ["a"]}) == FAILS


@pytest.mark.parametrize("pattern", [r"\X", r"\p{IsHan}", "(?<=a*)b", r"(?=(a))\1", "(" * 100 + ")" * 100])
def test_refused_patterns(tmp_path, pattern):
    assert_refused(replacing(regex(pattern)), tmp_path, "not supported", pa.table({"s": ["a"]}))


def test_nested_loops_end_as_they_do_in_java(oracle):
    lines = [regex(pattern) for pattern in ("(a+)+b", "(a|aa)+b(?=c)", r"^(\w+\s?)*$")]
    oracle.check(replacing(*lines), {"s": ["a" * 60 + "!", "é" + "a" * 60 + "!"]})


@pytest.mark.pdi
@settings(max_examples=5)
@given(
    GENERATED_TEXTS,
    st.lists(st.lists(st.sampled_from(PATTERNS[:32]), min_size=2, max_size=2), min_size=12, max_size=12),
)
def test_generated_patterns(oracle, texts, pairs):
    oracle.check_live(replacing(*(regex("(?:{})(?:{})?".format(*pair)) for pair in pairs)), text_column(texts))
