from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import pyarrow as pa

from kettle_bridge.documents.parameters import child_variables, passed_variables
from kettle_bridge.documents.repository import Document
from kettle_bridge.errors import RowError
from kettle_bridge.plan.caller import ChildCall
from kettle_bridge.plan.session import Session
from kettle_bridge.steps.common import executors
from kettle_bridge.steps.common.calls import call_resources, called_file
from kettle_bridge.steps.common.job_steps import listed_meta, require_whole_run
from kettle_bridge.steps.context import Routed, Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import RowMeta
from kettle_bridge.values.results import Result, ResultRows
from kettle_bridge.values.types import STRING

_resources = partial(call_resources, kind="job")


@dataclass
class _Calls:
    """The step and the job each keep their variables from one group of rows for the next."""

    step: str
    document: Document
    parameters: executors.Parameters
    inherits: bool
    own: dict[str, str] = field(repr=False)
    variables: dict[str, str] = field(repr=False)

    def __call__(self, session: Session, group: list[ResultRows], is_full: bool) -> ChildCall:
        first = ResultRows(group[0].meta, group[0].batch.slice(0, 1))
        for name, source, _ in self.parameters:
            if (position := first.meta.position(source) if source else None) is not None:
                self.own[name] = first.texts()[0][position] or ""
        fixed = [(name, value) for name, _, value in self.parameters]
        self.variables |= passed_variables(self.document, fixed, self.own, self.inherits)
        return ChildCall(self.step, self.document, self.variables, Result(rows=group))


@step_type(
    "JobExecutor",
    "Job Executor",
    limits=executors.LIMITS,
    traits=Trait.HAS_EFFECTS | Trait.CALLS_FILE | Trait.PICKS_HOPS,
    resources=_resources,
)
def job_executor(step: Step) -> Routed:
    require_whole_run(step)
    document, settings, inherits = called_file(step, "job"), step.settings, executors.inherits(step)
    parameters = executors.parameters_of(step)
    for _, source, _ in parameters:
        if source:
            step.input.position(source)
    variables = child_variables(document, settings.properties, settings.variables, inherits)
    calls = _Calls(step.name, document, parameters, inherits, dict(settings.variables), variables)
    declared = listed_meta(step, step.options.all("result_rows_field"))
    names_files = step.options.text("result_files_file_name_field")
    file_field = step.new_field("filename", STRING, length=255) if names_files else None
    return executors.plan_executor(step, calls, declared, partial(_take, declared), file_field, list(_resources(step)))


def _take(declared: RowMeta, rows: ResultRows) -> Sequence[pa.Array]:
    wanted, given = ([str(holder.type) for holder in meta] for meta in (declared, rows.meta))
    if given[: len(wanted)] != wanted:
        raise RowError(
            f"the job's result rows have the types {given}, where the step lists {wanted}. Correct the list."
        )
    return rows.batch.columns[: len(wanted)]
