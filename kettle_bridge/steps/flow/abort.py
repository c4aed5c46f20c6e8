import logging

from kettle_bridge.documents.element import to_int
from kettle_bridge.documents.secrets import redact
from kettle_bridge.plan.expressions import Expression, Literal, when
from kettle_bridge.plan.functions.choice import refuse
from kettle_bridge.plan.functions.logic import fail, greater_integer
from kettle_bridge.plan.functions.windows import row_number
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.steps.utility.write_to_log import logged
from kettle_bridge.values.types import BOOLEAN, INTEGER


@step_type(
    "Abort",
    "Abort",
    limits="Stopping without an error, once it happens: which rows Kettle has put out by then is a matter of timing.",
    traits=Trait.STOPS_RUN | Trait.HAS_EFFECTS,
)
def abort(step: Step) -> Stream:
    options, stream = step.options, step.input
    threshold = max(to_int(step.resolve(options.text("row_threshold")), 0), 0)
    stop = _stop(step, f"more than {threshold} rows" if threshold else "a row")
    if threshold:
        if options.flag("always_log_rows"):
            stream = logged(step, stream.fields, logging.INFO, threshold)
        stream, number = stream.window(row_number())
        stop = when(greater_integer(number, Literal(threshold, INTEGER)), stop, Literal(False, BOOLEAN))
    return stream.compute(stop)[0]


def _stop(step: Step, cause: str) -> Expression:
    options = step.options
    message = redact(step.resolve(options.text("message") or ""), step.settings.secrets)
    why = f"aborted, because {cause} arrived" + (f": {message}" if message else "")
    mode = options.text("abort_option") or ("ABORT_WITH_ERROR" if options.flag("abort_with_error", True) else "ABORT")
    if mode == "ABORT_WITH_ERROR":
        return fail(message=why, returns=BOOLEAN)
    if mode not in ("ABORT", "SAFE_STOP"):
        raise step.error(f"there is no abort option '{mode}'. Use ABORT, ABORT_WITH_ERROR or SAFE_STOP.")
    return refuse(reason=f"{why}; stopping without an error would leave an arbitrary part of the rows", returns=BOOLEAN)
