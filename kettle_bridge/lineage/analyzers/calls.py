"""Steps that run another file, and the steps at which rows enter and leave that file."""

from collections.abc import Mapping

from kettle_bridge.lineage.analysis.instance import Instance, PassedRows, merged_rows
from kettle_bridge.lineage.analysis.output_fields import OutputFields
from kettle_bridge.lineage.analysis.project import takes_result_rows
from kettle_bridge.lineage.analysis.rows import Rows, merge
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.analysis.variables import RunTimeValue, Value
from kettle_bridge.lineage.analyzers.generic import generic
from kettle_bridge.lineage.analyzers.registry import analyzes_steps
from kettle_bridge.steps.mapping.mapping import connections_of
from kettle_bridge.steps.registry import has_trait
from kettle_bridge.steps.traits import Trait

# Stands for the Mapping Input step of a sub-transformation that has only one.
_THE_ONLY_INPUT = ""


@analyzes_steps("Mapping", "SimpleMapping")
def mapping(step: StepAnalysis) -> None:
    inputs, outputs = connections_of(step.options)
    rows_in: dict[str | None, PassedRows] = {}
    for connection in inputs:
        rows = _hop_from(step, connection.source) or step.input
        rows_in[connection.target or _THE_ONLY_INPUT] = PassedRows(rows.renamed(connection.renames), (step.node,))
    child = _call(step, "mappings/parameters", rows_in or {_THE_ONLY_INPUT: PassedRows(step.input, (step.node,))})
    if child is None:
        generic(step)
        return
    ends = {name: rows for name, rows in child.rows_out.items() if name is not None}
    back = [(new, old) for connection in inputs if connection.renames_back for old, new in connection.renames]
    step.clear()
    for connection in outputs:
        if end := ends.get(connection.source or "") or next(iter(ends.values()), None):
            output = _taking(step, end, end.rows.renamed(back).renamed(connection.renames))
            target = step.document.find(connection.target)
            if target and len(outputs) > 1:
                step.by_target[target.name] = output
            else:
                step.output = output


@analyzes_steps("TransExecutor", "JobExecutor")
def executor(step: StepAnalysis) -> None:
    options = step.options
    step.use(step.option("group_field") if step.input.known(step.option("group_field")) else None, kind="group_by")
    child = _call(step, "parameters", {None: PassedRows(step.input, (step.node,))})
    if child is None:
        generic(step)
        return

    def send(tag: str) -> None:
        if target := step.document.find(options.text(tag)):
            step.by_target[target.name] = step.output
        step.clear()

    step.clear()
    for each in options.children:
        if each.tag.startswith("execution_") and each.tag.endswith("_field"):
            step.derive(each.value, [], "execution result")
    send("execution_result_target_step")
    step.derive(options.text("result_files_file_name_field"), [], "result file", type="String")
    send("result_files_target_step")
    if result := child.rows_out.get(None):
        # These rows are read by position.
        names = [each.text("name") for each in options.all("result_rows_field")]
        renames = [] if result.rows.rest else zip((each.name for each in result.rows.fields), names, strict=False)
        step.output = _taking(step, result, result.rows.renamed(renames))
    send("result_rows_target_step")
    if options.text("executors_output_step"):
        step.output = OutputFields.passing(step.input)


@analyzes_steps("MetaInject", "SingleThreader")
def template(step: StepAnalysis) -> None:
    step.call({}, {})
    step.assume("what its template does is decided in the run")
    generic(step)


@analyzes_steps("MappingInput", "RowsFromResult", "Injector", "RecordsFromStream")
def rows_from_outside(step: StepAnalysis) -> None:
    rows_in = step.instance.rows_in
    if has_trait(step.type, Trait.MAPPING_INPUT):
        named = [rows for name, rows in rows_in.items() if name is not None]
        given = rows_in.get(step.name) or (named[0] if len(named) == 1 else rows_in.get(_THE_ONLY_INPUT))
    else:
        given = rows_in.get(None) if takes_result_rows(step.type) else None
    declared = step.options.all("fields/field")
    for field in declared if given else ():
        assert given
        given.rows.find(field.text("name") or "")
    step.output = _taking(step, given, given.rows) if given else OutputFields()
    present = {name.lower() for name in step.output.names}
    for field in declared:
        if (field.text("name") or "").lower() not in present:
            step.derive(field.text("name"), [], "input", type=field.text("type"))
    if not given:  # whoever runs it may send more
        step.output.supply = lambda _: []


@analyzes_steps("MappingOutput", "RowsToResult")
def rows_to_outside(step: StepAnalysis) -> None:
    step.on_finish = lambda rows: _leave(step, rows)


def _leave(step: StepAnalysis, rows: Rows) -> None:
    key, leaving = step.name if has_trait(step.type, Trait.MAPPING_OUTPUT) else None, step.instance.rows_out
    passed = merged_rows([leaving.get(key), PassedRows(rows, (step.node,))])
    assert passed
    leaving[key] = passed


def _hop_from(step: StepAnalysis, name: str | None) -> Rows | None:
    hops = [rows for source, rows in step.hops.items() if source.lower() == (name or "").lower()]
    return merge(hops) if hops else None


def _taking(step: StepAnalysis, passed: PassedRows, rows: Rows) -> OutputFields:
    for sender in passed.steps:
        step.graph.link(sender, "hops_to", step.node, kind="handover")
    return OutputFields.passing(rows)


def _call(step: StepAnalysis, path: str, rows_in: Mapping[str | None, PassedRows]) -> Instance | None:
    passing = step.options.child(path)
    parameters: dict[str, Value] = {}
    for pair in passing.all("variablemapping"):
        value = step.variables.value_of(pair.text("input") or "")
        if fields := step.fields([pair.text("field")]):
            step.record_use(fields[0].nodes, "value")
            value = RunTimeValue(fields[0].nodes)
        parameters[pair.text("variable") or ""] = value
    child = step.call(parameters, rows_in, passing.flag("inherit_all_vars", default=True))
    if child:
        step.instance.assigned.update(child.assigned)
    return child
