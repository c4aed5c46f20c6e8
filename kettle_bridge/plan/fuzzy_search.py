"""Finds, for each text, the most similar of a list of candidates."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from kettle_bridge.jdk import strings
from kettle_bridge.plan.session import Session
from kettle_bridge.values import fuzzy_scores, phonetics
from kettle_bridge.values.types import INTEGER, NUMBER, STRING, KettleType, to_column

DISTANCES = ("levenshtein", "dameraulevenshtein", "needlemanwunsch")
SIMILARITIES = ("jaro", "jarowinkler", "pairsimilarity")
SOUNDS: dict[str, Callable[[str], str | None]] = {
    "metaphone": phonetics.metaphone,
    "doublemataphone": phonetics.double_metaphone,  # Kettle's spelling
    "soundex": phonetics.soundex,
    "refinedsoundex": phonetics.refined_soundex,
}
_BUCKETS = 64
_ROUNDING = 1e-9

# The matching text, its measure, and its number among the candidates, from 1.
Match = tuple[str | None, Any, int | None]


@dataclass(frozen=True)
class FuzzySearch:
    """The arguments are a text and whether it is a candidate. Candidates come first, and do not go on.

    Of equally good candidates Kettle takes any; this takes the first.
    """

    algorithm: str
    lowest: float
    highest: float
    ignores_case: bool
    separator: str | None  # None: only the closest; else all in range, joined by it
    language: str
    row_by_row: bool = False
    needs: tuple[str, ...] = ("rapidfuzz",)

    @property
    def measure_type(self) -> KettleType:
        return INTEGER if self.algorithm in DISTANCES else NUMBER if self.algorithm in SIMILARITIES else STRING

    def start(self, session: Session) -> "_Run":
        return _Run(self)


class _Run:
    def __init__(self, search: FuzzySearch) -> None:
        self.search = search
        self.candidates: list[str] = []
        self.match = lru_cache(maxsize=2**16)(self._match)

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[tuple[pa.Array, Sequence[pa.Array]]]:
        texts, count = arguments[0].to_pylist(), arguments[1].true_count
        self.candidates += [text or "" for text in texts[:count]]
        if count < length:
            columns = zip(*map(self.match, texts[count:]), strict=True)
            kinds = (STRING, self.search.measure_type, INTEGER)
            yield pa.array(np.arange(count, length)), [to_column(*each) for each in zip(columns, kinds, strict=True)]

    def finish(self) -> None:
        pass

    def _match(self, text: str | None) -> Match:
        search = self.search
        if text is None or not self.candidates:
            return None, None, None
        if search.algorithm in SOUNDS:
            code = SOUNDS[search.algorithm](text)
            at = self._by_sound.get(code) if code is not None else None
            return (None, None, None) if at is None else (self.candidates[at], code, at + 1)
        found = self._distances(text) if search.algorithm in DISTANCES else self._similarities(text)
        if found and search.separator is not None:
            return search.separator.join(self.candidates[at] for at in sorted(found)), None, None
        sign = 1 if search.algorithm in DISTANCES else -1
        at = min(found, key=lambda each: (sign * found[each], each), default=None)
        return (None, None, None) if at is None else (self.candidates[at], found[at], at + 1)

    def _distances(self, text: str) -> dict[int, Any]:
        from rapidfuzz.distance import OSA, Levenshtein
        from rapidfuzz.process import cdist

        search = self.search
        scorer = (OSA if search.algorithm == "dameraulevenshtein" else Levenshtein).distance
        cutoff = max(int(search.highest), 0)
        (scores,) = cdist([self._compared(text)], self._prepared, scorer=scorer, score_cutoff=cutoff, dtype=np.int64)
        inside = np.flatnonzero((search.lowest <= scores) & (scores <= search.highest))
        if search.separator is None and len(inside):
            inside = inside[[scores[inside].argmin()]]
        return dict(zip(inside.tolist(), scores[inside].tolist(), strict=True))

    def _similarities(self, text: str) -> dict[int, Any]:
        """The most promising candidates come first, so that most need not be scored."""
        search, compared, found = self.search, self._compared(text), {}
        bounds, needed = self._upper_bounds(compared), search.lowest
        pairs = fuzzy_scores.letter_pairs(compared)
        for at in np.argsort(-bounds, kind="stable").tolist():
            if bounds[at] + _ROUNDING < needed:
                break
            if search.algorithm != "pairsimilarity":
                score = fuzzy_scores.jaro(self._prepared[at], compared, search.algorithm == "jarowinkler")
            else:
                score = fuzzy_scores.pair_similarity(self._pairs[at], pairs) if text or self.candidates[at] else 1.0
            is_closest_wanted = search.separator is None
            if search.lowest <= score <= search.highest and (
                score or not is_closest_wanted or self.candidates[at] == text
            ):
                found[at] = score
                needed = max(needed, score) if is_closest_wanted else needed
        return found

    def _upper_bounds(self, compared: str) -> np.ndarray:
        """From how many letters, or pairs, two texts have in common, whatever their order."""
        counts, own = self._counts, self._count(compared)
        common, sizes = np.minimum(counts, own).sum(axis=1), counts.sum(axis=1)
        if self.search.algorithm == "pairsimilarity":
            return np.where(sizes + own.sum(), 2 * common / np.maximum(sizes + own.sum(), 1), 1.0)
        jaro = (common / np.maximum(sizes, 1) + common / max(own.sum(), 1) + 1) / 3
        if self.search.algorithm == "jarowinkler":
            jaro += np.where(self._initials == compared[:1], 0.4, 0) * (1 - jaro)
        # SecondString marks a used letter with a star, which a real star then matches again.
        return np.where(self._has_star | ("*" in compared), np.inf, jaro)

    def _count(self, text: str) -> np.ndarray:
        is_pairs = self.search.algorithm == "pairsimilarity"
        codes = [
            ord(part[0]) * 7 + ord(part[-1]) * is_pairs
            for part in (fuzzy_scores.letter_pairs(text).elements() if is_pairs else text)
        ]
        return np.bincount(np.array(codes, np.int64) % _BUCKETS, minlength=_BUCKETS).astype(np.int32)

    def _compared(self, text: str) -> str:
        search = self.search
        if search.algorithm == "pairsimilarity":
            return strings.to_units(strings.upper(text, search.language))
        if search.ignores_case or search.algorithm in SIMILARITIES:
            text = strings.lower(text, search.language)
        units = strings.to_units(text)
        return "".join(map(strings.lower_char, units)) if search.algorithm == "needlemanwunsch" else units

    @cached_property
    def _prepared(self) -> list[str]:
        return [self._compared(text) for text in self.candidates]

    @cached_property
    def _pairs(self) -> list[Any]:
        return [fuzzy_scores.letter_pairs(text) for text in self._prepared]

    @cached_property
    def _counts(self) -> np.ndarray:
        return np.array([self._count(text) for text in self._prepared])

    @cached_property
    def _initials(self) -> np.ndarray:
        return np.array([text[:1] for text in self._prepared], object)

    @cached_property
    def _has_star(self) -> np.ndarray:
        return np.array(["*" in text for text in self._prepared])

    @cached_property
    def _by_sound(self) -> dict[str | None, int]:
        sound = SOUNDS[self.search.algorithm]
        return {sound(text): at for at, text in reversed(list(enumerate(self.candidates)))}
