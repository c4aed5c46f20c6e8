"""Guesses the type of a column that nobody declared. A guess never costs a value a digit."""

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.connectors.row_files.cells import BadCell, Spelling, fits_a_double
from kettle_bridge.connectors.row_files.plain_cells import all_plain, longest, not_plain, stripped
from kettle_bridge.values.types import BIGNUMBER, DATE, INTEGER, NUMBER, STRING, TIMESTAMP, KettleType

_WIDER: dict[frozenset[KettleType | None], KettleType] = {
    frozenset((INTEGER, NUMBER)): NUMBER,
    frozenset((DATE, TIMESTAMP)): TIMESTAMP,
}
# Such as the version 1.10, which a Number would write as 1.1.
_ENDS_IN_ZERO = r"^-?[0-9]+\.[0-9]+0$"
_SURE_DIGITS = 15


@dataclass
class Guess:
    spelling: Spelling
    is_used: bool  # a step names the column, so that it does not merely pass through
    kind: KettleType | None = None
    is_plain: bool = True  # so far, Arrow's own cast reads every value
    loses_digits: bool = False
    loses_zeros: bool = False

    @property
    def result(self) -> KettleType:
        if self.kind is not NUMBER:
            return self.kind or STRING
        if not self.is_used and (self.loses_digits or self.loses_zeros):
            return STRING
        return BIGNUMBER if self.loses_digits else NUMBER

    def see(self, texts: pa.Array) -> None:
        if self.kind is None:
            self._widen(stripped(texts.drop_null()[:20]).drop_null().to_pylist())
        if self.result is STRING and self.kind:
            return
        if self.kind is None or not all_plain(texts, self.kind, self.spelling):
            texts = stripped(texts)
            self._widen(not_plain(texts, self.kind, self.spelling).unique().to_pylist())
            self.is_plain = False
        if self.kind in (INTEGER, NUMBER):
            self._note_losses(texts)

    def _widen(self, texts: list[str]) -> None:
        for text in texts:
            suggested = self.spelling.kind_of(text) or self.kind
            if self.kind in (None, suggested):
                self.kind = suggested
            else:
                self.kind = _WIDER.get(frozenset((self.kind, suggested)), STRING)
            if self.kind is STRING:
                return

    def _note_losses(self, texts: pa.Array) -> None:
        if self.kind is NUMBER and not self.is_used:
            zeros = texts.filter(pc.ends_with(texts, "0"))
            self.loses_zeros |= bool(pc.any(pc.match_substring_regex(zeros, _ENDS_IN_ZERO)).as_py())
        if not self.loses_digits and (longest(texts) > _SURE_DIGITS or not self.is_plain):
            doubtful = pc.or_(
                pc.greater(pc.binary_length(texts), _SURE_DIGITS), pc.match_substring(texts, "e", ignore_case=True)
            )
            self.loses_digits = not all(map(self._fits, texts.filter(doubtful).unique().to_pylist()))

    def _fits(self, text: str) -> bool:
        if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text):
            return fits_a_double(text)
        try:
            return fits_a_double(str(self.spelling.exact_number(text)))
        except BadCell:
            return True  # reading it names its line
