"""Set Variables and Get Variables, which pass values from one transformation to another."""

from kettle_bridge.documents.variables import names_in
from kettle_bridge.lineage.analysis.output_fields import Link
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.analysis.variables import Assignment, RunTimeValue
from kettle_bridge.lineage.analyzers.registry import analyzes_steps

_EVERY_JOB = 1_000
_STEP_LEVELS = {"PARENT_JOB": 1, "GP_JOB": 2}
ENTRY_LEVELS = {"CURRENT_JOB": 1, "PARENT_JOB": 2, "ROOT_JOB": _EVERY_JOB, "JVM": _EVERY_JOB}


@analyzes_steps("SetVariable")
def set_variables(step: StepAnalysis) -> None:
    for each in step.options.all("fields/field"):
        nodes = tuple(node for field in step.fields([each.text("field_name")]) for node in field.nodes)
        step.record_use(nodes, "value")
        levels = _STEP_LEVELS.get(each.text("variable_type") or "", _EVERY_JOB)
        step.instance.assigned[each.text("variable_name") or ""] = Assignment(RunTimeValue(nodes), levels)


@analyzes_steps("GetVariable")
def get_variables(step: StepAnalysis) -> None:
    """Its plan has only the values, which may be secret, and not the variables."""
    for each in step.options.all("fields/field"):
        text = each.text("variable") or ""
        operation = f"variable[{', '.join(names_in(text))}]" if names_in(text) else "constant"
        links = [Link(node, operation, "transformation") for node in step.variables.fields_in(step.resolve(text))]
        type = each.text("type")
        step.add(each.text("name"), links, "String" if type in (None, "-", "None") else type, operation)
