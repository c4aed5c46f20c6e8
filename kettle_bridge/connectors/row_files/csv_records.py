"""Cuts CSV into records. Python's own parser is not used, since its limit on a value's length is process-wide."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from kettle_bridge.errors import KettleBridgeError

MAX_CELL_LENGTH = 64 * 2**20
_UP_TO_A_SINGLE_QUOTE = re.compile(r'[^"]*(?:""[^"]*)*')

# The line on which a row starts, and its values.
Record = tuple[int, list[str]]


@dataclass(frozen=True)
class CsvText:
    path: Path
    file: str
    encoding: str
    separator: str
    strict: bool = False  # about what follows a closing quote, and about one that is missing
    spaced: bool = False  # spaces after a separator are no part of the value

    def records(self, start: int = 0, line: int = 1, blank_lines: list[int] | None = None) -> Iterator[Record]:
        """The rows from byte `start` on. Those of nothing but separators go to `blank_lines`, unless one has quotes."""
        try:
            with self.path.open("rb") as raw:
                raw.seek(start)
                lines = enumerate(io.TextIOWrapper(raw, self.encoding, newline=""), line)
                for number, text in lines:
                    if '"' in text:
                        yield number, self._quoted(number, text, lines)
                        continue
                    cells = text.rstrip("\r\n").split(self.separator)
                    if "".join(cells).strip():
                        yield number, [cell.lstrip(" ") for cell in cells] if self.spaced else cells
                    elif len(cells) > 1 and blank_lines is not None:
                        blank_lines.append(number)
        except UnicodeError:
            raise KettleBridgeError(
                f"{self.file}: is not {self.encoding.removesuffix('-sig')} text. Name its encoding, as in "
                "--encoding cp1252 or --encoding utf-16, or save it as UTF-8."
            ) from None

    def _quoted(self, number: int, text: str, lines: Iterator[tuple[int, str]]) -> list[str]:
        cells, at = [], 0
        while True:
            while self.spaced and text.startswith(" ", at):
                at += 1
            pieces, size, is_quoted = [], 0, text.startswith('"', at)
            at += is_quoted
            while is_quoted:
                piece = _UP_TO_A_SINGLE_QUOTE.match(text, at)[0]  # type: ignore[index]
                pieces.append(piece.replace('""', '"'))
                at, size = at + len(piece) + 1, size + len(piece)
                if at <= len(text):
                    break
                at, text = 0, next(lines, (0, ""))[1]
                if size > MAX_CELL_LENGTH or (self.strict and not text):
                    raise self._unreadable(number, "a quote is never closed, or a value is too long")
                is_quoted = bool(text)
            end = text.find(self.separator, at)
            rest = text[at:end] if end >= 0 else text[at:].rstrip("\r\n")
            if rest and pieces and self.strict:
                raise self._unreadable(number, "more text follows a closing quote")
            cells.append("".join(pieces) + rest)
            if end < 0:
                return cells
            at = end + 1

    def _unreadable(self, line: int, cause: str) -> KettleBridgeError:
        return KettleBridgeError(
            f"{self.file}: the row that starts on line {line} cannot be read: {cause}. Check its quotes."
        )
