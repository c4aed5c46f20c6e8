import math

from kettle_bridge.jdk.numbers import parse_double
from kettle_bridge.plan.conversion import as_number
from kettle_bridge.plan.expressions import Case, Literal
from kettle_bridge.plan.functions.ordering import is_before
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import NUMBER, STRING


@step_type("NumberRange", "Number Range", error_code="NumberRange001", traits=Trait.ROW_BY_ROW)
def number_range(step: Step) -> Stream:
    """A number gets the names of all ranges that hold it. Those are the same from one bound up to the next."""
    options = step.options
    source, fallback = step.input[options.text("inputField")], options.text("fallBackValue")
    rules = [
        (parse_double(rule.text("lower_bound") or ""), parse_double(rule.text("upper_bound") or ""), rule.text("value"))
        for rule in options.all("rules/rule")
    ]

    def names_at(number: float) -> Literal:
        return Literal(",".join(name for low, high, name in rules if name and low <= number < high) or fallback, STRING)

    # In `is_before`, null is below all numbers, NaN is above them, and 0.0 is above -0.0.
    bounds = sorted({bound or -0.0 for low, high, _ in rules if low < high for bound in (low, high)})
    rows, number = step.input.compute(as_number(source), source.name)
    branches = [
        (is_before(number, Literal(bound, NUMBER)), names_at(below))
        for below, bound in zip([math.nan, *bounds], bounds, strict=False)
    ]
    holder = step.new_field(options.text("outputField"), STRING, length=255)
    return rows.append(holder, Case(tuple(branches), Literal(fallback, STRING)))
