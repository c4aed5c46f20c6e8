"""Java's operators."""

from collections.abc import Container

from kettle_bridge.errors import RowError
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.jdk.numbers import wrap_int, wrap_long
from kettle_bridge.languages.java.typed import Typed, not_supported, promoted
from kettle_bridge.plan.expressions import Call, Case, Column, Expression, Literal, can_fail, columns_in, when
from kettle_bridge.plan.functions import arithmetic, java, text
from kettle_bridge.plan.functions.choice import refuse
from kettle_bridge.plan.functions.conversion import is_empty
from kettle_bridge.plan.functions.logic import all_of, any_of, is_null, negate
from kettle_bridge.plan.functions.ordering import is_before, is_same
from kettle_bridge.values.types import BOOLEAN, INTEGER, NUMBER

_TRUE, _FALSE = Literal(True, BOOLEAN), Literal(False, BOOLEAN)
_FOR_ANY_NUMBER = {"+": arithmetic.add, "-": arithmetic.subtract, "*": arithmetic.multiply}
_FOR_DOUBLES = _FOR_ANY_NUMBER | {"/": arithmetic.divide_numbers, "%": arithmetic.remainder_of_numbers}
_FOR_WHOLE_NUMBERS = _FOR_ANY_NUMBER | {"/": arithmetic.divide_integers, "%": arithmetic.remainder_of_integers}


def prefix(operator: str, operand: Typed) -> Typed:
    if operator == "!" and operand.primitive_type == "boolean":
        return Typed(negate(operand.present()), "boolean")
    if operator == "!" or not operand.is_numeric or (operator == "~" and operand.primitive_type == "double"):
        raise not_supported(f"{operator} on a {operand.type}")
    kind = promoted(operand)
    value = Typed(operand.converted(kind), kind)
    if operator == "+":
        return value
    if operator == "-" and isinstance(value.value, Literal):
        wrap = {"int": wrap_int, "long": wrap_long, "double": float}[kind]
        return Typed(Literal(wrap(-value.value.value), value.value.type), kind)
    minus_one = Typed(Literal(-1.0, NUMBER) if kind == "double" else Literal(-1, INTEGER), kind)
    return _on_numbers("*" if operator == "-" else "^", value, minus_one)


def infix(operator: str, left: Typed, right: Typed, environment: Environment, unshared: Container[Column]) -> Typed:
    """`unshared` holds the columns whose objects no other value can be."""
    if operator == "+" and "String" in (left.type, right.type):
        first = left.text(environment)
        earlier = first.arguments if isinstance(first, Call) and first.function is text.concat else (first,)
        return Typed(text.concat(*earlier, right.text(environment)), "String")
    if operator in ("==", "!=") and not (left.is_primitive or right.is_primitive):
        same = _same_object(left, right, unshared)
        return Typed(same if operator == "==" else negate(same), "boolean")
    if left.primitive_type == right.primitive_type == "boolean":
        return Typed(_on_booleans(operator, left.present(), right.present()), "boolean")
    if left.is_numeric and right.is_numeric:
        return _on_numbers(operator, left, right)
    raise not_supported(f"{operator} on a {left.type} and a {right.type}")


def conditional(condition: Typed, then: Typed, otherwise: Typed) -> Typed:
    if condition.primitive_type != "boolean":
        raise not_supported(f"a {condition.type} as a condition")
    types = (then.type, otherwise.type)
    if not columns_in(condition.value) and then.type != otherwise.type:
        raise not_supported("a constant condition between values of different types")
    if "null" in types:
        other = otherwise if then.type == "null" else then
        if other.is_primitive:
            raise RowError(
                f"Kettle's Java cannot choose between null and a {other.type}. Wrap it, as in Long.valueOf()."
            )
        kind, null = other.type, Typed(Literal(None, other.value.type), other.type, True)
        then, otherwise = (null, other) if then.type == "null" else (other, null)
    elif then.type == otherwise.type:
        kind = then.type
    elif then.primitive_type == otherwise.primitive_type or (
        then.is_numeric and otherwise.is_numeric and "char" not in types
    ):
        kind = promoted(then, otherwise) if then.is_numeric else "boolean"
        then, otherwise = Typed(then.converted(kind), kind), Typed(otherwise.converted(kind), kind)
    else:
        raise not_supported(f"choosing between a {then.type} and a {otherwise.type}")
    later = otherwise.value if isinstance(otherwise.value, Case) else Case((), otherwise.value)
    chosen = Case(((condition.present(), then.value), *later.branches), later.otherwise)
    return Typed(chosen, kind, then.may_be_null or otherwise.may_be_null)


def _on_booleans(operator: str, left: Expression, right: Expression) -> Expression:
    if operator in ("&&", "||") and can_fail(right):
        return when(left, right, _FALSE) if operator == "&&" else when(left, _TRUE, right)
    if operator in ("&&", "&", "||", "|"):
        return (all_of if operator[0] == "&" else any_of)(left, right)
    if operator not in ("==", "!=", "^"):
        raise not_supported(f"{operator} on booleans")
    return is_same(left, right) if operator == "==" else negate(is_same(left, right))


def _on_numbers(operator: str, left: Typed, right: Typed) -> Typed:
    kind = promoted(left, right)
    first, second = left.converted(kind), right.converted(kind)
    if operator in java.COMPARISONS:
        if kind == "double":
            return Typed(java.compare_numbers(first, second, operator=operator), "boolean")
        return Typed(compared(operator, first, second), "boolean")
    if operator in _FOR_DOUBLES:
        result = (_FOR_DOUBLES if kind == "double" else _FOR_WHOLE_NUMBERS)[operator](first, second)
        return Typed(java.low_32_bits(result) if kind == "int" else result, kind)
    # Janino does not unbox for these.
    is_boxed = operator in ("&", "|", "^") and not (left.is_primitive and right.is_primitive)
    if kind == "double" or operator in ("&&", "||") or is_boxed:
        raise not_supported(f"{operator} on a {left.type} and a {right.type}")
    if operator[0] in "<>":
        kind = promoted(left)
    return Typed(java.bitwise(first, second, operator=operator, bits=32 if kind == "int" else 64), kind)


def compared(operator: str, left: Expression, right: Expression) -> Expression:
    """Of two plain keys that are not null."""
    if operator in ("==", "!="):
        answer = is_same(left, right)
    else:
        answer = is_before(left, right) if operator in ("<", ">=") else is_before(right, left)
    return negate(answer) if operator in ("!=", "<=", ">=") else answer


def _same_object(left: Typed, right: Typed, unshared: Container[Column]) -> Expression:
    """Unequal values are different objects. Whether equal ones are depends on where they came from."""
    if "null" in (left.type, right.type):
        return is_null((left if right.type == "null" else right).value)
    if left.type != right.type or left.type not in ("String", "Long", "Integer", "Double", "Boolean", "Date"):
        raise not_supported(f"== on a {left.type} and a {right.type}")
    if left.value is right.value or (isinstance(left.value, Literal) and isinstance(right.value, Literal)):
        return is_same(left.value, right.value)
    branches = [(negate(is_same(left.value, right.value)), _FALSE), (is_null(left.value), _TRUE)]
    sides = [side.value for side in (left, right)]
    if left.type == "String" and any(isinstance(side, Literal) for side in sides) and any(s in unshared for s in sides):
        branches.append((negate(is_empty(left.value)), _FALSE))
    reason = f"== on two equal {left.type} objects is not supported, since it depends on their origin; use equals()"
    return Case(tuple(branches), refuse(reason=reason, returns=BOOLEAN))
