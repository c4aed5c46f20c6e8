"""Matches a parsed Java pattern directly, for those that Python's `re` would get wrong or never finish.

It never tries a loop twice from the same place, so `(a+)+b` takes no exponential time.
"""

import re
from typing import Any, NamedTuple

from kettle_bridge.jdk.regex.syntax import Anchor, Char, Choice, Enclosed, Group, Node, Reference, Repeat, Series, width
from kettle_bridge.jdk.regex.translation import python_anchor, word_test
from kettle_bridge.jdk.strings import fold_case, is_letter_or_digit, is_mark

# The start and end of each group, the whole match first; -1 for a group that took no part.
Spans = tuple[tuple[int, int], ...]
# What is left to match: None, or a pair of the next item and the rest.
Agenda = tuple[Any, Any] | None


class _Close(NamedTuple):
    number: int
    start: int


class _Again(NamedTuple):
    repeat: Repeat
    done: int
    start: int  # of the round that has just ended


class Matcher:
    """For one search in one text."""

    def __init__(self, text: str, group_count: int, has_references: bool) -> None:
        self.text = text
        self.unset: Spans = ((-1, -1),) * (group_count + 1)
        # What a reference matches depends on the way taken, so a place that failed once may not fail again.
        self.remembers = not has_references

    def search(self, tree: Node, start: int, whole: bool = False) -> Spans | None:
        tried: set[Any] = set()
        for at in [start] if whole else range(start, len(self.text) + 1):
            if found := self._run(tree, at, self.unset, len(self.text) if whole else None, tried):
                return ((at, found[0]), *found[1][1:])
        return None

    def _run(self, node: Node, at: int, spans: Spans, end: int | None, tried: set[Any]) -> tuple[int, Spans] | None:
        text = self.text
        ways: list[tuple[Agenda, int, Spans]] = [((node, None), at, spans)]
        while ways:
            agenda, at, spans = ways.pop()
            while agenda is not None:
                item, agenda = agenda
                match item:
                    case Char(test):
                        if at == len(text) or not test(text[at]):
                            break
                        at += 1
                    case Series(parts):
                        for part in reversed(parts):
                            agenda = (part, agenda)
                    case Choice(parts):
                        ways += [((part, agenda), at, spans) for part in reversed(parts)]
                        break
                    case Group(body, number):
                        agenda = (body, (_Close(number, at), agenda))
                    case _Close(number, start):
                        spans = (*spans[:number], (start, at), *spans[number + 1 :])
                    case Repeat():
                        agenda = (_Again(item, 0, -1), agenda)
                    case _Again():
                        ways += [(way, at, spans) for way in self._rounds(item, agenda, at, tried)]
                        break
                    case _:
                        if not (found := self._once(item, at, spans)):
                            break
                        at, spans = found
            else:
                if end in (None, at):
                    return at, spans
        return None

    def _rounds(self, again: _Again, rest: Agenda, at: int, tried: set[Any]) -> list[Agenda]:
        """The ways on from the end of a round, the preferred one last."""
        repeat, done, start = again
        if at == start or done == repeat.most:
            return [rest]
        if self.remembers:
            place = (repeat, done, at, _outline(rest, at))
            if place in tried:
                return []
            tried.add(place)
        count = min(done + 1, repeat.least) if repeat.most is None else done + 1
        another = (repeat.body, (_Again(repeat, count, at), rest))
        return [another] if done < repeat.least else [another, rest] if repeat.lazy else [rest, another]

    def _once(self, node: Node, at: int, spans: Spans) -> tuple[int, Spans] | None:
        """Match a node that leaves nothing to come back to."""
        if isinstance(node, Anchor):
            return (at, spans) if self._is_at(node, at) else None
        if isinstance(node, Reference):
            start, end = spans[node.number] if node.number < len(spans) else (-1, -1)
            wanted, found = self.text[start:end], self.text[at : at + end - start]
            if "i" in node.flags:
                wanted, found = (_folded(text, "u" in node.flags) for text in (wanted, found))
            return (at + end - start, spans) if start >= 0 and wanted == found else None
        assert isinstance(node, Enclosed)
        if node.kind.startswith("<"):
            least, most = width(node.body)
            starts = range(at - least, max(at - int(most), 0) - 1, -1)
            inside = next(filter(None, (self._run(node.body, start, spans, at, set()) for start in starts)), None)
        else:
            inside = self._run(node.body, at, spans, None, set())
        if node.kind.endswith("!"):
            return None if inside else (at, spans)
        return inside if node.kind == ">" or not inside else (at, inside[1])

    def _is_at(self, anchor: Anchor, at: int) -> bool:
        if anchor.kind in "bB":
            return (self._in_word(at - 1, anchor.flags) != self._in_word(at, anchor.flags)) == (anchor.kind == "b")
        return re.compile(python_anchor(anchor)).match(self.text, at) is not None

    def _in_word(self, at: int, flags: str) -> bool:
        if not 0 <= at < len(self.text):
            return False
        if word_test(flags)(self.text[at]):
            return True
        while at > 0 and is_mark(self.text[at]):
            at -= 1
        return is_letter_or_digit(self.text[at])


def _outline(agenda: Agenda, at: int) -> tuple[Any, ...]:
    """All about the enclosing loops that decides whether the rest can match."""
    loops = []
    while agenda is not None:
        item, agenda = agenda
        if isinstance(item, _Again):
            loops.append((item.done, item.start == at))
    return tuple(loops)


def _folded(text: str, unicode_case: bool) -> str:
    return fold_case(text) if unicode_case else "".join(char.lower() if char.isascii() else char for char in text)
