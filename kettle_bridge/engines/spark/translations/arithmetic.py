"""Java's arithmetic, which wraps around where Spark's throws or gives null."""

from kettle_bridge.engines.spark.sql import Sql
from kettle_bridge.engines.spark.translations.registry import Scope, Translation, require, templates, translation
from kettle_bridge.jdk.numbers import LONG_MAX, LONG_MIN
from kettle_bridge.plan.functions import arithmetic
from kettle_bridge.values.types import BIGNUMBER, INTEGER

_CHECKED = {"+": "try_add", "-": "try_subtract", "*": "try_multiply"}
_NAN = "CAST('NaN' AS DOUBLE)"

FLOOR = "IF(rint({0}) > {0}, rint({0}) - 1D, rint({0}))"
TRUNCATE = (
    f"coalesce(try_cast({{0}} AS BIGINT), "
    f"CASE WHEN isnan({{0}}) THEN 0L WHEN {{0}} > 0 THEN {LONG_MAX}L WHEN {{0}} < 0 THEN {LONG_MIN}L END)"
)

templates(
    {
        arithmetic.divide_numbers: "coalesce({0} / IF({1} = 0, NULL, {1}), {0} * pow({1}, -1))",
        arithmetic.remainder_of_numbers: f"{{0}} % IF({{1}} = 0, {_NAN}, {{1}})",
        arithmetic.square_root: "sqrt({0})",
        arithmetic.floor: FLOOR,
        arithmetic.ceiling: f"-{FLOOR.format('(-{0})')}",
        arithmetic.truncate: TRUNCATE,
    }
)


def wrapping(operator: str, left: object, right: object) -> str:
    """Java's arithmetic on longs. Spark's throws on overflow in ANSI mode."""
    exact = f"CAST({left} AS DECIMAL(19)) {operator} CAST({right} AS DECIMAL(19))"
    return f"coalesce({_CHECKED[operator]}({left}, {right}), {low_64_bits(exact)})"


def low_64_bits(decimal: str) -> str:
    return f"CAST(pmod(({decimal}) % {2**64}BD + {2**63}BD, {2**64}BD) - {2**63}BD AS BIGINT)"


def quotient(left: object, right: object) -> str:
    """Of longs, towards zero; null for a divisor of zero."""
    return f"IF({right} = -1, {_negated(left)}, {left} DIV IF({right} IN (0, -1), NULL, {right}))"


def _negated(value: object) -> str:
    return f"coalesce(try_subtract(0L, {value}), {value})"


def _binary(operator: str) -> Translation:
    def write(_: Scope, left: Sql, right: Sql) -> str:
        require(left.type is not BIGNUMBER, "arithmetic on BigNumbers")
        return wrapping(operator, left, right) if left.type is INTEGER else f"{left} {operator} {right}"

    return write


translation(arithmetic.add)(_binary("+"))
translation(arithmetic.subtract)(_binary("-"))
translation(arithmetic.multiply)(_binary("*"))


@translation(arithmetic.divide_integers)
def _divide_integers(scope: Scope, left: Sql, right: Sql) -> str:
    scope.fail(f"{left} IS NOT NULL AND {right} = 0", "division by zero")
    return quotient(left, right)


@translation(arithmetic.remainder_of_integers)
def _remainder_of_integers(scope: Scope, left: Sql, right: Sql) -> str:
    scope.fail(f"{left} IS NOT NULL AND {right} = 0", "division by zero")
    return f"{left} % IF({right} = 0, NULL, {right})"


@translation(arithmetic.absolute)
def _absolute(_: Scope, number: Sql) -> str:
    require(number.type is not BIGNUMBER, "arithmetic on BigNumbers")
    return f"IF({number} < 0, {_negated(number)}, {number})" if number.type is INTEGER else f"abs({number})"
