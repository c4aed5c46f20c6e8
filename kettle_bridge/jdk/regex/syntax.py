"""Parses Java's regular expressions into a tree in which no flag is left to interpret."""

import re
import unicodedata
from dataclasses import dataclass

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.jdk.regex import classes as classes
from kettle_bridge.jdk.regex.classes import CharTest
from kettle_bridge.jdk.strings import from_units, upper_char

LINE_ENDS = "\n\r\x85\u2028\u2029"
_DEEPEST_NESTING = 60
_CONTROLS = {"a": "\a", "e": "\x1b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_QUOTED = re.compile(r"\\Q(.*?)(?:\\E|\Z)|\\.", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Char:
    test: CharTest
    literal: str | None = None  # the only character that passes, if that is known


@dataclass(frozen=True, eq=False)
class Anchor:
    kind: str  # one of ^ $ A Z z b B
    flags: str = ""


@dataclass(frozen=True, eq=False)
class Series:
    parts: tuple["Node", ...]


@dataclass(frozen=True, eq=False)
class Choice:
    parts: tuple["Node", ...]


@dataclass(frozen=True, eq=False)
class Group:
    body: "Node"
    number: int


@dataclass(frozen=True, eq=False)
class Repeat:
    body: "Node"
    least: int
    most: int | None
    lazy: bool = False


@dataclass(frozen=True, eq=False)
class Enclosed:
    """A lookaround or an atomic group: once it has matched, no other way is tried."""

    body: "Node"
    kind: str  # what follows `(?`


@dataclass(frozen=True, eq=False)
class Reference:
    number: int
    flags: str


Node = Char | Anchor | Series | Choice | Group | Repeat | Enclosed | Reference


def descendants(node: Node) -> list[Node]:
    """The node and all within it."""
    if isinstance(node, (Series, Choice)):
        return [node, *(inner for part in node.parts for inner in descendants(part))]
    return [node, *descendants(node.body)] if isinstance(node, (Group, Repeat, Enclosed)) else [node]


def width(node: Node) -> tuple[int, float]:
    """The fewest and the most characters that it can match."""
    match node:
        case Char():
            return 1, 1
        case Series(parts) | Choice(parts) if parts:
            least, most = zip(*map(width, parts), strict=True)
            return (sum(least), sum(most)) if isinstance(node, Series) else (min(least), max(most))
        case Group(body) | Enclosed(body, ">"):
            return width(body)
        case Repeat(body, times, limit):
            shortest, longest = width(body)
            return shortest * times, longest * (
                float("inf") if limit is None else limit
            ) if longest and limit != 0 else 0
        case Reference():
            return 0, float("inf")
    return 0, 0


def varying_parts(body: Node) -> list[Node]:
    return [
        node
        for node in descendants(body)
        if isinstance(node, Choice) or (isinstance(node, Repeat) and node.least != node.most)
    ]


def _has_plain_limit(body: Node) -> bool:
    loops = [node for node in descendants(body) if isinstance(node, Repeat) and node.most != 1]
    return width(body)[1] < float("inf") and not any(varying_parts(loop.body) for loop in loops)


class Parser:
    """`flags` holds Java's inline letters, or L for a pattern that is plain text."""

    def __init__(self, pattern: str, flags: str) -> None:
        self.pattern = pattern
        self.text = _QUOTED.sub(lambda found: found[0] if found[1] is None else quote(found[1]), pattern)
        self.at = self.depth = self.group_count = 0
        self.flags = flags + "u" * ("U" in flags)
        self.names: dict[str, int] = {}
        self.unsure_of_marks = False

    def parse(self) -> Node:
        if "L" in self.flags:
            return Series(tuple(map(self._literal, self.pattern)))
        tree = self._choice()
        if self._peek():
            raise self._invalid("a ) closes nothing")
        return tree

    def _invalid(self, why: str) -> RowError:
        return RowError(f"the regular expression {self.pattern!r} is not valid: {why}")

    def _refused(self, what: str) -> UnsupportedError:
        return UnsupportedError(f"{what} in a regular expression is not supported: {self.pattern!r}", f"regex: {what}")

    def _peek(self) -> str:
        if "x" in self.flags:
            self._take(r"(?:[\t-\r ]|#[^\n]*)*" if "d" in self.flags else rf"(?:[\t-\r ]|#[^{LINE_ENDS}]*)*")
        return self.text[self.at : self.at + 1]

    def _take(self, expected: str) -> re.Match[str] | None:
        found = re.compile(expected, re.DOTALL | re.ASCII).match(self.text, self.at)
        self.at = found.end() if found else self.at
        return found

    def _skip(self, char: str) -> bool:
        found = self._peek() == char
        self.at += found
        return found

    def _descend(self) -> None:
        self.depth += 1
        if self.depth > _DEEPEST_NESTING:
            raise self._refused(f"nesting more than {_DEEPEST_NESTING} deep")

    def _choice(self) -> Node:
        branches = [self._series()]
        while self._skip("|"):
            branches.append(self._series())
        return branches[0] if len(branches) == 1 else Choice(tuple(branches))

    def _series(self) -> Node:
        parts = []
        while self._peek() not in ("", "|", ")"):
            if (atom := self._atom()) is not None:
                parts.append(self._repeated(atom))
        return parts[0] if len(parts) == 1 else Series(tuple(parts))

    def _repeated(self, atom: Node) -> Node:
        sign = self._peek()
        if sign == "{":
            bounds = self._take(r"\{(\d{1,10})(,?)(\d{0,10})\}")
            if not bounds:
                raise self._refused("a spaced {") if "x" in self.flags else self._invalid("a { starts no repetition")
            least, most = int(bounds[1]), int(bounds[3]) if bounds[3] else None if bounds[2] else int(bounds[1])
            if not least <= (least if most is None else most) < 2**31:
                raise self._invalid(f"{bounds[0]} is not a range")
        elif sign in ("?", "*", "+"):
            self.at += 1
            least, most = int(sign == "+"), 1 if sign == "?" else None
        else:
            return atom
        if self._skip("+"):
            return Enclosed(Repeat(atom if isinstance(atom, Char) else Enclosed(atom, ">"), least, most), ">")
        return Repeat(Enclosed(atom, ">") if atom is _LINE_BREAK else atom, least, most, self._skip("?"))

    def _atom(self) -> Node | None:
        char = self._peek()
        if char == "{":
            return Series(())
        self.at += 1
        if char in "?*+":
            raise self._invalid(f"{char} has nothing to repeat")
        if char == "(":
            return self._group()
        if char == "[":
            return Char(self._class())
        if char in "^$":
            return Anchor(char, self.flags)
        if char == ".":
            excluded = "" if "s" in self.flags else "\n" if "d" in self.flags else LINE_ENDS
            return Char(classes.opposite(excluded.__contains__))
        return self._escape() if char == "\\" else self._literal(char)

    def _literal(self, char: str) -> Char:
        has_cases = char.swapcase() != char or upper_char(char) != char
        if "i" in self.flags and has_cases:
            return Char(classes.same_letter(char, "u" in self.flags))
        return Char(char.__eq__, char)

    def _group(self) -> Node | None:
        outer_flags, kind, number = self.flags, ":", 0
        if not self._skip("?"):
            number = self.group_count = self.group_count + 1
        elif found := self._take("<?[=!]|>"):
            kind = found[0]
        elif (found := self._take("<([A-Za-z][A-Za-z0-9]*)>")) and found[1] not in self.names:
            number = self.group_count = self.names[found[1]] = self.group_count + 1
        elif not found and (found := self._take("([idmsuxUc]*)(?:-([idmsuxUc]*))?([:)])")):
            on, off = ((letters or "").replace("U", "Uu") for letters in found.group(1, 2))
            if "c" in on:
                raise self._refused("canonical equivalence")
            self.flags = "".join(sorted(set(self.flags + on) - set(off)))
            if found[3] == ")":
                return None
        else:
            raise self._invalid("(? starts no known kind of group")
        self._descend()
        body = self._choice()
        if not self._skip(")"):
            raise self._invalid("a group is not closed")
        self.flags, self.depth = outer_flags, self.depth - 1
        if kind.startswith("<") and not _has_plain_limit(body):
            raise self._refused("a lookbehind without an obvious greatest length")
        return Group(body, number) if number else Series((body,)) if kind == ":" else Enclosed(body, kind)

    def _escape(self) -> Node:
        if self._take(r"[XG]|b\{g\}"):
            raise self._refused(r"\X, \G or \b{g}")
        if found := self._take("[AZzbB]"):
            return Anchor(found[0], self.flags)
        if self._take("R"):
            return _LINE_BREAK
        if (found := self._take("k<([A-Za-z0-9]+)>")) and found[1] in self.names:
            return Reference(self.names[found[1]], self.flags)
        if found:
            raise self._invalid(f"no group is named {found[1]}")
        if found := self._take("[1-9]"):
            number = found[0]
            while (digit := self._peek()).isascii() and digit.isdigit() and int(number + digit) <= self.group_count:
                number, self.at = number + digit, self.at + 1
            return Reference(int(number), self.flags)
        escaped = self._escaped_characters()
        return self._literal(escaped) if isinstance(escaped, str) else Char(escaped)

    def _escaped_characters(self) -> str | CharTest:
        """What follows a backslash, inside a class or out: one character, or a class."""
        if found := self._take("[dDsSwWhHvV]"):
            return classes.shorthand(found[0], "U" in self.flags)
        if found := self._take(r"([pP])(?:\{([^}]+)\}|([^{]))"):
            test = classes.named_class(found[2] or found[3], "i" in self.flags, "U" in self.flags)
            self.unsure_of_marks |= classes.needs_alphabetic_table(test)
            return test if found[1] == "p" else classes.opposite(test)
        if found := self._take("0([0-3][0-7][0-7]|[0-7][0-7]?)"):
            return chr(int(found[1], 8))
        if found := self._take(r"u([dD][89abAB][\da-fA-F]{2})\\u([dD][c-fC-F][\da-fA-F]{2})"):
            return from_units(chr(int(found[1], 16)) + chr(int(found[2], 16)))
        if found := self._take(r"x([\da-fA-F]{2})|u([\da-fA-F]{4})|x\{0*((?:10|[\da-fA-F])?[\da-fA-F]{1,4})\}"):
            return chr(int(found[1] or found[2] or found[3], 16))
        if found := self._take("c(.)"):
            return chr(ord(found[1]) ^ 64)
        if found := self._take(r"N\{([^}]+)\}"):
            try:
                return unicodedata.lookup(found[1])
            except KeyError:
                raise self._refused(f"the character name {found[1]}") from None
        if found := self._take("[aefnrt]|[^A-Za-z0-9]"):
            return _CONTROLS.get(found[0], found[0])
        raise self._invalid(f"\\{self.text[self.at : self.at + 1]} is not an escape")

    def _class(self) -> CharTest:
        self._descend()
        negated = self._take(r"\^")
        operands: list[list[CharTest]] = [[]]
        while operands == [[]] or not self._skip("]"):
            if self._peek() and self._take("&&"):
                if not operands[-1] or self._peek() in "&]":
                    raise self._refused("&& with nothing on one side")
                operands.append([])
            else:
                operands[-1].append(self._class() if self._skip("[") else self._class_member())
        self.depth -= 1
        unions = [classes.either(*members) for members in operands]
        test = unions[0] if len(unions) == 1 else lambda char: all(union(char) for union in unions)
        return classes.opposite(test) if negated else test

    def _class_member(self) -> CharTest:
        first = self._class_character()
        if not isinstance(first, str):
            return first
        if self._peek() != "-" or not self._take(r"-(?![\[\]])"):
            return self._literal(first).test
        last = self._class_character()
        if not isinstance(last, str) or last < first:
            raise self._invalid(f"the range from {first!r} has no proper end")
        return classes.character_range(first, last, "i" in self.flags, "u" in self.flags)

    def _class_character(self) -> str | CharTest:
        char = self._peek()
        if not char:
            raise self._invalid("a [ is not closed")
        self.at += 1
        if char == "\\" and self._take(r"v(?=-)"):
            return "\v"
        return self._escaped_characters() if char == "\\" else char


def quote(text: str) -> str:
    """A pattern that matches exactly this text."""
    return "".join(char if char.isalpha() else f"\\x{{{ord(char):x}}}" for char in text)


_LINE_BREAK = Choice(
    (Series((Char("\r".__eq__, "\r"), Char("\n".__eq__, "\n"))), Char(classes.shorthand("v", unicode_classes=False)))
)
