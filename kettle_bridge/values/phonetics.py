"""Soundex and Metaphone codes, as Commons Codec gives them."""

import re
from functools import cache
from itertools import groupby
from string import ascii_uppercase

from kettle_bridge.errors import RowError
from kettle_bridge.jdk.strings import java_trim, to_units

_SOUNDEX = dict(zip(ascii_uppercase, "01230120022455012623010202", strict=True))
_REFINED_SOUNDEX = dict(zip(ascii_uppercase, "01360240043788015936020505", strict=True))
_CODE_LENGTH = 4

# At each place the first pattern that matches gives its code, and the letters that it covers are passed.
Rules = tuple[tuple[str, str], ...]

_METAPHONE: Rules = (
    *((f"(?<={letter}){letter}", "") for letter in ascii_uppercase if letter != "C"),
    ("^[AEIOU]", "="),
    ("(?<=M)B$", ""),
    ("(?<=S)C(?=[EIY])", ""),
    ("C(?=IA)", "X"),
    ("C(?=[EIY])", "S"),
    ("(?<=S)C(?=H)|^C(?=H[AEIOU])", "K"),
    ("C(?=H)", "X"),
    ("(?<=C)K", ""),
    ("[CQ]", "K"),
    ("DG[EIY]", "J"),
    ("D", "T"),
    ("G(?=H(?![AEIOU]))|(?<=.)G(?=N)", ""),
    ("G(?=[EIY])", "J"),
    ("G", "K"),
    ("(?<![CSPTG])H(?=[AEIOU])", "H"),
    ("P(?=H)|V", "F"),
    ("S(?=H|I[OA])|T(?=I[OA])", "X"),
    ("T(?=CH)", ""),
    ("T(?=H)", "0"),
    ("[WY](?=[AEIOU])|[BFJKLMNPRST]", "="),
    ("X", "KS"),
    ("Z", "S"),
)

_VOWEL = "[AEIOUY]"
_GERMANIC_START = "^(?:V[AO]N |SCH)"
# A line feed follows the word, and then a letter for each of these patterns that it has, for rules to look ahead to.
_WORD_FACTS = {"g": _GERMANIC_START, "s": "[WK]|CZ", "m": "^MC", "d": "^[DRM]ANGER", "n": "^SAN ", "h": "^SCH"}
_GERMANIC, _SLAVIC, _MC, _DANGER, _SAN, _SCH = (f"(?=.*\n.*{fact})" for fact in _WORD_FACTS)
_END = "(?=\n)"
_DOUBLE_METAPHONE: Rules = (
    ("^(?:[GKP](?=N)|W(?=R)|P(?=S))", ""),
    (f"^{_VOWEL}", "A"),
    ("BB?", "P"),
    ("Ç", "S"),
    ("CH(?=IA)|(?<=[^AEIOUY]A)CH(?![IE])|(?<=[BM]A)CH(?=ER)", "K"),
    ("^CA(?=ESAR)", "S"),
    ("(?<=.)CH(?=AE)|^CH(?=ARAC|ARIS|OR(?!E)|YM|IA|EM)", "K"),
    (f"{_GERMANIC}CH|(?<=OR)CH(?=ES|ID)|(?<=AR)CH(?=IT)|CH(?=[TS])", "K"),
    (f"(?:^|(?<=[AOUE]))CH(?=[LRNMBHFVW \n])|{_MC}CH", "K"),
    ("CH", "X"),
    ("(?<!WI)CZ", "S"),
    ("CCI(?=A)", "X"),
    ("(?<!^M)(?:(?<=^A)CC(?:[IE]|H(?!U))|(?<=U)CCE(?=[ES]))", "KS"),
    ("(?<!^M)CC(?:[IE]|H(?!U))", "X"),
    ("(?<!^M)CC|C[KGQ]", "K"),
    ("C[IEY]", "S"),
    ("C(?: [CQG]|C(?![EI]))?", "K"),
    ("DG[IEY]", "J"),
    ("DG", "TK"),
    ("D[TD]?", "T"),
    ("FF?|VV?|PH", "F"),
    ("^GH(?=I)", "J"),
    (f"(?<!{_VOWEL})GH", "K"),
    ("(?:(?<=[BHD].)|(?<=[BHD]..)|(?<=[BH]...))GH", ""),
    ("(?<=[CGLRT].U)GH", "F"),
    ("(?<=I)GH", ""),
    ("GH", "K"),
    (f"{_SLAVIC}GN", "KN"),
    (f"(?<=^{_VOWEL})GN|GN(?=EY)", "KN"),
    ("GN", "N"),
    (f"(?!{_SLAVIC})GL(?=I)", "KL"),
    ("^G(?:Y|E(?=[SPBLYIR])|I(?=[BLNE]))", "K"),
    (f"(?!{_DANGER})(?<![EI])G(?:E(?=R)|(?<![RO]G)Y)", "K"),
    (f"(?:{_GERMANIC}|(?=GET))(?:G[EIY]|(?<=[AO])GG(?=I))", "K"),
    ("G[EIY]|(?<=[AO])GG(?=I)", "J"),
    ("GG?", "K"),
    (f"(?:^|(?<={_VOWEL}))H{_VOWEL}", "H"),
    (f"{_SAN}J|^J(?=OSE[ \n])", "H"),
    ("J(?=OSE)", "J"),
    (f"^JJ?|(?<={_VOWEL})(?!{_SLAVIC})J(?=[AO])|J{_END}|(?<![SKL])J(?![LTKSNMBZ])J?", "J"),
    ("JJ", ""),
    ("KK?|QQ?", "K"),
    ("LL?", "L"),
    (f"MM|(?<=U)MB(?={_END}|ER)|M", "M"),
    ("NN?|Ñ", "N"),
    ("P[PB]?", "P"),
    (f"(?!{_SLAVIC})(?<=IE)(?<!M[EA]IE)R{_END}", ""),
    ("RR?", "R"),
    ("(?<=[IY])S(?=L)", ""),
    ("^S(?=UGAR)", "X"),
    ("SH(?=EIM|OEK|OLM|OLZ)", "S"),
    ("SH", "X"),
    ("SI[OA]|^S(?=[MNLW])|SZ", "S"),
    ("SCH(?=ER|EN)", "X"),
    ("SCH(?=OO|UY|ED|EM)", "SK"),
    ("SCH", "X"),
    ("SC[IEY]", "S"),
    ("SC.?", "SK"),
    (f"(?<=[AO]I)S{_END}", ""),
    ("SS?", "S"),
    ("TIO(?=N)|TIA|TCH", "X"),
    (f"(?:{_GERMANIC}|(?=..[OA]M))T(?:H|T(?=H))", "T"),
    ("T(?:H|T(?=H))", "0"),
    ("T[TD]?", "T"),
    ("WR", "R"),
    (f"^W(?={_VOWEL}|H)", "A"),
    (f"(?<={_VOWEL})W{_END}|(?<=[EO])W(?=SK[IY])|{_SCH}W", ""),
    ("WI[CT]Z", "TS"),
    ("^X", "S"),
    (f"(?<=[AO]U)X{_END}", ""),
    ("X[CX]?", "KS"),
    ("ZH", "J"),
    ("ZZ?", "S"),
)


def soundex(text: str) -> str:
    letters = _letters(text)
    if not letters:
        return ""
    sounding = letters[0] + re.sub("[HW]", "", letters[1:])
    return (letters[0] + _digits(sounding, _SOUNDEX)[1:].replace("0", "")).ljust(_CODE_LENGTH, "0")[:_CODE_LENGTH]


def refined_soundex(text: str) -> str:
    letters = _letters(text)
    return letters[:1] + _digits(letters, _REFINED_SOUNDEX)


def metaphone(text: str) -> str:
    word = to_units(text).upper()
    if len(to_units(text)) <= 1:
        return word
    word = re.sub("^(?:[KGP](?=N)|A(?=E)|W(?=R))|(?<=^W)H", "", re.sub("^X", "S", word))
    return _code(word.replace("\n", " "), len(word), _METAPHONE)


def double_metaphone(text: str) -> str | None:
    """The primary code."""
    word = to_units(java_trim(text)).upper().replace("\n", "?")
    facts = "".join(fact for fact, pattern in _WORD_FACTS.items() if re.search(pattern, word))
    return _code(f"{word}\n{facts}", len(word), _DOUBLE_METAPHONE) if word else None


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, to_units(text))).upper()


def _digits(letters: str, table: dict[str, str]) -> str:
    """Without repeats. Soundex stops reading once it has its code, so a later strange letter does no harm."""
    digits = ""
    for digit, _ in groupby(map(table.get, letters)):
        if digit is None:
            raise RowError(f"Soundex knows only the letters A to Z, not all of those in {letters!r}")
        digits += digit
        if table is _SOUNDEX and len(digits[1:].replace("0", "")) == _CODE_LENGTH - 1:
            break
    return digits


def _code(word: str, size: int, rules: Rules) -> str:
    """A rule's code `=` is the letter itself."""
    code, at, pattern = "", 0, _any_of(rules is _METAPHONE)
    while at < size and len(code) < _CODE_LENGTH:
        found = pattern.match(word, at)
        if found and found.lastindex:
            code += rules[found.lastindex - 1][1].replace("=", word[at])
        at = found.end() if found else at + 1
    return code[:_CODE_LENGTH]


@cache
def _any_of(is_single: bool) -> re.Pattern[str]:
    return re.compile("|".join(f"({pattern})" for pattern, _ in (_METAPHONE if is_single else _DOUBLE_METAPHONE)))
