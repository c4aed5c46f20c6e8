"""What the compilers of formulas and Java expressions share: a parser, and their view of the step."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Protocol

from kettle_bridge.errors import StepError, UnsupportedError
from kettle_bridge.jdk.environment import Environment

if TYPE_CHECKING:
    from lark import Lark, Tree

LONGEST_EXPRESSION = 100_000


class ExpressionStep(Protocol):
    """The step that an expression stands in."""

    has_error_hop: bool
    may_have_more_fields: bool

    @property
    def environment(self) -> Environment: ...

    def error(self, message: str) -> StepError: ...

    def unsupported(self, message: str, feature: str = "") -> UnsupportedError: ...


def parse_expression(package: str, text: str) -> "Tree | int":
    """By the grammar in that package. Gives the tree, or the position of the first character that does not fit."""
    from lark import UnexpectedInput

    if len(text) > LONGEST_EXPRESSION:
        raise UnsupportedError(f"an expression is longer than {LONGEST_EXPRESSION:,} characters", "long expression")
    try:
        return _parser(package).parse(text)
    except UnexpectedInput as error:
        return max(0, error.pos_in_stream or 0)


@cache
def _parser(package: str) -> "Lark":
    from lark import Lark

    return Lark((files(package) / "grammar.lark").read_text(encoding="utf-8"), parser="lalr", lexer="basic")
