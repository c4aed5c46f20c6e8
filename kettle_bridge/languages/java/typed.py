"""A value with its Java type, and Java's conversions between types."""

from dataclasses import dataclass

from kettle_bridge.errors import UnsupportedError
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.languages.java_text import java_text_of
from kettle_bridge.plan.expressions import Column, Expression, Literal
from kettle_bridge.plan.functions import arithmetic, conversion, java
from kettle_bridge.plan.functions.logic import coalesce
from kettle_bridge.plan.stream import Field
from kettle_bridge.values.fields import new_field
from kettle_bridge.values.types import BIGNUMBER, BOOLEAN, DATE, INTEGER, NUMBER, STRING, TIMESTAMP, KettleType

CLASSES = {
    STRING: "String",
    INTEGER: "Long",
    NUMBER: "Double",
    BIGNUMBER: "BigDecimal",
    BOOLEAN: "Boolean",
    DATE: "Date",
    TIMESTAMP: "Timestamp",
}
BOXES = {"int": "Integer", "long": "Long", "double": "Double", "boolean": "Boolean"}
UNBOXED = {box: primitive for primitive, box in BOXES.items()}
# Each widens to the later ones.
NUMERIC = ("char", "int", "long", "double")


@dataclass(frozen=True)
class Typed:
    value: Expression
    type: str  # a primitive type, a class without its package, or "null"
    may_be_null: bool = False

    @property
    def is_primitive(self) -> bool:
        return self.type in (*NUMERIC, "boolean")

    @property
    def primitive_type(self) -> str:
        return UNBOXED.get(self.type, self.type)

    @property
    def is_numeric(self) -> bool:
        return self.primitive_type in NUMERIC

    def present(self) -> Expression:
        """The value, failing where it is null."""
        if not self.may_be_null:
            return self.value
        return java.not_null(self.value, name=f"'{self.value.label}'" if isinstance(self.value, Column) else "a value")

    def converted(self, primitive: str) -> Expression:
        """Unboxed, then widened or narrowed."""
        value, source = self.present(), self.primitive_type
        if source == primitive:
            return value
        if primitive == "double":
            if isinstance(value, Literal):
                return Literal(float(value.value), NUMBER)
            return conversion.cast(value, source=INTEGER, target=NUMBER)
        if source == "double":
            value = arithmetic.truncate(value) if primitive == "long" else java.truncate_to_int(value)
        if primitive == "char":
            return java.bitwise(value, Literal(0xFFFF, INTEGER), operator="&", bits=32)
        return java.low_32_bits(value) if (source, primitive) == ("long", "int") else value

    def text(self, environment: Environment) -> Expression:
        """As `String.valueOf` gives it."""
        if self.type == "char":
            return java.unit_text(self.value)
        if not isinstance(self.value.type, KettleType) or (self.type[0].isupper() and self.type not in _PRINTABLE):
            raise not_supported(f"the text of a {self.type}")
        text = java_text_of(Field(new_field("value", self.value.type, environment), self.value))
        return coalesce(text, Literal("null", STRING)) if self.may_be_null else text


_PRINTABLE = (*CLASSES.values(), "Integer")


def promoted(*operands: Typed) -> str:
    """The type in which numbers are computed together."""
    return max("int", *(operand.primitive_type for operand in operands), key=NUMERIC.index)


def not_supported(what: str) -> UnsupportedError:
    return UnsupportedError(f"{what} is not supported in a Java expression", f"Java: {what}")
