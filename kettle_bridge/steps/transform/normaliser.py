from kettle_bridge.jdk.strings import length
from kettle_bridge.plan.expressions import Expression, Literal, Unavailable
from kettle_bridge.plan.functions.choice import pick
from kettle_bridge.plan.functions.logic import make_list
from kettle_bridge.plan.lazy import is_traceable, put_lazy, stored_text
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.text_fields import constant
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import STRING


@step_type(
    "Normaliser", "Row Normaliser", limits="Fields of different types in one new field.", traits=Trait.ROW_BY_ROW
)
def row_normaliser(step: Step) -> Stream:
    """A row for each type. Its fields fill the new ones in the order of the lines, whatever new field those name."""
    sources: dict[str, list[Field]] = {}
    targets: dict[str, Field] = {}
    for line in step.options.all("fields/field"):
        field, kind, name = step.input[line.text("name")], line.text("value"), line.text("norm")
        if kind is None:
            raise step.error(f"field '{field.name}' has no type value. Give it one.")
        if name is None:
            raise step.unsupported(f"field '{field.name}' goes to a new field without a name", "field without a name")
        sources.setdefault(kind, []).append(field)
        targets.setdefault(name, field)
    for kind, fields in sources.items():
        if len(fields) > len(targets):
            raise step.error(f"type '{kind}' has {len(fields)} fields for {len(targets)} new ones. Remove some.")
    columns = [
        [_value(step, fields[at] if at < len(fields) else None, name, first) for fields in sources.values()]
        for at, (name, first) in enumerate(targets.items())
    ]
    type_holder = step.new_field(step.options.text("typefield"), STRING, length=max(map(length, sources), default=0))
    if not columns:
        return step.input.repeat(0)[0].append(type_holder, constant(None))

    stream, first_value, index = step.input.explode(make_list(*columns[0]))
    stream = stream.append(type_holder, pick(index, *map(constant, sources)))
    values: list[Expression] = [first_value, *(pick(index, *column) for column in columns[1:])]
    for (name, first), value in zip(targets.items(), values, strict=True):
        holder = first.holder.changed(name=name)
        if is_traceable(step.input, first):
            stream = put_lazy(stream, len(stream.fields), holder, value)
        else:
            stream = stream.append(holder, value)
    used = {field.name for fields in sources.values() for field in fields}
    return stream.select(field for field in stream.fields if field.name not in used)


def _value(step: Step, field: Field | None, name: str, first: Field) -> Expression:
    """Under lazy conversion it is the file's text, which the formats of the first field then read."""
    is_lazy = is_traceable(step.input, first)
    if field is None:
        return Literal(None, STRING if is_lazy else first.type)
    if is_lazy != is_traceable(step.input, field):
        reason = f"only one of '{first.name}' and '{field.name}', which go into '{name}', is lazily converted"
        raise step.unsupported(f"{reason}. Switch lazy conversion off", "lazy conversion")
    if is_lazy and (text := stored_text(step.input, field)):
        return text
    if field.type is first.type:
        return field.value
    return Unavailable(
        f"the new field '{name}' has the type {first.type}, but Kettle puts the {field.type} '{field.name}' in it "
        "unconverted; give the fields one type with Select Values first",
        first.type,
    )
