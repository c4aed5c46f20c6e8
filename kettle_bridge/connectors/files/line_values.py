"""Cuts a line into values as Text File Input does. CSV File Input reads its header this way too."""

import re
from dataclasses import dataclass

from kettle_bridge.connectors.files.text import decoded
from kettle_bridge.errors import RowError
from kettle_bridge.jdk.strings import from_units, to_units


@dataclass(frozen=True)
class Delimited:
    """Only a separator or enclosure in letters is matched more strictly here than by Kettle."""

    separator: str
    enclosure: str = ""
    escape: str = ""
    old: bool = False  # the step's first generation, for which an escape does not escape itself

    def values(self, line: str) -> list[str]:
        separator, mark, escape = self.separator, self.enclosure, self.escape
        if len(mark) < 2 and not (mark and mark in line) and not (escape and escape in line):
            return line.split(separator)
        values, start, doubled = [], 0, False
        while start < len(line):
            if start + len(mark) > len(line):
                raise RowError("its last value is shorter than the enclosure, on which Kettle fails")
            escaped_mark = escaped_escape = escaped_separator = False
            if mark and line.startswith(mark, start):
                end, has_pair, escaped_mark, escaped_escape = self._enclosed_end(line, start + len(mark))
                doubled |= has_pair
                value = line[start + len(mark) : end - len(mark)] if end - start >= 2 * len(mark) else line[start:end]
            else:
                end, escaped_separator = self._plain_end(line, start)
                value = line[start:end]
            # Kettle goes on undoubling for the rest of the line, and until no pair is left.
            if doubled and not escape and mark * 2 in value:
                value = re.sub(f"(?:{re.escape(mark)})+", lambda _: mark, value)
            if escape == mark and (escaped_escape or escaped_mark):
                value = value.replace(escape + mark, mark)
            elif escape:
                value = value.replace(escape + mark, mark) if escaped_mark else value
                value = value if self.old else value.replace(escape * 2, escape)
            values.append(value.replace(escape + separator, separator) if escaped_separator else value)
            start = end + len(separator)
        return [*values, ""] if start == len(line) else values

    def _enclosed_end(self, line: str, at: int) -> tuple[int, bool, bool, bool]:
        """Also whether it met a pair of marks, an escaped enclosure and an escaped escape."""
        mark, escape, size = self.enclosure, self.escape, len(line)
        has_pair = escaped_mark = escaped_escape = False
        while True:
            if not escape:
                at = found if (found := line.find(mark, at)) >= 0 else max(at, size)
            is_mark = at + len(mark) < size and line.startswith(mark, at)
            is_escape = bool(escape) and at + len(escape) < size and line.startswith(escape, at)
            is_pair = False
            if is_mark or is_escape:
                if at + 2 * len(mark) > size:
                    raise RowError("it ends within an enclosure, on which Kettle fails")
                following = line[at + len(mark) : at + 2 * len(mark)]
                if following == mark:
                    at, is_pair, has_pair = at + 1, True, True
                    escaped_mark |= is_escape
                elif following == escape and not self.old:
                    at += 1
                    escaped_escape |= is_escape
            if (is_mark and not is_pair) or at >= size:
                return (at if at >= size else at + len(mark)), has_pair, escaped_mark, escaped_escape
            at += 1

    def _plain_end(self, line: str, start: int) -> tuple[int, bool]:
        """Also whether it passed an escaped separator."""
        escape, escaped = self.escape, False
        while (end := line.find(self.separator, start)) >= 0:
            if not escape or end < len(escape) + self.old or not line.endswith(escape, 0, end):
                return end, escaped
            count = 1
            while not self.old and line.endswith(escape, 0, end - count):
                count += 1
            if count % 2 == 0:
                return end, escaped
            start, escaped = end + 1, True
        return len(line), escaped


@dataclass(frozen=True)
class FixedWidths:
    spans: tuple[tuple[int, int], ...]  # the position and length of each field
    codec: str | None = None  # given where they count bytes

    def values(self, line: str) -> list[str]:
        if any(start < 0 or size < 0 for start, size in self.spans):
            raise RowError("a field has no position or no length. Give it both")
        if self.codec:
            # Kettle drops the last byte of a line that ends within a field.
            data = line.encode(self.codec, "replace")
            pieces = (data[at : at + size if at + size <= len(data) else -1] for at, size in self.spans)
            return [decoded(piece, self.codec) for piece in pieces]
        if line.isascii():
            return [line[start : start + size] for start, size in self.spans]
        units = to_units(line)
        return [from_units(units[start : start + size]) for start, size in self.spans]
