"""RE2 does the rows on which it must agree with Java: ASCII ones, without line breaks if the pattern has a `$`."""

from collections.abc import Callable
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.ascii_text import for_ascii_rows, without_bytes
from kettle_bridge.engines.arrow.kernel import Partial, kernel
from kettle_bridge.engines.arrow.kernels.logic import make_list
from kettle_bridge.jdk.regex.pattern import JavaPattern, compile_java
from kettle_bridge.jdk.regex.syntax import Anchor, Char, Choice, Group, Repeat, descendants, width
from kettle_bridge.jdk.regex.translation import ASCII, suits_re2, translate
from kettle_bridge.plan.functions import regex as functions


@kernel(functions.matches)
def matches(text: pa.Array, *, pattern: str, flags: str = "") -> pa.Array | Partial | None:
    return _with_re2(text, compile_java(pattern, flags), lambda re2: pc.match_substring_regex(text, _whole(re2)))


@kernel(functions.contains_match)
def contains_match(text: pa.Array, *, pattern: str, flags: str = "") -> pa.Array | Partial | None:
    return _with_re2(text, compile_java(pattern, flags), lambda re2: pc.match_substring_regex(text, re2))


@kernel(functions.match_groups)
def match_groups(text: pa.Array, *, pattern: str, flags: str = "") -> pa.Array | Partial | None:
    def extract(re2: str) -> pa.Array:
        found = pc.extract_regex(text, _whole(re2))
        groups = make_list(*found.flatten())
        return pa.ListArray.from_arrays(groups.offsets, groups.values, mask=found.is_null())

    compiled = compile_java(pattern, flags)
    # Arrow gives empty text for a group that took no part.
    return _with_re2(text, compiled, extract) if compiled.group_count and _all_groups_take_part(compiled) else None


@kernel(functions.replace_matches)
def replace_matches(text: pa.Array, *, pattern: str, replacement: str, flags: str = "") -> pa.Array | Partial | None:
    compiled = compile_java(pattern, flags)
    tree = compiled.tree
    single = tree.body if isinstance(tree, Repeat) and tree.least == 1 else tree
    if not replacement and isinstance(single, Char):
        return for_ascii_rows(text, without_bytes(text, _ascii_members(single)))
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


def _with_re2(text: pa.Array, compiled: JavaPattern, run: Callable[[str], pa.Array]) -> pa.Array | Partial | None:
    re2 = _translation(compiled)
    if re2 is None:
        return None
    if any(isinstance(node, Anchor) and node.kind in "$Z" for node in descendants(compiled.tree)):
        return Partial(run(re2), pc.match_substring_regex(text, r"[\n\r]|[^\x00-\x7f]"))
    return for_ascii_rows(text, run(re2))


@lru_cache(512)
def _translation(compiled: JavaPattern) -> str | None:
    if not suits_re2(compiled.tree):
        return None
    re2 = translate(compiled.tree, re2=True)
    try:
        pc.match_substring_regex(pa.array([""]), _whole(re2))
    except pa.ArrowInvalid:
        return None  # It is past RE2's limits on size.
    return re2


@lru_cache(512)
def _ascii_members(characters: Char) -> bytes:
    return bytes(code for code in ASCII if characters.test(chr(code)))


def _whole(re2: str) -> str:
    return rf"\A(?:{re2})\z"


def _all_groups_take_part(compiled: JavaPattern) -> bool:
    optional = [node for node in descendants(compiled.tree) if isinstance(node, (Choice, Repeat))]
    return not any(isinstance(inner, Group) for node in optional for inner in descendants(node))
