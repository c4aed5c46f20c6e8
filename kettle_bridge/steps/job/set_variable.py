from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from kettle_bridge.errors import RowError, UnknownFieldError
from kettle_bridge.plan.caller import Scope
from kettle_bridge.plan.conversion import as_compatible_string, as_string
from kettle_bridge.plan.session import Session
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.job_steps import collecting, require_whole_run
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import unused_name

_SCOPES = {
    **dict.fromkeys(("parent_job", "valid in the parent job"), Scope.PARENT_JOB),
    **dict.fromkeys(("gp_job", "valid in the grand-parent job"), Scope.GRAND_PARENT_JOB),
    **dict.fromkeys(("root_job", "valid in the root job"), Scope.ROOT_JOB),
}


class _Variable(NamedTuple):
    name: str | None
    scope: Scope
    default: str | None  # for when no row comes


def _written(step: Step, names: Sequence[str]) -> list[tuple[str, str]]:
    fields = [(each.text("field_name") or "", each.text("variable_name")) for each in step.options.all("fields/field")]
    return [(field, variable or field) for field, variable in fields] or [(name, name) for name in names]


@step_type("SetVariable", "Set Variables", written_fields=_written, traits=Trait.HAS_EFFECTS)
def set_variables(step: Step) -> Stream:
    rows, lines = step.input, step.options.all("fields/field")
    if step.is_output:
        fields = []  # type: ignore[var-annotated]
        for source, name in _written(step, rows.names):
            fields.append(rows.fields[rows.position(source)].changed(name=unused_name(name, (f.name for f in fields))))
        return rows.select(fields)
    require_whole_run(step, "; name it as the output step to get its rows")
    variables = [
        _Variable(
            line.text("variable_name"),
            _SCOPES.get((line.text("variable_type") or "").lower(), Scope.JVM),
            step.resolve(line.text("default_value")),
        )
        for line in lines
    ]
    as_text = as_string if step.options.flag("use_formatting") else as_compatible_string
    try:
        values = [as_text(rows[line.text("field_name")]) for line in lines]
    except UnknownFieldError:
        if not rows.never_has_rows:
            raise
        values = []
    return collecting(rows, partial(_set, variables), values)


def _set(variables: list[_Variable], session: Session, batches: list[pa.RecordBatch]) -> None:
    values = (
        [column[0].as_py() or "" for column in batches[0].columns] if batches else [each.default for each in variables]
    )
    for variable, value in zip(variables, values, strict=True):
        if value is not None:
            if not variable.name:
                raise RowError("a variable has no name. Give it one.")
            session.caller.set_variable(variable.name, value, variable.scope)
    if sum(batch.num_rows for batch in batches) > 1:
        raise RowError("more than one row arrived, where it takes only one. Filter or group the rows first.")
