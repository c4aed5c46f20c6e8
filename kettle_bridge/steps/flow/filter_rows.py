from kettle_bridge.documents.element import Element
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.conditions import condition_of, fields_named_in, required_target
from kettle_bridge.steps.context import Routed, Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait


@step_type(
    "FilterRows",
    "Filter Rows",
    limits="A constant without a type",
    traits=Trait.ROW_BY_ROW | Trait.PICKS_HOPS | Trait.KEEPS_VALUES,
)
def filter_rows(step: Step) -> Stream | Routed:
    rows, element = step.input, _condition_element(step.options.child("compare"))
    for name in fields_named_in(element):
        rows.position(name)
    ascending = rows.select(field.changed(sorted_descending=False) for field in rows.fields)
    rows, keeps = rows.compute(condition_of(step, ascending, element))
    kept, others = rows.split(keeps)
    if_true, if_false = (_target(step, step.options.text(tag)) for tag in ("send_true_to", "send_false_to"))
    if if_true and if_false:
        return Routed(rows, {if_true: rows} if if_true == if_false else {if_true: kept, if_false: others})
    if if_false:
        return Routed(others, {if_false: others})
    return Routed(kept, {if_true: kept}) if if_true else kept


def _target(step: Step, name: str | None) -> str | None:
    """A name that no step has counts as none."""
    return required_target(step, name) if step.document.find(name) else None


def _condition_element(compare: Element) -> Element:
    """The first versions of Kettle saved a list of keys, any of which had to hold."""
    if compare.has("condition"):
        return compare.child("condition")
    tags = {"name": "leftvalue", "condition": "function", "field": "rightvalue"}

    def condition(key: Element) -> Element:
        value = Element("value", None, (Element("type", "String"), Element("text", key.text("value"))))
        renamed = (Element(new, key.text(old)) for old, new in tags.items())
        return Element("condition", None, (Element("operator", "OR"), value, *renamed))

    return Element("condition", None, (Element("conditions", None, tuple(map(condition, compare.all("key")))),))
