"""How a function of the plan gets a Spark translation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from kettle_bridge.engines.spark.sql import Sql, text
from kettle_bridge.plan.expressions import Function


class NoTranslationError(Exception):
    """Spark has no exact SQL for this, so it runs on the Arrow engine. The message says why."""


@dataclass
class Scope:
    """What a translation can do besides giving its value."""

    bind: Callable[[str], str]  # names an expression, so that it is computed once
    failures: list[tuple[str, str]] = field(default_factory=list)

    def fail(self, condition: str, *message: str | Sql) -> None:
        """Rows where the condition is true fail. The message is made of plain texts and of values."""
        pieces = [text(piece) if isinstance(piece, str) else f"CAST({piece} AS STRING)" for piece in message]
        self.failures.append((condition, f"concat_ws('', {', '.join(pieces)})"))


Translation = Callable[..., str | Sql]
TRANSLATIONS: dict[Function, Translation] = {}


def translation(function: Function) -> Callable[[Translation], Translation]:
    """Register a translation: it takes a `Scope`, a `Sql` for each argument, and the function's options.

    Its SQL gives exactly the function's value, for nulls too, and never throws, whether ANSI mode is on or off.
    For types or options where there is no such SQL it raises `NoTranslationError`.
    """

    def register(write: Translation) -> Translation:
        TRANSLATIONS[function] = write
        return write

    return register


def templates(table: Mapping[Function, str]) -> None:
    """Register translations that only put their arguments and whole-number options into a text."""

    def filling(template: str) -> Translation:
        def write(_: Scope, *arguments: Sql, **options: Any) -> str:
            return template.format(*arguments, **options)

        return write

    TRANSLATIONS.update({function: filling(template) for function, template in table.items()})


def require(condition: object, what: str) -> None:
    if not condition:
        raise NoTranslationError(f"Spark has no exact form for {what}")
