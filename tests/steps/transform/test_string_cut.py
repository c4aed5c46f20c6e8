from itertools import product

from tests.steps.row_samples import text_column, with_lines
from tests.support.samples import rows_of


def test_every_mix_of_positions(oracle):
    lines = [
        {"in_stream_name": "s", "out_stream_name": "o", "cut_from": start, "cut_to": end}
        for start, end in product([-4, -2, -1, 0, 1, 2, 4, None], [-5, -2, -1, 0, 1, 2, 5, "x"])
    ]
    oracle.check(with_lines("StringCut", *lines), text_column([None, "", "a", "ab", "abcd", "Straße", "x😀y"]))


def test_cutting_in_place_reads_the_incoming_value(oracle):
    lines = [{"in_stream_name": "S", "cut_from": start, "cut_to": start + 2} for start in (0, 2)]
    assert rows_of(oracle.check(with_lines("StringCut", *lines), {"s": ["abcdef"]})) == [["cd"]]
