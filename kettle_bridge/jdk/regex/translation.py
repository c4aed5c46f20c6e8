"""Writes a parsed Java pattern for Python's `re` or for RE2, where they are sure to agree with Java.

Character classes are spelt out, but only for the ranges of characters that the text is known to keep to.
"""

import re
import sys
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations, groupby

from kettle_bridge.jdk.regex.classes import CharTest, is_unicode_word
from kettle_bridge.jdk.regex.syntax import (
    Anchor,
    Char,
    Choice,
    Enclosed,
    Group,
    Node,
    Reference,
    Repeat,
    Series,
    descendants,
    varying_parts,
    width,
)
from kettle_bridge.jdk.strings import is_letter_or_digit

ASCII = range(128)
_OTHER_LINE_ENDS = r"\r\x85\u2028\u2029"
_RE2_MOST_REPEATS = 1000


def word_test(flags: str) -> CharTest:
    """The characters that `\\b` takes for part of a word."""
    return is_unicode_word if "U" in flags else _is_word


def _is_word(char: str) -> bool:
    return char == "_" or is_letter_or_digit(char)


def python_anchor(anchor: Anchor) -> str:
    """Any anchor but a word boundary."""
    multiline, unix = "m" in anchor.flags and anchor.kind in "^$", "d" in anchor.flags
    if anchor.kind in "^A":
        after_line = r"(?<=\n)" if unix else rf"(?<=[\n{_OTHER_LINE_ENDS}])(?!(?<=\r)\n)"
        return rf"(?:\A|{after_line})(?!\Z)" if multiline else r"\A"
    if anchor.kind == "z":
        return r"\Z"
    line_end = r"\n" if unix else rf"(?:\r\n|(?<!\r)\n|[{_OTHER_LINE_ENDS}])"
    return rf"(?={line_end}|\Z)" if multiline else rf"(?={line_end}?\Z)"


def suits_python(tree: Node) -> bool:
    """Whether `re` gives Java's matches, and has no exponential case that Java is spared."""
    for node in descendants(tree):
        if isinstance(node, Reference) or _repeats_nothing(node):
            return False
        if isinstance(node, Repeat) and (node.most is None or node.most > 3) and not _is_unambiguous(node.body):
            return False
        if isinstance(node, Enclosed):
            least, most = width(node.body)
            if (node.kind[0] == "<" and least != most) or (node.kind == ">" and sys.version_info < (3, 11)):
                return False
    return True


def suits_regex_package(tree: Node) -> bool:
    """Whether `regex` gives Java's matches, if it finishes. It reads a lookbehind from right to left."""
    nodes = descendants(tree)
    behind = (
        inner
        for node in nodes
        if isinstance(node, Enclosed) and node.kind[0] == "<"
        for inner in descendants(node.body)
    )
    has_own_rules = any(isinstance(node, Reference) or _repeats_nothing(node) for node in nodes)
    return not has_own_rules and not any(isinstance(inner, Enclosed) for inner in behind)


def suits_re2(tree: Node) -> bool:
    """Whether RE2 gives Java's matches on text in its alphabet, apart from line breaks and word boundaries."""
    return not any(
        isinstance(node, (Reference, Enclosed))
        or _repeats_nothing(node)
        or (isinstance(node, Repeat) and max(node.least, node.most or 0) > _RE2_MOST_REPEATS)
        or (isinstance(node, Anchor) and node.kind == "^" and "m" in node.flags)
        for node in descendants(tree)
    )


def has_unreliable_groups(node: Node, in_loop: bool = False) -> bool:
    """Whether Java may leave in a group what it captured on a way that failed, or in an earlier round."""
    if isinstance(node, (Series, Choice)):
        return any(has_unreliable_groups(part, in_loop) for part in node.parts)
    if not isinstance(node, (Group, Repeat, Enclosed)):
        return False
    groups = [inner for inner in descendants(node.body) if isinstance(inner, Group)]
    is_loop = isinstance(node, Repeat) and node.most != 1
    if groups and (isinstance(node, Enclosed) or (is_loop and width(node.body)[1] == 0)):
        return True
    # Java has a shortcut for loops of fixed width, which takes care of only their outermost group.
    takes_shortcut = is_loop and isinstance(node, Repeat) and node.least != node.most and not varying_parts(node.body)
    if groups and takes_shortcut and (in_loop or groups != [node.body]):
        return True
    return has_unreliable_groups(node.body, in_loop or is_loop)


def may_split_pairs(tree: Node) -> bool:
    """Whether Java, which looks behind and starts at any UTF-16 unit, may see half of a character."""
    nodes = descendants(tree)
    kinds = {node.kind for node in nodes if isinstance(node, (Anchor, Enclosed))}
    takes_pairs = any(
        isinstance(node, Char) and (node.test("\udc00") or (node.literal or "") > "\uffff") for node in nodes
    )
    return bool(kinds & {"B", "<=", "<!"} or kinds >= {"b", "!"}) and (takes_pairs or width(tree)[0] == 0)


def _repeats_nothing(node: Node) -> bool:
    """Each engine has its own rule for a loop whose body matched no text."""
    return isinstance(node, Repeat) and (node.most != 1 or node.least == 1) and width(node.body)[0] == 0


def _is_unambiguous(body: Node) -> bool:
    """Whether text can plainly be divided into repeats of this in only one way."""
    varying = varying_parts(body)
    if not varying:
        return True
    if len(varying) > 1 or not isinstance(varying[0], Repeat) or not isinstance(varying[0].body, Char):
        return False
    # Such as `(\.\w+)*`, where a separator ends each run.
    characters = [node for node in descendants(body) if isinstance(node, Char)]
    samples = [chr(code) for code in range(0x250)]
    return len(characters) > 1 and not any(
        any(one.test(char) and other.test(char) for char in samples)
        for one, other in combinations(characters, 2)
        if varying[0].body in (one, other)
    )


def translate(node: Node, alphabet: Sequence[range] = (ASCII,), re2: bool = False) -> str:
    """For RE2, group 1 is named `g1`, and so on."""

    def inner(part: Node) -> str:
        return translate(part, alphabet, re2)

    match node:
        case Char(test, literal):
            spelt = _escaped(ord(literal)) if literal and (literal.isascii() or not re2) else _class(test, alphabet)
            return re.sub(r"\\U(\w{8})", r"\\x{\1}", spelt) if re2 else spelt
        case Series(parts):
            return "".join(map(inner, parts))
        case Choice(parts):
            return f"(?:{'|'.join(map(inner, parts))})"
        case Group(body, number):
            return f"(?P<g{number}>{inner(body)})"
        case Enclosed(body, kind):
            return f"(?{kind}{inner(body)})"
        case Repeat(body, least, most, lazy):
            repeated = inner(body) if isinstance(body, Char) else f"(?:{inner(body)})"
            return f"{repeated}{{{least},{'' if most is None else most}}}{'?' * lazy}"
        case Anchor(kind) if re2:
            return {"^": r"\A", "$": r"\z", "Z": r"\z"}.get(kind, "\\" + kind)
        case Anchor("b" | "B" as kind, flags):
            word = _class(word_test(flags), alphabet)
            after_word, otherwise = ("!", "=") if kind == "b" else ("=", "!")
            return f"(?:(?<={word})(?{after_word}{word})|(?<!{word})(?{otherwise}{word}))"
    assert isinstance(node, Anchor)
    return python_anchor(node)


def _class(test: CharTest, alphabet: Sequence[range]) -> str:
    members = "".join(_members(test, codes) for codes in alphabet)
    return f"[{members}]" if members else r"[^\s\S]"


@lru_cache(4096)
def _members(test: CharTest, codes: range) -> str:
    runs = (list(run) for passes, run in groupby(codes, lambda code: test(chr(code))) if passes)
    return "".join(f"{_escaped(run[0])}-{_escaped(run[-1])}" for run in runs)


def _escaped(code: int) -> str:
    return f"\\x{code:02x}" if code < 128 else f"\\U{code:08x}"
