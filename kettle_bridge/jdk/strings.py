"""Java's String and Character, and Kettle's helpers on top of them. Positions count UTF-16 units, as in Java."""

import re
import unicodedata

from kettle_bridge.errors import RowError, UnsupportedError

# What `Character.isWhitespace` accepts, and so what Kettle trims: no kind of no-break space.
WHITESPACE = (
    "\t\n\v\f\r\x1c\x1d\x1e\x1f "
    "\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2008\u2009\u200a\u2028\u2029\u205f\u3000"
)
# What `String.trim` removes.
CONTROLS_AND_SPACE = "".join(map(chr, range(33)))
# Padding or repeating to more characters than this is refused.
LONGEST_TEXT = 100_000_000

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_DOTLESS_LANGUAGES = ("tr", "az")
# A word as Java's BreakIterator finds it, which decides whether a sigma is final.
_WORD = re.compile(
    r"(?:[^\W\d_][\u0300-\u036f]*(?:[-_\"'.\xad\u2010-\u2015](?=[^\W\d_]))?|\d[\u0300-\u036f]*(?:[\"',.](?=\d))?)+"
)


def to_units(text: str) -> str:
    """The text with one character for each UTF-16 unit."""
    return text if text.isascii() else _ASTRAL.sub(lambda found: _surrogates(ord(found[0]) - 0x10000), text)


def _surrogates(offset: int) -> str:
    return chr(0xD800 + (offset >> 10)) + chr(0xDC00 + (offset & 0x3FF))


def from_units(units: str) -> str:
    """The reverse of `to_units`. Half a pair stays as it is."""
    return units if units.isascii() else units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def length(text: str) -> int:
    return len(to_units(text))


def substring(text: str, start: int, end: int | None = None) -> str:
    units = to_units(text)
    end = len(units) if end is None else end
    if not 0 <= start <= end <= len(units):
        raise RowError(f"cannot cut from {start} to {end} in text of length {len(units)}")
    return from_units(units[start:end])


def index_of(text: str, part: str, start: int = 0) -> int:
    units = to_units(text)
    return units.find(to_units(part), min(max(start, 0), len(units)))


def last_index_of(text: str, part: str) -> int:
    return to_units(text).rfind(to_units(part))


def compare(left: str, right: str) -> int:
    """`String.compareTo`: the difference of the first units that differ, or else of the lengths."""
    left, right = to_units(left), to_units(right)
    differences = (ord(one) - ord(other) for one, other in zip(left, right, strict=False) if one != other)
    return next(differences, len(left) - len(right))


def compare_ignore_case(left: str, right: str) -> int:
    return compare(fold_case(left), fold_case(right))


def equals_ignore_case(left: str, right: str) -> bool:
    return fold_case(left) == fold_case(right)


def fold_case(text: str) -> str:
    """What Java compares when it ignores case: each character made upper case, then lower case."""
    return text.lower() if text.isascii() else "".join(lower_char(upper_char(char)) for char in text)


def upper_char(char: str) -> str:
    """`Character.toUpperCase`, which never gives more than one character."""
    return next((changed for changed in (char.upper(), char.title()) if len(changed) == 1), char)


def lower_char(char: str) -> str:
    return char.lower()[0]


def is_letter_or_digit(char: str) -> bool:
    return char.isalpha() or char.isdecimal()


def is_mark(char: str) -> bool:
    return unicodedata.category(char) == "Mn"


def case_language(locale: str) -> str:
    """The locale's language if it has case rules of its own, else empty text."""
    language = locale.partition("_")[0].lower()
    if language == "lt":
        raise UnsupportedError("changing letter case in a Lithuanian locale is not supported")
    return language if language in _DOTLESS_LANGUAGES else ""


def upper(text: str, locale: str = "") -> str:
    return (text.replace("i", "İ") if locale and case_language(locale) else text).upper()


def lower(text: str, locale: str = "") -> str:
    if locale and case_language(locale):
        text = text.replace("İ", "i").replace("I\u0307", "i").replace("I", "ı")
    if "Σ" in text:
        text = _WORD.sub(lambda word: _with_final_sigma(word[0]), text).replace("Σ", "σ")
    return text.lower()


def _with_final_sigma(word: str) -> str:
    cased = [at for at, char in enumerate(word) if char.islower() or char.istitle()]
    if len(cased) > 1 and word[cased[-1]] == "Σ":
        return word[: cased[-1]] + "ς" + word[cased[-1] + 1 :]
    return word


def init_cap(text: str, locale: str = "") -> str:
    """A capital at the start of each word. Of a letter whose capital is two letters, Kettle keeps the first."""
    changed, starts_word = [], True
    for unit in to_units(text):
        capital = upper(unit, locale)[0]
        changed.append(capital if starts_word else lower(unit, locale)[0])
        starts_word = not is_letter_or_digit(capital) and capital != "_"
    return from_units("".join(changed))


def trim(text: str, side: str = "both") -> str:
    """Kettle's trimming; `side` is none, left, right or both. Java's own is `java_trim`."""
    if side in ("left", "both"):
        text = text.lstrip(WHITESPACE)
    return text.rstrip(WHITESPACE) if side in ("right", "both") else text


def java_trim(text: str) -> str:
    return text.strip(CONTROLS_AND_SPACE)


def pad(text: str, filler: str, size: int, side: str) -> str:
    """Fill up to `size`. On the left, it is the start of the filler that is cut off."""
    missing, units = size - length(text), to_units(filler)
    if missing <= 0 or not units:
        return text
    filling = repeat(units, -(-missing // len(units)))
    return from_units(filling[-missing:] + text if side == "left" else text + filling[:missing])


def fit(text: str, size: int) -> str:
    """Cut, or filled with spaces, to exactly `size`."""
    return substring(pad(text, " ", size, "right"), 0, size)


def repeat(text: str, times: int) -> str:
    if len(text) * times > LONGEST_TEXT:
        raise UnsupportedError(f"making text of more than {LONGEST_TEXT:,} characters is not supported")
    return text * times


def digits_only(text: str) -> str:
    return "".join(char for char in text if char.isdecimal() and char <= "\uffff")


def without_digits(text: str) -> str:
    return "".join(char for char in text if not char.isdecimal() or char > "\uffff")


def split_literal(text: str, delimiter: str) -> list[str]:
    """`String.split` on plain text: empty pieces at the end are dropped."""
    if not text:
        return [text]
    return without_trailing_empty(text.split(delimiter) if delimiter else list(to_units(text)))


def without_trailing_empty(pieces: list[str]) -> list[str]:
    while pieces and not pieces[-1]:
        pieces.pop()
    return pieces


def split_enclosed(text: str, delimiter: str, enclosure: str, remove_enclosure: bool = False) -> list[str]:
    """Split, but not between enclosures. Whatever follows an enclosure that is never closed is lost."""
    pieces = split_literal(text, delimiter)
    if not enclosure:
        return pieces
    if not pieces:
        raise RowError("text of nothing but delimiters cannot be split when there is an enclosure")
    whole: list[str] = []
    pending: list[str] = []
    for piece in pieces:
        marks, was_open = piece.count(enclosure), bool(pending)
        pending.append(piece)
        if marks > 2 or bool(marks % 2) == was_open:
            joined = delimiter.join(pending)
            whole.append(_without_enclosure(joined, enclosure) if remove_enclosure and marks else joined)
            pending = []
    return whole


def _without_enclosure(text: str, enclosure: str) -> str:
    first, last = text.find(enclosure), text.rfind(enclosure)
    return text if first == last else text[:first] + text[first + len(enclosure) : last] + text[last + len(enclosure) :]
