from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from kettle_bridge.documents.parameters import child_variables, passed_variables
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.errors import UnsupportedError
from kettle_bridge.jdk.numbers import double_to_string
from kettle_bridge.plan.caller import ChildCall
from kettle_bridge.plan.collecting import batch_of
from kettle_bridge.plan.session import Session
from kettle_bridge.steps.common import executors
from kettle_bridge.steps.common.calls import call_resources, called_transformation, columns_as_planned, foreseen_rows
from kettle_bridge.steps.common.job_steps import listed_meta, require_whole_run
from kettle_bridge.steps.context import Routed, Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import FieldHolder, RowMeta
from kettle_bridge.values.results import Result, ResultRows
from kettle_bridge.values.types import BOOLEAN, INTEGER, NUMBER, STRING, to_column

_JAVA_TEXT = {STRING: str, INTEGER: str, NUMBER: double_to_string, BOOLEAN: lambda value: str(value).lower()}


@dataclass
class _Calls:
    step: str
    document: TransformationDocument
    parameters: executors.Parameters
    inherits: bool
    own: dict[str, str] = field(repr=False)  # the step's variables, which keep what it has passed
    variables: dict[str, str] = field(repr=False)

    def __call__(self, session: Session, group: list[ResultRows], is_full: bool) -> ChildCall:
        last = ResultRows(group[-1].meta, group[-1].batch.slice(group[-1].batch.num_rows - 1))
        passed = []
        for name, source, fixed in self.parameters:
            position = last.meta.position(source) if source else None
            values = ["" if position is None else _text_at(last, position, is_full), fixed or ""]
            values.append(self.own.get(name, "") if self.inherits and not source else "")
            passed.append((name, value := next((each for each in values if each.strip()), "")))
            if not value:
                self.own[name] = ""
        inherited = session.caller.variables if self.inherits else {}
        given = passed_variables(self.document, passed, self.own, self.inherits)
        variables = {**self.variables, **inherited, **given}
        return ChildCall(self.step, self.document, variables, Result(rows=group), tuple(given))


def _text_at(row: ResultRows, position: int, is_full: bool) -> str:
    """For a group that is not ended by its size, Kettle leaves out the nulls and then takes Java's own text."""
    if is_full:
        return row.texts()[0][position] or ""
    cells: list[tuple[Any, FieldHolder]] = [
        each for each in zip(row.values()[0], row.meta, strict=True) if each[0] is not None
    ]
    if position >= len(cells):
        return ""
    value, holder = cells[position]
    if holder.type not in _JAVA_TEXT:
        raise UnsupportedError(_no_text_for(holder), "executor parameter")
    return str(_JAVA_TEXT[holder.type](value))  # type: ignore[index,operator]


def _no_text_for(holder: FieldHolder) -> str:
    return f"passing the {holder.type} field '{holder.name}' is supported only with a group size of 1; make it a String"


@step_type(
    "TransExecutor",
    "Transformation Executor",
    limits=executors.LIMITS + " Result rows whose fields cannot be foreseen.",
    traits=Trait.HAS_EFFECTS | Trait.CALLS_FILE | Trait.PICKS_HOPS,
    resources=call_resources,
)
def transformation_executor(step: Step) -> Routed:
    require_whole_run(step)
    document, settings, inherits = called_transformation(step), step.settings, executors.inherits(step)
    rows, parameters = step.input, executors.parameters_of(step)
    for holder in (rows[source].holder for _, source, _ in parameters if source and rows.has(source)):
        if executors.group_size(step) != 1 and holder.type not in _JAVA_TEXT:
            raise step.unsupported(_no_text_for(holder), "executor parameter")
    variables = child_variables(document, settings.properties, settings.variables if inherits else {}, inherits)
    calls = _Calls(step.name, document, parameters, inherits, dict(settings.variables), variables)
    result_rows = _result_fields(step, calls) if executors.target_of(step, "result_rows_target_step") else RowMeta()
    name = step.options.text("result_files_file_name_field")
    routed = executors.plan_executor(
        step,
        calls,
        result_rows,
        partial(columns_as_planned, result_rows),
        step.new_field(name, STRING) if name else None,
        list(call_resources(step)),
    )
    copied = executors.target_of(step, "executors_output_step")
    return replace(routed, targets={**routed.targets, copied: rows}) if copied else routed


def _result_fields(step: Step, calls: _Calls) -> RowMeta:
    """The rows keep the fields that the transformation gives them, so it is planned once to learn those."""
    meta, document = RowMeta(holder.changed(storage=None) for holder in step.input.meta), calls.document
    sample = ResultRows(meta, batch_of([to_column([None], holder.type) for holder in meta], 1))
    fixed = [(name, value or "1") for name, _, value in calls.parameters]
    variables = calls.variables | passed_variables(document, fixed, dict(calls.own), calls.inherits)
    ends = [name for name, each in document.steps.items() if each.type == "RowsToResult" and document.takes_part(name)]
    foreseen = foreseen_rows(step, document, variables, Result(rows=[sample]), ends[0]) if ends else None
    step.fields_unknown = step.offline
    return listed_meta(step, step.options.all("result_rows_field")) if foreseen is None else foreseen
