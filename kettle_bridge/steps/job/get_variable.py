from kettle_bridge.jdk.strings import length
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.typed_constants import formatted_field, replacement, row_of
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.values.fields import RowMeta


def _texts(step: Step) -> list[str | None]:
    return [step.resolve(entry.text("variable")) for entry in step.options.all("fields/field")]


def _fields(step: Step) -> RowMeta:
    """A field without a length gets that of the longest value, and with it Kettle's padding of numbers."""
    longest = max((length(text) for text in _texts(step) if text is not None), default=-1)
    holders = []
    for entry in step.options.all("fields/field"):
        if not entry.text("name"):
            raise step.unsupported("a field without a name is not supported")
        size, precision, trim = entry.integer("length", -1), entry.integer("precision", -1), entry.text("trim_type")
        side = next((side for side in ("left", "right", "both") if side == (trim or "").lower()), "none")
        holders.append(
            formatted_field(step, entry, length=longest if size < 0 else size, precision=max(precision, -1), trim=side)
        )
    return row_of(holders)


def _declared_fields(step: Step) -> RowMeta:
    return RowMeta() if step.document.previous(step.name) else _fields(step)


@step_type(
    "GetVariable", "Get Variables", limits="Variables that only a running PDI has", declared_fields=_declared_fields
)
def get_variable(step: Step) -> Stream:
    rows = step.input if step.incoming else step.constant_rows([], [()])
    for holder, text in zip(_fields(step), _texts(step), strict=True):
        rows = rows.append(holder, replacement(text, holder))
    return rows
