import logging
from collections.abc import Sequence
from functools import partial

from kettle_bridge.documents.secrets import is_secret_name, redact
from kettle_bridge.plan.operators import External
from kettle_bridge.plan.row_log import LOGGER, RowLog
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait

_LEVELS = {"log_level_error": logging.ERROR, "log_level_minimal": logging.INFO, "log_level_basic": logging.INFO}


@step_type(
    "WriteToLog",
    "Write to Log",
    limits="Nothing. It writes to the logger `kettle_bridge.rows`, if that is enabled when the run is planned. Each "
    "process counts the row limit for itself.",
    traits=Trait.ROW_BY_ROW | Trait.HAS_EFFECTS,
)
def write_to_log(step: Step) -> Stream:
    options, stream = step.options, step.input
    fields = [stream.fields[stream.position(line.text("name"))] for line in options.all("fields/field")]
    code = options.text("loglevel") or "log_level_basic"
    if code == "log_level_nothing":
        return stream
    return logged(
        step,
        fields or stream.fields,
        _LEVELS.get(code, logging.DEBUG),
        max(options.integer("limitRowsNumber", 5), 1) if options.flag("limitRows") else None,
        options.text("logmessage") or "",
        options.flag("displayHeader"),
    )


def logged(
    step: Step, fields: Sequence[Field], level: int, most_rows: int | None, message: str = "", shows_names: bool = True
) -> Stream:
    """The step's rows. A log that nobody reads is left out of the plan, so that it costs nothing."""
    stream = step.input
    if not LOGGER.isEnabledFor(level):
        return stream
    program = RowLog(
        str(step.origin),
        level,
        redact(step.resolve(message), step.settings.secrets),
        tuple(field.holder for field in fields),
        shows_names,
        frozenset(field.name for field in fields if is_secret_name(field.name)),
        partial(redact, secrets=step.settings.secrets),
        most_rows,
    )
    columns = tuple(field.column for field in fields)
    return stream.on(External(step.origin, stream.operator, program, columns, {}, deciding=()))
