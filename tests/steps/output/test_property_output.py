import re

from tests.support.ktr import Ktr
from tests.support.sinks import check_written, grid, sink, text_file
from tests.support.whole import files_in


def without_dates(folder):
    return {
        name: text and re.sub(r"#\w{3} \w{3} \d\d [\d:]{8} \w+ \d{4}\n", "#\n", text)
        for name, text in files_in(folder).items()
    }


def test_properties(oracle):
    rows = [[f"key {at % 70}", f" é€😀={at}:#!\\u00e9\t x", f"${{DIR}}/{at // 50}"] for at in range(80)]
    fields = {"keyfield": "k", "valuefield": "v"}
    steps = [
        grid(rows, k="String", v="String", f="String"),
        sink("PropertyOutput", "a/new", comment="é€\nmore", file={"create_parent_folder": True}, **fields),
        sink("PropertyOutput", "old", file={"append": True, "extention": "properties"}, **fields),
        text_file("after", fields=[{"name": "k"}]),
    ]
    ktr = Ktr(steps, [("Grid", "a/new"), ("Grid", "old"), ("old", "after")])
    check_written(oracle, ktr, {"old.properties": "# gone\nkept : 1\nkey\\ 1=old\n"}, observe=without_dates)
