"""Which fields a step writes, as the step's own definition says."""

from kettle_bridge.errors import Origin
from kettle_bridge.lineage.analysis.datasources import Datasource
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.analyzers.planned import settings_of
from kettle_bridge.lineage.graph import UNDECLARED
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import find_step_type


def write_listed(step: StepAnalysis, datasource: Datasource | None) -> None:
    kind = find_step_type(step.type)
    assert kind and kind.written_fields
    context = Step(Origin(step.document.file, step.name), step.document, step.definition, settings_of(step), {})
    pairs = kind.written_fields(context, [*step.incoming, UNDECLARED])
    written = {name for name, _ in pairs}
    if UNDECLARED in written:
        step.write_all(datasource, but=[name for name in step.incoming if name not in written])
    else:
        for name, column in pairs:
            step.write(name, datasource, column)
