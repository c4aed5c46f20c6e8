from dataclasses import dataclass
from functools import cached_property

from kettle_bridge.languages.formula.compiler import Compiler
from kettle_bridge.languages.formula.values import Kind, Plain, Value, decimal, for_each_kind, given, leaves, refusal
from kettle_bridge.plan.conversion import convert
from kettle_bridge.plan.expressions import Expression, Literal, when
from kettle_bridge.plan.functions import formula as functions
from kettle_bridge.plan.functions.logic import all_of, fail, same_integer
from kettle_bridge.plan.functions.windows import row_number, running_total
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.scripting.expression_fields import ComputedField, computed_fields, visible_fields
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import BIGNUMBER, BOOLEAN, INTEGER, STRING, KettleType


@step_type("Formula", "Formula", limits="Arrays, logarithms and trigonometry", traits=Trait.ROW_BY_ROW)
def formula(step: Step) -> Stream:
    rows, computed = step.input, computed_fields(step)
    for field in computed:
        compiler = Compiler(step, rows, visible_fields(rows, computed), field.text)
        value = compiler.compile()
        result = _Result(step, compiler, field, value)
        stored = for_each_kind(value, field.holder.type, result.stored)
        rows = compiler.rows.put(field.position, field.holder, stored)
    return rows


def _type_of(plain: Plain) -> KettleType:
    kind = BIGNUMBER if plain.kind is Kind.NUMBER else plain.value.type
    assert isinstance(kind, KettleType)
    return kind


@dataclass
class _Result:
    """How a formula's value gets into its field.

    Kettle decides that on the first row. If that row's result has the declared type, null counting as text, no row's
    result is converted: each is stored as it is, or as Java's text of it. Otherwise all are converted.
    """

    step: Step
    compiler: Compiler
    field: ComputedField
    value: Value

    def stored(self, plain: Plain) -> Expression:
        declared, kind = self.field.declared, _type_of(plain)
        result = functions.result_number(decimal(plain.value)) if plain.kind is Kind.NUMBER else plain.value
        if kind is declared is self.field.holder.type:
            return result
        converted = convert(Field(self.step.new_field("result", kind), result), self.field.holder)
        if kind is BOOLEAN and declared is not BOOLEAN:
            message = "the formula gives TRUE or FALSE, so the field's type must be Boolean"
            converted = when(self.is_first, given(result, fail(message=message, returns=converted.type)), converted)
        if declared is not STRING and all(
            leaf.kind is Kind.NOTHING or _type_of(leaf) is not declared for leaf in leaves(self.value)
        ):
            return converted
        return when(self.converts_nothing, self.unconverted(plain, result), converted)

    def unconverted(self, plain: Plain, result: Expression) -> Expression:
        kind = self.field.holder.type
        assert isinstance(kind, KettleType)
        if self.field.declared is kind is STRING and plain.kind not in (Kind.DAY, Kind.TIME):
            return self.compiler.convert.java_text(result)
        if result.type is kind and self.field.declared is not STRING:
            return result
        return given(
            result, refusal(f"a {plain.kind.value} that Kettle would leave unconverted in a {kind} field", kind)
        )

    @cached_property
    def is_first(self) -> Expression:
        self.compiler.rows, number = self.compiler.rows.window(row_number())
        return same_integer(number, Literal(1, INTEGER))

    @cached_property
    def converts_nothing(self) -> Expression:
        """The same for all rows."""
        declared, is_first = self.field.declared, self.is_first

        def differs_from_null(plain: Plain) -> Expression:
            return given(plain.value, Literal((_type_of(plain) is declared) != (declared is STRING), BOOLEAN))

        marked = all_of(for_each_kind(self.value, BOOLEAN, differs_from_null))
        zero, one = Literal(0, INTEGER), Literal(1, INTEGER)
        rows, marks = self.compiler.rows.compute(when(is_first, when(marked, one, zero), zero))
        self.compiler.rows, total = rows.window(running_total(marks))
        return same_integer(total, zero if declared is STRING else one)
