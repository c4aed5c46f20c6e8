"""RE2 does the rows on which it must agree with Java.

Those are in Latin, Greek or Cyrillic letters; in ASCII if the pattern has a `\\b`; without line breaks if it has a `$`.
"""

from collections.abc import Callable
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.ascii_text import is_ascii, unless_holding, without_bytes
from kettle_bridge.engines.arrow.kernel import Partial, kernel
from kettle_bridge.engines.arrow.kernels.logic import make_list
from kettle_bridge.jdk.regex.pattern import JavaPattern, compile_java
from kettle_bridge.jdk.regex.syntax import Anchor, Char, Choice, Group, Repeat, Series, descendants, width
from kettle_bridge.jdk.regex.translation import ASCII, suits_re2, translate
from kettle_bridge.plan.functions import regex as functions
from kettle_bridge.values.types import null_where

_ALPHABET = (range(0x300), range(0x380, 0x480))  # it has no combining marks
# Bytes by which UTF-8 shows a character outside that alphabet, outside ASCII, and one that may end a line.
_OTHER_LETTERS = bytes([0xCC, 0xCD, *range(0xD2, 0x100)])
_NOT_ASCII = bytes(range(0xC0, 0x100))
_LINE_ENDS = b"\n\r\x85"
_SAMPLE_ROWS = 256


@kernel(functions.matches)
def matches(text: pa.Array, *, pattern: str, flags: str = "") -> pa.Array | Partial | None:
    return _with_re2(text, compile_java(pattern, flags), lambda re2: pc.match_substring_regex(text, _whole(re2)))


@kernel(functions.contains_match)
def contains_match(text: pa.Array, *, pattern: str, flags: str = "") -> pa.Array | Partial | None:
    return _with_re2(text, compile_java(pattern, flags), lambda re2: pc.match_substring_regex(text, re2))


@kernel(functions.match_groups)
def match_groups(text: pa.Array, *, pattern: str, flags: str = "") -> pa.Array | Partial | None:
    compiled = compile_java(pattern, flags)
    optional = _optional_groups(compiled)
    if not compiled.group_count or optional is None:
        return None
    result = _with_re2(text, compiled, lambda re2: _extracted(text, _whole(re2)))
    if result is None:
        return None
    found, inexact = result if isinstance(result, Partial) else (result, pa.repeat(False, len(text)))
    groups = found.flatten()
    # Arrow gives empty text for a group that took no part.
    are_empty = [pc.equal(each, "").fill_null(False) for each in groups]
    for group in optional:
        witness = _witness(compiled, group)
        is_absent = are_empty[(witness or group).number - 1]
        groups[group.number - 1] = null_where(is_absent, groups[group.number - 1])
        inexact = inexact if witness else pc.or_(inexact, is_absent)
    lists = make_list(*groups)
    return Partial(pa.ListArray.from_arrays(lists.offsets, lists.values, mask=found.is_null()), inexact)


@kernel(functions.replace_matches)
def replace_matches(text: pa.Array, *, pattern: str, replacement: str, flags: str = "") -> pa.Array | Partial | None:
    compiled = compile_java(pattern, flags)
    tree = compiled.tree
    single = tree.body if isinstance(tree, Repeat) and tree.least == 1 else tree
    if not replacement and isinstance(single, Char) and (unwanted := _bytes_of(single, _alphabet_for(text))):
        return unless_holding(text, _OTHER_LETTERS, without_bytes(text, unwanted))
    # After an empty match, RE2 goes on differently.
    if width(tree)[0] == 0 or compiled.group_count > 9:
        return None
    parts = compiled.template(replacement)
    rewrite = "".join(part.replace("\\", "\\\\") if isinstance(part, str) else f"\\{part}" for part in parts)
    return _with_re2(text, compiled, lambda re2: pc.replace_substring_regex(text, re2, rewrite))


@kernel(functions.split_at_matches)
def split_at_matches(text: pa.Array, *, pattern: str, flags: str = "") -> pa.Array | Partial | None:
    compiled = compile_java(pattern, flags)
    # Arrow searches what is left of the text as if it began there.
    if width(compiled.tree)[0] == 0 or any(isinstance(node, Anchor) for node in descendants(compiled.tree)):
        return None
    if compiled.plain_text:
        return pc.split_pattern(text, compiled.plain_text)
    return _with_re2(text, compiled, lambda re2: pc.split_pattern_regex(text, re2))


def _extracted(text: pa.Array, re2: str) -> pa.Array:
    """RE2 tests for a match several times as fast as it looks for groups, so rows without one are left out first."""
    sample = pc.match_substring_regex(text[:_SAMPLE_ROWS], re2)
    if 4 * sample.false_count > len(sample):
        text = null_where(pc.invert(pc.match_substring_regex(text, re2)), text)
    return pc.extract_regex(text, re2)


def _with_re2(text: pa.Array, compiled: JavaPattern, run: Callable[[str], pa.Array]) -> pa.Array | Partial | None:
    re2 = _translation(compiled, _alphabet_for(text))
    if re2 is None:
        return None
    anchors = {node.kind for node in descendants(compiled.tree) if isinstance(node, Anchor)}
    unusual = _NOT_ASCII if anchors & {"b", "B"} else _OTHER_LETTERS
    return unless_holding(text, unusual + _LINE_ENDS if anchors & {"$", "Z"} else unusual, run(re2))


@lru_cache(512)
def _translation(compiled: JavaPattern, alphabet: tuple[range, ...]) -> str | None:
    if not suits_re2(compiled.tree):
        return None
    re2 = translate(compiled.tree, alphabet, re2=True)
    try:
        pc.match_substring_regex(pa.array([""]), _whole(re2))
    except pa.ArrowInvalid:
        return None  # It is past RE2's limits on size.
    return re2


def _alphabet_for(text: pa.Array) -> tuple[range, ...]:
    return (ASCII,) if is_ascii(text) else _ALPHABET


@lru_cache(512)
def _bytes_of(characters: Char, alphabet: tuple[range, ...]) -> bytes | None:
    """None if the class has only some of the letters past ASCII, since those share their bytes."""
    others = {characters.test(chr(code)) for codes in alphabet for code in codes if code not in ASCII}
    members = bytes(code for code in range(256) if (characters.test(chr(code)) if code in ASCII else True in others))
    return members if len(others) < 2 else None


def _whole(re2: str) -> str:
    return rf"\A(?:{re2})\z"


def _optional_groups(compiled: JavaPattern) -> set[Group] | None:
    """Those that may take no part in a match. None if one lies in a loop."""
    found = set()
    for node in descendants(compiled.tree):
        groups = {inner for inner in descendants(node) if isinstance(inner, Group)}
        if groups and isinstance(node, Repeat) and node.most != 1:
            return None
        found |= groups if isinstance(node, (Choice, Repeat)) else set()
    return found


def _witness(compiled: JavaPattern, group: Group) -> Group | None:
    """A group that holds text exactly when this one takes part: itself, or one beside it."""
    series = (node.parts for node in descendants(compiled.tree) if isinstance(node, Series) and group in node.parts)
    return next((each for each in (group, *next(series, ())) if isinstance(each, Group) and width(each)[0]), None)
