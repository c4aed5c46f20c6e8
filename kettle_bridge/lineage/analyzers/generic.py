"""The fallback for a step of which nothing is known. All of its links are marked as assumed."""

from kettle_bridge.lineage.analysis.output_fields import Link, OutputFields, links_from
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.definitions import DESTINATION, SOURCE
from kettle_bridge.lineage.graph import UNDECLARED

# Where steps commonly list the fields that they add.
_NEW_FIELDS = (
    ("fields/field", "name"),
    ("fields/field", "field_name"),
    ("returns/return", "name"),
    ("result", "name"),
)


def generic(step: StepAnalysis) -> None:
    """Fields pass through. Any other that it lists, or that a later step names, comes from those that it mentions."""
    step.node.properties["analyzer"] = "generic"
    step.by_target.clear()
    step.output = OutputFields.passing(step.input, assumed=True)
    values = {element.value.lower() for element in step.options.walk() if element.value}
    mentioned = [field for field in step.input.fields if field.name.lower() in values]
    step.record_use((node for field in mentioned for node in field.nodes), "filter", assumed=True)
    sources = mentioned or [*step.input.fields, *filter(None, [step.input.star])]
    links = [link for field in sources for link in links_from(field, step.type, "transformation", assumed=True)]
    if source := step.defined_datasource(SOURCE):
        step.output.supplied_by = [source]

    def supply(name: str) -> list[Link]:
        if source:
            return [Link(source.column(name), assumed=True)]
        return [] if name == UNDECLARED else links

    listed = [element.text(tag) for path, tag in _NEW_FIELDS for element in step.options.all(path)]
    for name in dict.fromkeys(filter(None, listed)):
        if not step.input.known(name):
            step.add(name, supply(name), operation=step.type)
    step.output.supply = supply


def apply_definitions(step: StepAnalysis) -> None:
    """A definition says that a step reads or writes a datasource, but not which of its fields do."""
    step.defined_datasource(SOURCE)
    if destination := step.defined_datasource(DESTINATION):
        step.write_all(destination, assumed=True)
