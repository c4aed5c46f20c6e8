"""How alike two texts are, unit by unit, and how they sound."""

from kettle_bridge.errors import UnsupportedError
from kettle_bridge.jdk.strings import lower_char, to_units
from kettle_bridge.plan.expressions import function
from kettle_bridge.values import phonetics
from kettle_bridge.values.types import INTEGER, NUMBER, STRING

_MOST_COMPARISONS = 100_000_000


@function(INTEGER, can_fail=False, needs=("rapidfuzz",))
def edit_distance(left: str, right: str, *, swaps: bool = False, ignore_case: bool = False) -> int:
    """Levenshtein's. With `swaps`, exchanging two neighbours is one edit."""
    from rapidfuzz.distance import OSA, Levenshtein

    left, right = _units(left, right)
    if ignore_case:
        left, right = (units.lower() if units.isascii() else "".join(map(lower_char, units)) for units in (left, right))
    return (OSA if swaps else Levenshtein).distance(left, right)


@function(NUMBER, can_fail=False)
def jaro(left: str, right: str, *, winkler: bool = False) -> float:
    """Winkler's bonus counts the whole common prefix, not just four characters."""
    left, right = _units(left, right)
    short, long = (right, left) if len(left) > len(right) else (left, right)
    reach = max(len(long) // 2 - 1, 0)
    partners: dict[int, str] = {}
    for at, unit in enumerate(short):
        window = range(max(at - reach, 0), min(at + reach + 1, len(long)))
        partner = next((other for other in window if long[other] == unit and other not in partners), None)
        if partner is not None:
            partners[partner] = unit
    if not (common := len(partners)):
        return 0.0
    swapped = sum(long[at] != unit for at, unit in zip(sorted(partners), partners.values(), strict=True)) // 2
    score = (common / len(left) + common / len(right) + (common - swapped) / common) / 3
    if not winkler or score < 0.7:
        return score
    prefix = next((at for at, unit in enumerate(short) if unit != long[at]), len(short))
    return score + min(0.1, 1 / len(long)) * prefix * (1 - score)


@function(STRING)
def soundex(text: str, *, refined: bool = False) -> str:
    return phonetics.refined_soundex(text) if refined else phonetics.soundex(text)


@function(STRING, can_fail=False)
def metaphone(text: str, *, double: bool = False) -> str | None:
    return phonetics.double_metaphone(text) if double else phonetics.metaphone(text)


def _units(left: str, right: str) -> tuple[str, str]:
    if len(left) * len(right) > _MOST_COMPARISONS:
        raise UnsupportedError(f"comparing texts of {len(left):,} and {len(right):,} characters is not supported")
    return to_units(left), to_units(right)
