"""Java's named character classes, each as a test on one character."""

import re
from collections.abc import Callable
from unicodedata import category

from kettle_bridge.errors import UnsupportedError
from kettle_bridge.jdk.strings import WHITESPACE, is_letter_or_digit, lower_char, upper_char

CharTest = Callable[[str], bool]

_CATEGORY = re.compile("L[ultmo]?|M[nce]?|N[dlo]?|Z[slp]?|C[cfosn]?|P[dsecoif]?|S[mcko]?")
_POSIX = {
    "ASCII": r"\x00-\x7f",
    "Alnum": "0-9A-Za-z",
    "Alpha": "A-Za-z",
    "Blank": r" \t",
    "Cntrl": r"\x00-\x1f\x7f",
    "Digit": "0-9",
    "Graph": "!-~",
    "Lower": "a-z",
    "Print": " -~",
    "Punct": r"!-/:-@\[-`{-~",
    "Space": r"\t-\r ",
    "Upper": "A-Z",
    "XDigit": "0-9A-Fa-f",
    "L1": r"\x00-\xff",
    "all": r"\s\S",
}
_BLOCKS = {
    "BASICLATIN": r"\x00-\x7f",
    "LATIN1SUPPLEMENT": r"\x80-\xff",
    "LATINEXTENDEDA": r"\u0100-\u017f",
    "LATINEXTENDEDB": r"\u0180-\u024f",
    "COMBININGDIACRITICALMARKS": r"\u0300-\u036f",
    "GREEK": r"\u0370-\u03ff",
    "CYRILLIC": r"\u0400-\u04ff",
    "HEBREW": r"\u0590-\u05ff",
    "ARABIC": r"\u0600-\u06ff",
    "THAI": r"\u0e00-\u0e7f",
    "GENERALPUNCTUATION": r"\u2000-\u206f",
    "HIRAGANA": r"\u3040-\u309f",
    "KATAKANA": r"\u30a0-\u30ff",
    "CJKUNIFIEDIDEOGRAPHS": r"\u4e00-\u9fff",
}


def among(members: str) -> CharTest:
    """`members` is the inside of a character class."""
    matcher = re.compile(f"[{members}]")
    return lambda char: matcher.match(char) is not None


def in_category(*prefixes: str) -> CharTest:
    return lambda char: category(char).startswith(prefixes)


def either(*tests: CharTest) -> CharTest:
    return tests[0] if len(tests) == 1 else lambda char: any(test(char) for test in tests)


def opposite(test: CharTest) -> CharTest:
    return lambda char: not test(char)


def _is_title(char: str) -> bool:
    return category(char) == "Lt"


_is_cased = either(str.islower, str.isupper, _is_title)
_is_space = either(in_category("Z"), among(r"\t-\r\x85"))
# Marks and circled letters are alphabetic or not by a table that Python lacks; see `needs_alphabetic_table`.
_is_alphabetic = either(in_category("L", "Nl"), _is_cased)
_is_graphic = opposite(in_category("Z", "Cc", "Cs", "Cn"))
is_unicode_word = either(_is_alphabetic, in_category("M", "Nd", "Pc"), among(r"\u200c\u200d"))

_UNICODE_POSIX: dict[str, CharTest] = {
    "ALPHA": _is_alphabetic,
    "LOWER": str.islower,
    "UPPER": str.isupper,
    "SPACE": _is_space,
    "PUNCT": in_category("P"),
    "XDIGIT": either(str.isdecimal, among("A-Fa-fＡ-Ｆａ-ｆ")),
    "ALNUM": either(_is_alphabetic, str.isdecimal),
    "CNTRL": in_category("Cc"),
    "DIGIT": str.isdecimal,
    "BLANK": either(in_category("Zs"), among(r"\t")),
    "GRAPH": _is_graphic,
    "PRINT": either(_is_graphic, in_category("Zs")),
}
_UNICODE_PROPERTIES: dict[str, CharTest] = {
    **_UNICODE_POSIX,
    "ALPHABETIC": _is_alphabetic,
    "LETTER": str.isalpha,
    "LOWERCASE": str.islower,
    "UPPERCASE": str.isupper,
    "TITLECASE": _is_title,
    "WHITE_SPACE": _is_space,
    "WHITESPACE": _is_space,
    "CONTROL": in_category("Cc"),
    "PUNCTUATION": in_category("P"),
    "WORD": is_unicode_word,
}
_JAVA_PROPERTIES: dict[str, CharTest] = {
    "javaLowerCase": str.islower,
    "javaUpperCase": str.isupper,
    "javaTitleCase": _is_title,
    "javaDigit": str.isdecimal,
    "javaLetter": str.isalpha,
    "javaLetterOrDigit": is_letter_or_digit,
    "javaSpaceChar": in_category("Z"),
    "javaWhitespace": WHITESPACE.__contains__,
    "javaISOControl": in_category("Cc"),
    "LC": in_category("Lu", "Ll", "Lt"),
    "LD": is_letter_or_digit,
}
_SHORTHANDS: dict[str, tuple[CharTest, CharTest]] = {
    "d": (among("0-9"), str.isdecimal),
    "s": (among(r"\t-\r "), _is_space),
    "w": (among("0-9A-Za-z_"), is_unicode_word),
    "h": (among(r" \t\xa0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000"),) * 2,
    "v": (among(r"\n-\r\x85\u2028\u2029"),) * 2,
}


def shorthand(letter: str, unicode_classes: bool) -> CharTest:
    test = _SHORTHANDS[letter.lower()][unicode_classes]
    return test if letter.islower() else opposite(test)


def named_class(name: str, ignore_case: bool, unicode_classes: bool) -> CharTest:
    """What `\\p{name}` matches."""
    key, _, value = name.rpartition("=")
    test: CharTest | None = None
    if key.lower() in ("blk", "block") or (not key and value.startswith("In")):
        block = _BLOCKS.get(re.sub("[-_ ]", "", value if key else value[2:]).upper())
        test = among(block) if block else None
    elif key:
        test = _plain_class(value, ignore_case) if key.lower() in ("gc", "general_category") else None
    elif name.startswith("Is"):
        test = _UNICODE_PROPERTIES.get(name[2:].upper()) or _plain_class(name[2:], ignore_case)
    else:
        test = (_UNICODE_POSIX.get(name.upper()) if unicode_classes else None) or _plain_class(name, ignore_case)
    if test is None:
        raise UnsupportedError(f"the character class \\p{{{name}}} is not supported", "regular expression class")
    return _is_cased if ignore_case and test in (str.islower, str.isupper, _is_title) else test


def needs_alphabetic_table(test: CharTest) -> bool:
    """Whether the test may be wrong on a combining mark."""
    return test in (_is_alphabetic, _UNICODE_POSIX["ALNUM"])


def _plain_class(name: str, ignore_case: bool) -> CharTest | None:
    if ignore_case:
        name = {"Lu": "LC", "Ll": "LC", "Lt": "LC", "Lower": "Alpha", "Upper": "Alpha"}.get(name, name)
    if name in _POSIX:
        return among(_POSIX[name])
    return in_category(name) if _CATEGORY.fullmatch(name) else _JAVA_PROPERTIES.get(name)


def character_range(first: str, last: str, ignore_case: bool, unicode_case: bool) -> CharTest:
    def test(char: str) -> bool:
        if first <= char <= last:
            return True
        if not ignore_case or not (unicode_case or char.isascii()):
            return False
        return first <= upper_char(char) <= last or first <= lower_char(upper_char(char)) <= last

    return test


def same_letter(letter: str, unicode_case: bool) -> CharTest:
    """The letter in any case."""
    if not unicode_case:
        return (letter + letter.swapcase() if letter.isascii() else letter).__contains__
    folded = lower_char(upper_char(letter))
    return lambda char: lower_char(upper_char(char)) == folded
