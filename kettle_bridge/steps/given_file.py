"""How a step that reads files takes one that the user gives it in place of its own."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from kettle_bridge.values.fields import RowMeta
from kettle_bridge.values.types import DATE, TIMESTAMP
from kettle_bridge.values.value_rule import ValueRule

_SAMPLE_BYTES = 2**16


@dataclass(frozen=True)
class LineLayout:
    """What the first line of one of the step's own text files is like."""

    codec: str
    header: bool
    split: Callable[[str], list[str]] | None  # None: the first line tells nothing
    by_name: bool = False  # the columns may come in any order


@dataclass(frozen=True)
class GivenFile:
    """The step reads a file of its own kind itself. Any other table is bound by name, and gets the `rules`."""

    name_tag: str
    options: Mapping[str, str] = field(default_factory=dict)  # what else to set, by path
    suffixes: tuple[str, ...] = ()
    layout: LineLayout | None = None
    rules: Mapping[str, ValueRule] = field(default_factory=dict)  # by field, in lower case

    def is_own_kind(self, path: Path, fields: RowMeta) -> bool:
        layout = self.layout
        if path.suffix.lower() in self.suffixes or layout is None:
            return path.suffix.lower() in self.suffixes
        with path.open("rb") as file:
            sample = file.read(_SAMPLE_BYTES)
        lines = [line for line in sample.decode(layout.codec, "replace").lstrip("\ufeff").splitlines() if line]
        names = [name.lower() for name in fields.names]
        values = layout.split(lines[0]) if layout.split and lines else []
        if not any(set(names) <= {part.strip(' "') for part in re.split("[,;\t|]", line.lower())} for line in lines):
            return bool(lines) and (layout.split is None or len(values) == len(names))
        # It is a table with the fields' names too, which can be read whatever its encoding and its dates' format.
        is_other_encoding = (
            layout.codec != "utf-8" and not sample.isascii() and "\ufffd" not in sample.decode(errors="replace")[:-1]
        )
        if is_other_encoding or any(each.type in (DATE, TIMESTAMP) and not each.mask for each in fields):
            return False
        headings, order = [value.strip() for value in values], sorted if layout.by_name else list
        return layout.header and (layout.split is None or order(headings) == order(fields.names))
