"""Parses SQL as Kettle holds it: with `?` parameters, and with variables that may have no value."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

MAX_LENGTH = 500_000
_LONGEST_WORDING = 60

_VARIABLE = re.compile(r"\$\{[^}]{0,200}\}|%%[^%\s]{1,200}%%")
# Quoted text and comments, in which a question mark is only that; or else a question mark.
_PARAMETER = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?(?:\*/|$)|(\?)""", re.DOTALL)
_VARIABLE_MARK = re.compile(r"kettle_variable_(\d+)_", re.IGNORECASE)
_PARAMETER_MARK = re.compile(r"kettle_parameter_(\d+)_", re.IGNORECASE)
_LONE_VARIABLE = re.compile(r"(?<![\w.'\"`])kettle_variable_\d+_(?![\w.'\"`])")
_OTHER_DIALECTS = (None, "mysql", "postgres", "tsql", "oracle")


class SqlText:
    """`statements` is empty and `problem` says why if it cannot be parsed."""

    def __init__(self, sql: str, dialect: str | None, pastes_parameters: bool = False) -> None:
        self.statements: list[exp.Expression] = []
        self.is_complete = False
        self.problem: str | None = None
        self._dialect = dialect
        self._variables = list(dict.fromkeys(_VARIABLE.findall(sql)))
        if len(sql) > MAX_LENGTH:
            self.problem = f"its SQL is longer than the limit of {MAX_LENGTH:,} characters"
            return
        marked = self._marked(sql, pastes_parameters)
        # A variable may stand for a whole clause, and then the rest still says much.
        for text in dict.fromkeys((marked, _LONE_VARIABLE.sub("", marked))):
            for self._dialect in dict.fromkeys((dialect, *_OTHER_DIALECTS)):
                if statements := self._parsed(text):
                    self.statements, self.is_complete, self.problem = statements, text == marked, None
                    return

    def restored(self, name: str) -> str:
        name = _VARIABLE_MARK.sub(lambda mark: self._variables[int(mark[1]) % len(self._variables)], name)
        return _PARAMETER_MARK.sub("?", name)

    def of(self, expression: exp.Expression) -> str:
        with _silence():
            return self.restored(expression.sql(self._dialect, comments=False))

    def wording(self, expression: exp.Expression) -> str:
        text = self.of(expression)
        if len(text) <= _LONGEST_WORDING:
            return text
        name = expression.name if isinstance(expression, exp.Anonymous) else expression.key
        return f"{name.upper()}(...)" if isinstance(expression, exp.Func) else "SQL expression"

    @staticmethod
    def parameters_in(text: str) -> list[str]:
        return _PARAMETER_MARK.findall(text)

    @staticmethod
    def is_variable(name: str) -> bool:
        return bool(_VARIABLE_MARK.fullmatch(name))

    def _marked(self, sql: str, pastes_parameters: bool) -> str:
        """Variables and parameters as plain identifiers, which any dialect takes anywhere."""
        numbers = {variable: number for number, variable in enumerate(self._variables)}
        sql = _VARIABLE.sub(lambda variable: f"kettle_variable_{numbers[variable[0]]}_", sql)
        marks = (f"kettle_parameter_{number}_" for number in range(len(sql)))
        if pastes_parameters:
            return re.sub(r"\?", lambda _: next(marks), sql)
        return _PARAMETER.sub(lambda found: f" {next(marks)} " if found[1] else found[0], sql)

    def _parsed(self, sql: str) -> list[exp.Expression]:
        try:
            with _silence():
                return [statement for statement in sqlglot.parse(sql, self._dialect) if statement]  # type: ignore[misc]
        except (SqlglotError, RecursionError) as error:
            # The error's own text quotes the SQL, perhaps with half a password.
            line = next((f" at line {each['line']}" for each in getattr(error, "errors", ()) if each["line"]), "")
            self.problem = self.problem or f"its SQL cannot be parsed{line}"
            return []


@contextmanager
def _silence() -> Iterator[None]:
    """sqlglot logs the statements that it does not know, passwords and all."""

    def refuse(_: logging.LogRecord) -> bool:
        return False

    logger = logging.getLogger("sqlglot")
    logger.addFilter(refuse)
    try:
        yield
    finally:
        logger.removeFilter(refuse)
