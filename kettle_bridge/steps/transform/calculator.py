from kettle_bridge.documents.element import Element
from kettle_bridge.plan.conversion import convert
from kettle_bridge.plan.expressions import Expression, Literal, Unavailable
from kettle_bridge.plan.lazy import as_java_appends
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.text_fields import constant, failing_unless_null
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.steps.transform.calculations import dates, files, numbers, text
from kettle_bridge.steps.transform.calculations.operands import Calculation, Operands
from kettle_bridge.values.fields import FieldHolder, unused_name
from kettle_bridge.values.types import INTEGER, NUMBER, STRING, TIMESTAMP, KettleType

_NOT_CHOSEN = Calculation(lambda operands: Literal(None, operands.target.type), None)
CALCULATIONS = {"-": _NOT_CHOSEN} | numbers.CALCULATIONS | dates.CALCULATIONS | text.CALCULATIONS | files.CALCULATIONS
# Files from before calculations had masks get these.
_OLD_MASKS = {INTEGER: "0", NUMBER: "0.0"}


@step_type(
    "Calculator",
    "Calculator",
    limits="Checking or guessing what a file holds. A result that Kettle leaves in a field of another type, such as "
    "an Integer plus a String in a String. Checking XML that has a DOCTYPE.",
    traits=Trait.ROW_BY_ROW,
    resources=files.files_read,
)
def calculator(step: Step) -> Stream:
    lines = step.options.all("calculation")
    targets = [_target(step, line) for line in lines]
    # Operands are looked up among the incoming fields and all results; one that is yet to be calculated is null.
    known = list(step.input.fields)
    for target in targets:
        name = unused_name(target.name, (field.name for field in known))
        known.append(Field(target.changed(name=name), Literal(None, target.type)))
    stream = step.input
    for position, (line, target) in enumerate(zip(lines, targets, strict=True), len(stream.fields)):
        stream, operands = files.with_file_read(stream, line, _operands(step, line, stream.select(known), target))
        value = _result(line, operands)
        if not isinstance(value, Literal):
            stream, value = stream.compute(value, target.name)
        known[position] = Field(known[position].holder, value)
        if not line.flag("remove"):
            stream = stream.append(target, value)
    return stream


def _calculation(step: Step, line: Element) -> Calculation:
    code = (line.text("calc_type") or "-").upper()
    if code not in CALCULATIONS:
        raise step.unsupported(f"the calculation {code} is not supported", f"Calculator: {code}")
    return CALCULATIONS[code]


def _target(step: Step, line: Element) -> FieldHolder:
    named = step.type_named(line.text("value_type"))
    kind = named or _calculation(step, line).default_type
    if kind is None:
        raise step.error(f"the new field '{line.text('field_name')}' has no type. Give it one.")
    size = {"length": line.integer("value_length", -1), "precision": line.integer("value_precision", -1)}
    return step.new_field(line.text("field_name"), kind, **size, **_formats(line))


def _formats(line: Element) -> dict[str, str | None]:
    formats = {tag: line.text(tag) for tag in ("decimal_symbol", "grouping_symbol", "currency_symbol")}
    named = KettleType.named(line.text("value_type"))
    if not line.has("conversion_mask") and named in _OLD_MASKS:
        defaults = {"decimal_symbol": ".", "grouping_symbol": ","}
        return {**{tag: text or defaults.get(tag) for tag, text in formats.items()}, "mask": _OLD_MASKS[named]}
    return {**formats, "mask": line.text("conversion_mask")}


def _operands(step: Step, line: Element, known: Stream, target: FieldHolder) -> Operands:
    a, b, c = (line.text(f"field_{letter}") for letter in "abc")
    if a is None:
        raise step.error(f"the calculation of '{target.name}' has no field A. Give it one.")
    is_constant = _calculation(step, line) is CALCULATIONS["CONSTANT"]
    first = Field(step.new_field(target.name, STRING), constant(a)) if is_constant else known[a]
    # Without a name, B is the row's first field and C is null.
    second = known[b] if b else known.fields[0]
    third = known[c] if c else Field(first.holder, Literal(None, first.type))
    if c and third.type is STRING and third.holder.storage:  # Kettle converts only A and B before it looks for nulls
        third = Field(third.holder, as_java_appends(known, third, third.value))
    return Operands(step, first, second, third, target)


def _result(line: Element, operands: Operands) -> Expression:
    step, target = operands.step, operands.target
    calculation = _calculation(step, line)
    value = calculation.make(operands)
    assumed = calculation.assumed_type(operands) if calculation.assumed_type else value.type
    assert isinstance(assumed, KettleType) and isinstance(target.type, KettleType)
    if assumed is not value.type:
        mix_up = f"the result for '{target.name}' has the type {value.type}, which Kettle takes for {assumed}"
        mix_up += "; convert its operands with Select Values first"
        if target.type in (assumed, TIMESTAMP):
            return Unavailable(mix_up, target.type)
        return failing_unless_null(value, mix_up, target.type)
    if assumed is target.type:
        return value
    return convert(Field(step.new_field(target.name, assumed, **_formats(line)), value), target)
