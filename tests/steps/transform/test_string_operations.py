import pyarrow as pa
import pytest
from hypothesis import given, settings

from tests.steps.row_samples import GENERATED_TEXTS, awkward, run_on_arrow, text_column, with_lines
from tests.support.samples import FAILS, assert_refused, rows_of

CHOICES = {
    "trim_type": ["left", "Right", "both"],
    "lower_upper": ["lower", "upper"],
    "init_cap": ["yes", "Y"],
    "mask_xml": ["escapexml", "cdata", "unescapexml", "escapesql", "escapehtml", "unescapehtml", "Use CDATA"],
    "digits": ["digits_only", "remove"],
    "remove_special_characters": ["cr", "lf", "crlf", "tab", "espace", "carriage return  & line feed", "unknown"],
}
EACH_CHOICE = [{tag: choice} for tag, choices in CHOICES.items() for choice in choices]


def operations(*lines, into="o"):
    return with_lines("StringOperations", *({"in_stream_name": "s", "out_stream_name": into, **line} for line in lines))


def test_each_choice(oracle):
    oracle.check(operations(*EACH_CHOICE), awkward("s"))


def test_padding(oracle):
    lines = [
        {"padding_type": side, "pad_char": filler, "pad_len": size}
        for side in ("left", "right")
        for filler, size in (("0", 5), ("ab€", 8), (None, 5), ("0", "x"), ("0", -1))
    ]
    oracle.check(operations(*lines), awkward("s"))


def test_the_order_of_operations(oracle):
    line = {tag: choices[0] for tag, choices in CHOICES.items()} | {"digits": "remove_digits"}
    oracle.check(operations(line | {"padding_type": "left", "pad_char": "x<", "pad_len": 6}), awkward("s"))


def test_lines_read_the_incoming_value(oracle):
    outcome = oracle.check(operations({"lower_upper": "upper"}, {"trim_type": "both"}, into=None), {"s": [" a "]})
    assert rows_of(outcome) == [["a"]]


def test_turkish_has_its_own_i(tmp_path):
    ktr = operations({"lower_upper": "upper"}, {"lower_upper": "lower"}, {"init_cap": "yes"})
    row = run_on_arrow(ktr, tmp_path, {"s": ["iI İı"]}, locale="tr_TR").to_pylist()[0]
    assert list(row.values())[1:] == ["İI İI", "iı iı", "İı İı"]


def test_a_field_that_is_not_text_fails(oracle):
    assert oracle.check(operations({}), {"s": [1]}) == FAILS


def test_a_translated_choice_is_refused_in_its_locale(tmp_path):
    assert_refused(
        operations({"trim_type": "beide"}), tmp_path, "translated choice", pa.table({"s": ["a"]}), locale="de_DE"
    )


@pytest.mark.pdi
@settings(max_examples=5)
@given(GENERATED_TEXTS)
def test_generated_text(oracle, texts):
    oracle.check_live(operations(*EACH_CHOICE), text_column(texts))
