"""Typed expressions over the columns of one row, and the way functions are defined."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from kettle_bridge.errors import UnsupportedError
from kettle_bridge.values.types import DataType, Foreign


@dataclass(frozen=True, eq=False)
class Column:
    """A value that one operator makes and that never changes afterwards. Columns are equal only to themselves."""

    type: DataType
    label: str = ""


@dataclass(frozen=True, eq=False)
class Literal:
    value: Any
    type: DataType


@dataclass(frozen=True, eq=False)
class Call:
    function: "Function"
    arguments: tuple["Expression", ...]
    options: Mapping[str, Any]
    type: DataType


@dataclass(frozen=True, eq=False)
class Case:
    """The value of the first branch whose condition is true. Whatever lies past it is not evaluated, so cannot fail."""

    branches: tuple[tuple["Expression", "Expression"], ...]
    otherwise: "Expression"

    @property
    def type(self) -> DataType:
        return self.otherwise.type


@dataclass(frozen=True, eq=False)
class Unavailable:
    """A value that cannot be made exactly. The plan is refused only if something needs it."""

    reason: str
    type: DataType


Expression = Column | Literal | Call | Case | Unavailable


@dataclass(eq=False)
class Function:
    """Calling a function on expressions makes an expression; `exact` gives its value for one row."""

    exact: Callable[..., Any]
    returns: DataType | Callable[..., DataType]
    takes_nulls: bool
    can_fail: bool
    deterministic: bool
    needs: tuple[str, ...]

    def __post_init__(self) -> None:
        self.name = self.exact.__name__
        self.__module__ = self.exact.__module__

    def __call__(self, *arguments: Expression, **options: Any) -> Call:
        for argument in arguments:
            if isinstance(argument.type, Foreign):
                raise UnsupportedError(f"Kettle has no type for {argument.type}; turn that column into text first")
        kinds = [argument.type for argument in arguments]
        return Call(
            self, arguments, options, self.returns(*kinds, **options) if callable(self.returns) else self.returns
        )

    def __reduce__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return self.name


def function(
    returns: DataType | Callable[..., DataType],
    *,
    takes_nulls: bool = False,
    can_fail: bool = True,
    deterministic: bool = True,
    needs: tuple[str, ...] = (),
) -> Callable[[Callable[..., Any]], Function]:
    """Define a function of the plan by its meaning for one row.

    Positional parameters take the row's values, and keyword-only ones take constant options that can be hashed and
    pickled. It raises `RowError` where Kettle fails. `returns` may be computed from the arguments' types and the
    options. Unless it `takes_nulls`, any null argument gives null. One that is not `deterministic` is evaluated
    once for each row, even if nothing reads its result. `needs` names the compiled packages that it imports.
    """
    return lambda exact: Function(exact, returns, takes_nulls, can_fail, deterministic, needs)


def first_type(kind: DataType, *_others: DataType, **_options: Any) -> DataType:
    """For `returns`: the type of the first argument."""
    return kind


def when(condition: Expression, then: Expression, otherwise: Expression) -> Case:
    return Case(((condition, then),), otherwise)


def parts(expression: Expression) -> tuple[Expression, ...]:
    if isinstance(expression, Case):
        return (*(part for branch in expression.branches for part in branch), expression.otherwise)
    return expression.arguments if isinstance(expression, Call) else ()


def walk(expression: Expression) -> Iterator[Expression]:
    """The expression and all within it, each once."""
    seen, pending = {expression}, [expression]
    while pending:
        yield (current := pending.pop())
        fresh = [part for part in dict.fromkeys(reversed(parts(current))) if part not in seen]
        seen.update(fresh)
        pending += fresh


def columns_in(expression: Expression) -> list[Column]:
    return [part for part in walk(expression) if isinstance(part, Column)]


def functions_in(expression: Expression) -> list[Function]:
    return [part.function for part in walk(expression) if isinstance(part, Call)]


def can_fail(expression: Expression) -> bool:
    return any(called.can_fail for called in functions_in(expression))


def is_deterministic(expression: Expression) -> bool:
    return all(called.deterministic for called in functions_in(expression))
