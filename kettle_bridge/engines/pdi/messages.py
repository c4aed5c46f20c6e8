"""Turns PDI's log and Java's stack traces into the few lines that say what went wrong."""

import re

from kettle_bridge.errors.masking import masked

_LINES_AT_EACH_END = 5
_MOST_CHARACTERS = 500
_FRAME = re.compile(r"(^|\s)(at [\w$./<>]+ ?\([^()]*\)|\.\.\. \d+ more)\s*$")
_NOISE = re.compile(r"^(Caused by: |ERROR \(version [^)]*\) : )*(org\.pentaho\.[\w.]*Exception: ?)*")


def is_stack_frame(line: str) -> bool:
    return bool(_FRAME.search(line))


def condense(text: str) -> str:
    """Keeps both ends: a step's own message comes first in its log, and the root cause last in a stack trace."""
    lines = (_NOISE.sub("", line.strip()) for line in masked(text).splitlines() if not is_stack_frame(line))
    distinct = list(dict.fromkeys(line[:_MOST_CHARACTERS] for line in lines if line))
    del distinct[_LINES_AT_EACH_END:-_LINES_AT_EACH_END]
    return "\n".join(distinct)
