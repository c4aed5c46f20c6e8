from kettle_bridge.jdk.strings import length
from kettle_bridge.plan.conversion import as_compatible_string, convert
from kettle_bridge.plan.expressions import when
from kettle_bridge.plan.functions.conversion import is_empty
from kettle_bridge.plan.functions.logic import any_of, negate
from kettle_bridge.plan.functions.mapping import TextTable, map_text
from kettle_bridge.plan.functions.predicates import is_in
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import STRING


@step_type("ValueMapper", "Value Mapper", traits=Trait.ROW_BY_ROW)
def value_mapper(step: Step) -> Stream:
    """The default is for values without a mapping, but not for null or empty text."""
    rows, options = step.input, step.options
    source, default = rows[options.text("field_to_use")], options.text("non_match_default")
    pairs = [(entry.text("source_value") or "", entry.text("target_value")) for entry in options.all("fields/field")]
    if ("", None) in pairs or sum(not key for key, _ in pairs) > 1:
        raise step.error("only one mapping may have an empty source value, and it needs a target. Remove the others.")
    targets, text = dict(pairs), as_compatible_string(source)
    mapped = map_text(text, table=TextTable(tuple(({"": None} | targets).items())), default=default)
    if name := options.text("target_field"):
        longest = max((length(target) for target in (*(target for _, target in pairs), default) if target), default=-1)
        return rows.append(step.new_field(name, STRING, length=longest), mapped)
    value = convert(Field(step.new_field(source.name, STRING), mapped), source.holder)
    if not default:
        listed = is_in(text, values=tuple(targets))
        value = when(any_of(listed, is_empty(text)) if "" in targets else listed, value, source.value)
    elif "" not in targets:
        value = when(negate(is_empty(text)), value, source.value)
    return rows.put(rows.position(source.name), source.holder, value)
