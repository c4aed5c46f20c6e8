"""Values pasted into SQL, for the one step that does so, and SQL's LIKE."""

import re

from kettle_bridge.plan.expressions import function
from kettle_bridge.values.types import BOOLEAN, STRING

# For each family of databases: the opening quote, and what stands for a quote, a line feed and a carriage return.
_QUOTING = {
    "POSTGRESQL": ("E'", "''", "\\n", "\\r"),
    "MYSQL": ("'", "\\'", "\\n", "\\r"),
    "ORACLE": ("'", "''", "'||chr(13)||'", "'||chr(10)||'"),
}


@function(STRING, takes_nulls=True, can_fail=False)
def pasted(*texts: str | None, pieces: tuple[str, ...], quoted: tuple[bool, ...], family: str) -> str:
    """The texts between the pieces. Those to be `quoted` are so by PDI's rule, which leaves backslashes alone."""
    opening, *escapes = _QUOTING.get(family, ("'", "''", "\\n", "\\r"))
    table = dict(zip(map(ord, "'\n\r"), escapes, strict=True))
    values = [
        f"{opening}{(text or '').translate(table)}'" if quotes else text or ""
        for text, quotes in zip(texts, quoted, strict=True)
    ]
    return "".join(piece + value for piece, value in zip(pieces, [*values, ""], strict=False))


@function(BOOLEAN, can_fail=False)
def is_like(text: str, pattern: str) -> bool:
    """`%` is any text and `_` any character, unless a backslash comes before."""
    parts = [""]
    for token in re.findall(r"\\.|.", pattern, re.S):
        if token == "%":
            parts.append("")
        else:
            parts[-1] += "." if token == "_" else re.escape(token[-1])
    # Each part is taken at its first place, so no pattern takes long.
    parts[-1] += r"\Z"
    found = re.compile(parts[0], re.S).match(text)
    for part in parts[1:]:
        found = found and re.compile(part, re.S).search(text, found.end())
    return bool(found)
