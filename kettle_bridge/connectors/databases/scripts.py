"""SQL text: a script's statements as PDI finds them, and a statement's parameter marks as drivers do."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from kettle_bridge.connectors.databases.driver import DatabaseError

_COMMENT = r"--[^\r\n]*|/\*.*?(?:\*/|\Z)"
_BLANKS = "".join(map(chr, range(33)))
# What hides a `?` from each protocol's driver.
_HIDING = {
    "postgresql": r"""(?<![\w$])[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|(?<![\w$])(\$(?:[^\W\d]\w*)?\$).*?\1|\?\?""",
    "mysql": r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|#[^\r\n]*""",
    "": r"""'[^']*'|"[^"]*"|`[^`]*`""",
}


def statements_of(script: str, backslash_escapes: bool = True) -> list[str]:
    """Split at each `;` outside quotes and comments. PDI knows no other quoting, so a function's body is split too."""
    escape = r"\\\\|\\{0}|" if backslash_escapes else ""
    hidden = "|".join(f"{quote}(?:{escape.format(quote)}[^{quote}])*{quote}?" for quote in "'\"")
    pieces = _split(script, re.finditer(f"{hidden}|{_COMMENT}|;", script, re.S), ";")
    return list(filter(None, (without_comments(piece, backslash_escapes) for piece in pieces)))


def without_comments(sql: str, backslash_escapes: bool = True) -> str:
    """Optimizer hints, `/*+ ... */`, stay."""
    escape = r"\\{0}|" if backslash_escapes else ""
    hidden = "|".join(f"{quote}(?:{escape.format(quote)}[^{quote}])*{quote}?" for quote in "'\"")
    pattern = rf"({hidden})|--[^\r\n]*|/\*(?!\+).*?(?:\*/|\Z)"
    return re.sub(pattern, lambda match: match[1] or "", sql, flags=re.S).strip(_BLANKS)


def between_marks(sql: str, protocol: str, mark: str = "?") -> tuple[str, ...]:
    """The texts before, between and after the marks that the protocol's driver sees."""
    return (_cached_between_marks if len(sql) < 10_000 else _between_marks)(sql, protocol, mark)


def with_marks_replaced(sql: str, protocol: str, values: Iterable[str]) -> str:
    pieces, given = between_marks(sql, protocol), list(values)
    if len(given) != len(pieces) - 1:
        raise DatabaseError(
            f"the statement has {len(pieces) - 1} parameter marks (?) but gets {len(given)} values. Make them agree."
        )
    return "".join([piece + value for piece, value in zip(pieces, [*given, ""], strict=True)])


def code_of(sql: str, protocol: str) -> str:
    """In lower case, without comments and quoted text, for telling what kind of statement it is."""
    return re.sub(f"{_HIDING.get(protocol, _HIDING[''])}|{_COMMENT}", " _ ", sql, flags=re.S).lower().lstrip(" _\t\r\n")


def _between_marks(sql: str, protocol: str, mark: str) -> tuple[str, ...]:
    pattern = f"{_HIDING.get(protocol, _HIDING[''])}|{_COMMENT}|{re.escape(mark)}"
    return tuple(_split(sql, re.finditer(pattern, sql, re.S), mark))


_cached_between_marks = lru_cache(maxsize=256)(_between_marks)


def _split(text: str, matches: Iterable[re.Match[str]], mark: str) -> Iterator[str]:
    start = 0
    for match in matches:
        if match[0] == mark:
            yield text[start : match.start()]
            start = match.end()
    yield text[start:]
