"""The scores of Fuzzy Match that no Python library gives to the last digit. Texts are in UTF-16 units."""

import math
import re
from collections import Counter


def jaro(left: str, right: str, winkler: bool) -> float:
    """As the SecondString library has it, which differs from the textbook's in its window."""
    reach = min(len(left), len(right)) // 2 + 1
    one, other = _common(left, right, reach), _common(right, left, reach)
    score = 0.0
    if one and len(one) == len(other):
        swaps = sum(a != b for a, b in zip(one, other, strict=True)) // 2
        score = (len(one) / len(left) + len(one) / len(right) + (len(one) - swaps) / len(one)) / 3
    if not winkler:
        return score
    pairs = list(zip(left[:4], right[:4], strict=False))
    prefix = next((at for at, (a, b) in enumerate(pairs) if a != b), len(pairs))
    return score + prefix * 0.1 * (1 - score)


def _common(text: str, other: str, reach: int) -> list[str]:
    common = []
    for at, unit in enumerate(text):
        found = other.find(unit, max(at - reach, 0), at + reach + 1)
        if found >= 0:
            common.append(unit)
            other = f"{other[:found]}*{other[found + 1 :]}"
    return common


def letter_pairs(text: str) -> Counter[str]:
    return Counter(word[at : at + 2] for word in re.split(r"[ \t\n\x0b\f\r]", text) for at in range(len(word) - 1))


def pair_similarity(left: Counter[str], right: Counter[str]) -> float:
    size = left.total() + right.total()
    return 2.0 * (left & right).total() / size if size else math.nan
