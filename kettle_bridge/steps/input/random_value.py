from collections.abc import Callable
from functools import partial

from kettle_bridge.documents.element import Element
from kettle_bridge.plan.expressions import Call
from kettle_bridge.plan.functions import random_values
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.text_fields import input_or_one_row
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.values.fields import RowMeta
from kettle_bridge.values.types import KettleType

# How to make each kind, and its field's length and precision.
_KINDS: dict[str, tuple[Callable[[], Call], int, int]] = {
    "random number": (random_values.random_number, 10, 5),
    "random integer": (random_values.random_integer, 10, 0),
    "random string": (random_values.random_text, 13, 0),
    "random uuid": (partial(random_values.random_uuid, version=1), 36, 0),
    "random uuid4": (partial(random_values.random_uuid, version=4), 36, 0),
    "random machmacmd5": (partial(random_values.random_hex, size=16), 100, 0),
    "random machmacsha1": (partial(random_values.random_hex, size=20), 100, 0),
}


def _field(step: Step, line: Element) -> Field:
    code = (line.text("type") or "").lower()
    if code not in _KINDS:
        raise step.unsupported(f"the kind of random value '{code}' is not supported")
    make, length, precision = _KINDS[code]
    value = make()
    assert isinstance(value.type, KettleType)
    return Field(step.new_field(line.text("name"), value.type, length=length, precision=precision), value)


def _declared(step: Step) -> RowMeta:
    return RowMeta(_field(step, line).holder for line in step.options.all("fields/field"))


@step_type("RandomValue", "Random Value", declared_fields=_declared)
def random_value(step: Step) -> Stream:
    stream = input_or_one_row(step)
    for line in step.options.all("fields/field"):
        field = _field(step, line)
        stream = stream.append(field.holder, field.value)
    return stream
