"""One validation of the Data Validator, as the checks that a row can fail."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from kettle_bridge.documents.element import Element
from kettle_bridge.jdk.numbers import parse_long
from kettle_bridge.jdk.regex.pattern import compile_java
from kettle_bridge.plan.conversion import as_string, is_missing
from kettle_bridge.plan.expressions import Expression, Literal, can_fail
from kettle_bridge.plan.field_comparison import equal, greater, less
from kettle_bridge.plan.functions.conversion import java_string
from kettle_bridge.plan.functions.logic import any_of, fail, greater_integer, is_null, negate
from kettle_bridge.plan.functions.messages import fill_in
from kettle_bridge.plan.functions.predicates import ends_with, starts_with
from kettle_bridge.plan.functions.regex import matches
from kettle_bridge.plan.functions.text import length
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.conditions import both
from kettle_bridge.steps.common.typed_constants import reading
from kettle_bridge.steps.context import Step
from kettle_bridge.values.conversion import NUMERIC, convert_value
from kettle_bridge.values.fields import FieldHolder, retyped
from kettle_bridge.values.java_messages import described_type
from kettle_bridge.values.types import BOOLEAN, INTEGER, STRING

Wording = tuple[str | Expression, ...]

# The option, its test, the answer that fails, the error's number, and its wording.
_AFFIX_CHECKS = (
    ("start_string", starts_with, False, 9, "is not starting"),
    ("end_string", ends_with, False, 10, "is not ending"),
    ("start_string_not_allowed", starts_with, True, 11, "is starts"),
    ("end_string_not_allowed", ends_with, True, 12, "is ending"),
)


class Check(NamedTuple):
    fails: Expression
    number: int  # of Kettle's error code
    wording: Wording  # what PDI says that it found, faults of grammar included


def worded(wording: Wording) -> Expression:
    pieces, values = [""], []
    for part in wording:
        if isinstance(part, str):
            pieces[-1] += part
        else:
            values.append(part)
            pieces.append("")
    return fill_in(*values, pieces=tuple(pieces)) if values else Literal(pieces[0], STRING)


@dataclass(frozen=True)
class Validation:
    step: Step
    options: Element
    rows: Stream
    is_sourced: Expression | None = None  # whether the value is among those of another step

    @property
    def field(self) -> Field:
        return self.rows[self.options.text("name")]

    @property
    def holder(self) -> FieldHolder:
        """The metadata of its constants."""
        return self.step.new_field(
            self.field.name,
            self.step.type_named(self.options.text("data_type")) or STRING,
            mask=self.options.text("conversion_mask"),
            decimal_symbol=self.options.text("decimal_symbol"),
            grouping_symbol=self.options.text("grouping_symbol"),
        )

    def checks(self) -> Iterator[Check]:
        """In Kettle's order."""
        options, field, missing = self.options, self.field, is_missing(self.field)
        if not options.flag("null_allowed"):
            yield Check(missing, 1, ("its value is null in row <", self._whole_row(), "> when this is not allowed."))
        if options.flag("only_null_allowed"):
            wording = ("value [", self._whole_row(), "] is not null while only null values are allowed")
            yield Check(negate(missing), 15, wording)
        kind = self.step.type_named(options.text("data_type"))
        if options.flag("data_type_verified") and kind and kind != field.type:
            found = f"its data type [{described_type(field.holder)}] is different from the expected [{kind}]."
            yield Check(Literal(True, BOOLEAN), 4, (found,))
        text = as_string(field)
        checks = [*self._length_checks(text), *self._value_checks(text), *self._text_checks(text)]
        if can_fail(text) and (checks or options.flag("only_numeric_allowed")):
            # Kettle writes the value as text before any of these, and stops if it cannot.
            stop = fail(message=f"it cannot validate the empty value of '{field.name}'. Make it null.", returns=BOOLEAN)
            checks.insert(0, Check(both(is_null(text), stop), 0, ()))
        for check in checks:
            yield check._replace(fails=both(negate(missing), check.fails))

    def _whole_row(self) -> Expression:
        texts = [as_string(self.rows[name]) for name in self.rows.names]
        return fill_in(*texts, pieces=("[", *["], ["] * (len(texts) - 1), "]"))

    def _length_checks(self, text: Expression) -> Iterator[Check]:
        for tag, number, word in (("min_length", 3, "shorter"), ("max_length", 2, "longer")):
            limit = parse_long(self.step.resolve(self.options.text(tag)) or "-1", bits=32)
            if limit >= 0:
                size, bound = length(text), Literal(limit, INTEGER)
                allowed = f") string length than allowed ({self.options.text(tag)})."
                fails = greater_integer(bound, size) if word == "shorter" else greater_integer(size, bound)
                yield Check(fails, number, ("value [", text, f"] has a {word} (", java_string(size), allowed))

    def _value_checks(self, text: Expression) -> Iterator[Check]:
        field, options = self.field, self.options
        bounds = (("min_value", less, 5, "lower", "minimum"), ("max_value", greater, 6, "higher", "maximum"))
        comparisons = []
        for tag, beyond, number, word, name in bounds:
            if bound := self._constant(options.text(tag)):
                wording = ("value [", text, f"] is {word} than the specified {name} [", as_string(bound), "]")
                comparisons.append(Check(beyond(field, bound), number, wording))
        listed = [self._constant(entry.value) for entry in options.all("allowed_value/value")]
        unlisted = ("value [", text, "] is not in the list of allowed values.")
        if listed and not self.is_sourced:
            comparisons.append(Check(negate(any_of(*(equal(field, each) for each in listed if each))), 7, unlisted))
        if not self.step.type_named(options.text("data_type")) and (
            comparisons and (any(listed) or comparisons[0].number < 7)
        ):
            stop = fail(
                message=f"the validation of '{field.name}' has values but no data type. Choose one.", returns=BOOLEAN
            )
            comparisons = [check._replace(fails=stop) for check in comparisons]
        yield from comparisons
        if self.is_sourced:
            yield Check(negate(self.is_sourced), 7, unlisted)

    def _text_checks(self, text: Expression) -> Iterator[Check]:
        field, options = self.field, self.options
        if options.flag("only_numeric_allowed") and field.type not in NUMERIC:
            wording = (f"value [{described_type(field.holder)}] contains non-numeric information : [", text, "]")
            yield Check(negate(matches(text, pattern="[0-9]*")), 8, wording)
        for tag, test, forbidden, number, words in _AFFIX_CHECKS:
            if affix := self.step.resolve(options.text(tag)):
                found = test(text, Literal(affix, STRING))
                wording = ("string value [", text, f"] {words} with string [{options.text(tag)}]")
                yield Check(found if forbidden else negate(found), number, wording)
        for tag, forbidden, number in (("regular_expression", False, 13), ("regular_expression_not_allowed", True, 14)):
            if pattern := self.step.resolve(options.text(tag)):
                compile_java(pattern)
                found = matches(text, pattern=pattern)
                wording = ("value [", text, f"] is not matching regular expression [{pattern}]")
                yield Check(found if forbidden else negate(found), number, wording)

    def _constant(self, text: str | None) -> Field | None:
        holder = self.holder
        with reading(self.step, holder):
            value = convert_value(self.step.resolve(text) or None, retyped(holder, STRING), holder)
        return None if value is None else Field(holder, Literal(value, holder.type))
