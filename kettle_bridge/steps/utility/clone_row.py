from kettle_bridge.documents.element import to_int
from kettle_bridge.plan.conversion import as_integer
from kettle_bridge.plan.expressions import Expression, Literal, when
from kettle_bridge.plan.functions.arithmetic import add
from kettle_bridge.plan.functions.logic import greater_integer
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.text_fields import required
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import BOOLEAN, INTEGER

_ZERO, _ONE = Literal(0, INTEGER), Literal(1, INTEGER)


@step_type("CloneRow", "Clone Row", traits=Trait.ROW_BY_ROW)
def clone_row(step: Step) -> Stream:
    options = step.options
    stream, number = step.input.repeat(_copies(step))
    if options.flag("addcloneflag"):
        flag = step.new_field(step.resolve(options.text("cloneflagfield")), BOOLEAN)
        stream = stream.append(flag, greater_integer(number, _ZERO))
    if options.flag("addclonenum"):
        stream = stream.append(step.new_field(step.resolve(options.text("clonenumfield")), INTEGER), number)
    return stream


def _copies(step: Step) -> Expression | int:
    """The row itself included."""
    if not step.options.flag("nrcloneinfield"):
        return max(to_int(step.resolve(step.options.text("nrclones")), 0), 0) + 1
    field = step.input[step.options.text("nrclonefield")]
    clones = required(as_integer(field), field.name)
    return when(greater_integer(clones, _ZERO), add(clones, _ONE), _ONE)
