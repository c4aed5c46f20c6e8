"""Steps that write rows somewhere. Named as the output, one gives the rows that it would have written."""

from collections.abc import Callable, Sequence
from functools import partial

from kettle_bridge.documents.element import Element
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import StepType, WrittenFields, register
from kettle_bridge.values.fields import unused_name

Pairs = list[tuple[str, str]]


def _listed(step: Step, names: Sequence[str], path: str, field_tag: str, name_tag: str | None = None) -> Pairs:
    """The fields that the step lists; all of them if it lists none."""
    pairs = [_pair(element, field_tag, name_tag) for element in step.options.all(path)]
    return pairs or _every_field(step, names)


def _pair(element: Element, field_tag: str, name_tag: str | None) -> tuple[str, str]:
    field = element.text(field_tag) or ""
    return field, (name_tag and element.text(name_tag)) or field


def _every_field(step: Step, names: Sequence[str]) -> Pairs:
    return [(name, name) for name in names]


def _planner(written: WrittenFields) -> Callable[[Step], Stream]:
    def plan(step: Step) -> Stream:
        if not step.is_output:
            raise step.unsupported(
                f"the Arrow engine writes nothing, so it cannot run a {step.definition.type} step; "
                "name it as the output step to get its rows",
                f"{step.definition.type} before other steps",
            )
        rows, fields = step.input, []  # type: ignore[var-annotated]
        for source, name in written(step, rows.names):
            free = unused_name(name, (field.name for field in fields))
            fields.append(rows.fields[rows.position(source)].changed(name=free))
        return rows.select(fields)

    return plan


_bulk = partial(_listed, path="mapping", field_tag="field_name", name_tag="stream_name")

for _id, _title, _written in (
    ("OraBulkLoader", "Oracle Bulk Loader", _bulk),
    ("SQLFileOutput", "SQL File Output", _every_field),
    ("CubeOutput", "Serialize to File", _every_field),
):
    register(StepType(_id, _title, _planner(_written), written_fields=_written))
