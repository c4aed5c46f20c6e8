"""Reads from a step's plan how its fields are made, and which it uses."""

from collections.abc import Callable, Sequence

from kettle_bridge.lineage.analysis.output_fields import Link, OutputField, OutputFields, links_from
from kettle_bridge.lineage.analysis.rows import StreamField
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.analyzers.derivations import Derivation
from kettle_bridge.lineage.analyzers.planning import StepPlan, plan_offline
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.stream import Stream
from kettle_bridge.values.fields import FieldHolder

# The links of a field that holds what a table, file or service gave: from its name and those columns of the plan.
# None where that is not known.
FetchedLinks = Callable[[str, Sequence[Column]], list[Link] | None]


def from_plan(step: StepAnalysis, is_output: bool = False) -> str | None:
    """Describe the step and return None, or else say why it has no plan."""
    plan = plan_offline(step, is_output)
    if isinstance(plan, str):
        return plan
    describe(step, plan, lambda name, columns: None)
    return None


def describe(step: StepAnalysis, plan: StepPlan, fetched_links: FetchedLinks) -> None:
    planned, derivations = plan.planned, plan.derivations
    step.node.properties["analyzer"] = "plan"
    step.output = _fields_of(planned.written, plan, fetched_links)
    for target, stream in (planned.targets or {}).items():
        if stream.fields != planned.written.fields:
            step.by_target[target] = _fields_of(stream, plan, fetched_links)
    if planned.rejected and (target_of_errors := step.document.error_target(step.name)):
        step.by_target[target_of_errors] = _fields_of(planned.rejected, plan, fetched_links, is_error_hop=True)
    for kind, column in derivations.used():
        step.record_use(plan.nodes_in(column), kind)
    # A step fails without a field that it lists, even if the plan never needs the value.
    lines = [line for part in step.options.children for line in part.walk()]
    listed = {name.lower() for line in lines if (name := line.text("name"))}
    named = (field for field in plan.arrived.values() if field.name.lower() in listed)
    step.record_use((node for field in named for node in field.nodes), "value")
    for left, right in derivations.joined():
        step.join(plan.nodes_in(left), plan.nodes_in(right))


def _fields_of(stream: Stream, plan: StepPlan, fetched_links: FetchedLinks, is_error_hop: bool = False) -> OutputFields:
    output = OutputFields()
    for field in stream.fields:
        made = plan.derivations.of(field.column)
        unchanged = [plan.arrived.get(column) for column, path in made.sources.items() if path.kind == "identity"]
        carried = [rows for rows in plan.hops.values() if rows.star and rows.star in unchanged]
        for rows in carried:
            output.carry(rows)
        if not carried:
            output.append(_field(field.holder, made, plan, fetched_links, is_error_hop))
    return output


def _field(
    holder: FieldHolder, made: Derivation, plan: StepPlan, fetched_links: FetchedLinks, is_error_hop: bool
) -> OutputField:
    links, is_typed = [], True
    for column, path in made.sources.items():
        if source := plan.arrived.get(column):
            operation = (path if source.typed else path.without_first_conversion()).operation
            links += links_from(source, operation or _new_format(source, holder), path.kind)
            is_typed &= source.typed or column.type != holder.type
    fetched = [column for column in made.sources if column not in plan.arrived]
    if not fetched:
        return OutputField(holder, is_typed, links, made.operation)
    found = fetched_links(holder.name, fetched)
    operation, kind = ("error", "conditional") if is_error_hop else (plan.derivations.program, "transformation")
    if found is None:  # only the program knows how its result follows from its arguments
        arguments = [each for column in fetched for each in plan.derivations.fetched[column].arguments]
        found = [Link(node, operation, kind) for node in plan.nodes_in(*arguments)]
    return OutputField(holder, is_typed, [*links, *found], operation)


def _new_format(source: StreamField, holder: FieldHolder) -> str | None:
    """A mask changes no value here, but it changes the text that the value later becomes."""
    return f"format[{holder.mask}]" if holder.mask and source.typed and holder.mask != source.holder.mask else None
