"""Translates a regular expression from Rhino's dialect to the standard one. In 1.7R3, `\\w` takes any letter."""

import re
from functools import cache
from itertools import groupby

from kettle_bridge.errors import UnsupportedError

_ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|c[A-Za-z]|.)"
_TOKEN = re.compile(rf"{_ESCAPE}|\[(?:\\.|[^\]\\])*\]|\(\?.?|\{{\d+(?:,\d*)?\}}|.", re.S)
_CLASS_MEMBER = re.compile(rf"({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.S)
_SHORTHANDS = {f"\\{letter}" for letter in "dDsSwW"}
# So many open-ended repeats can take minutes on a line of text.
_MANY_REPEATS = 4


def translate_pattern(source: str, flags: str, old_rhino: bool = True) -> tuple[str, bool]:
    """The standard pattern, and whether a match may take too long to be left unwatched."""
    if not re.fullmatch("[gim]*", flags):
        raise _refusal(source, f"the flags '{flags}'")
    tokens = _TOKEN.findall(source)
    groups, translated = 0, []
    for token in tokens:
        groups += token == "("
        if token.startswith("(?") and token[2:] not in (":", "=", "!"):
            raise _refusal(source, f"'{token}'")
        if re.fullmatch(r"\\[1-9]", token) and int(token[1]) > groups:
            raise _refusal(source, "a reference to a later group")
        if old_rhino:
            token = _in_class(token, source, "i" in flags) if len(token) > 1 and token[0] == "[" else _alone(token)
        translated.append(token)
    if re.search(r"(?<!\\)\{\d*,?\d*$", source):
        raise _refusal(source, "an open brace at the end")
    return "".join(translated), _may_run_away(tokens)


def _alone(token: str) -> str:
    if token not in (r"\w", r"\W", r"\b", r"\B"):
        return token
    word = f"[{_word_characters(True)}]"
    edge = f"(?:(?<={word})(?!{word})|(?<!{word})(?={word}))"
    return {"w": word, "W": f"[^{word[1:]}", "b": edge, "B": f"(?!{edge})"}[token[1]]


def _in_class(token: str, source: str, ignore_case: bool) -> str:
    opening = "[^" if token[1] == "^" else "["
    members = []
    for first, last in _CLASS_MEMBER.findall(token[len(opening) : -1]):
        if last and first not in _SHORTHANDS and (last in _SHORTHANDS or (ignore_case and _spans_cases(first, last))):
            raise _refusal(source, f"the range {first}-{last}")
        ends = [_word_characters(end == r"\w") if end in (r"\w", r"\W") else end for end in (first, last) if end]
        members.append((r"\-" if first in _SHORTHANDS else "-").join(ends))
    return f"{opening}{''.join(members)}]"


def _spans_cases(first: str, last: str) -> bool:
    """Rhino changes the case of a range's ends only, which is right if all between them are alike."""
    low, high = (ord(end[-1]) if len(end) < 4 else int(end[2:], 16) for end in (first, last))
    return len({(chr(code).isupper(), chr(code).islower()) for code in range(low, min(high, 0x7F) + 1)}) > 1 or (
        high > 0x7F and any(chr(code).isupper() for code in range(low, high + 1))
    )


@cache
def _word_characters(wanted: bool) -> str:
    """The inside of a class of the word characters, or of all the others."""
    ranges = []
    for is_word, codes in groupby(range(0x10000), lambda code: chr(code).isalpha() or chr(code) in "0123456789_"):
        run = list(codes)
        if is_word == wanted:
            ranges.append(f"\\u{run[0]:04x}-\\u{run[-1]:04x}")
    return "".join(ranges)


def _may_run_away(tokens: list[str]) -> bool:
    is_repeat = [token in "*+" or (token[0] == "{" and len(token) > 1) for token in tokens]
    if any(before == ")" and repeats for before, repeats in zip(tokens, is_repeat[1:], strict=False)):
        return True
    open_ended = sum(token in "*+" or (token[0] == "{" and "," in token) for token in tokens)
    return open_ended >= _MANY_REPEATS or tokens.count("?") + tokens.count("|") >= 25


def _refusal(source: str, what: str) -> UnsupportedError:
    return UnsupportedError(f"{what} in the regular expression /{source}/ is not supported", "JavaScript: pattern")
