"""Update."""

from collections.abc import Sequence

from kettle_bridge.connectors.database_writes.changes import Change
from kettle_bridge.connectors.database_writes.description import TableWrite
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common import table_writes as common
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import BOOLEAN


def _columns(step: Step, names: Sequence[str] = ()) -> common.Pairs:
    return list(dict.fromkeys(common.key_columns(step) + common.value_columns(step)))


@step_type(
    "Update",
    "Update",
    error_code="UPD001",
    limits=f"{common.ERROR_LIMITS} So is going on after one with batch updates.",
    written_fields=_columns,
    traits=Trait.HAS_EFFECTS,
    resources=common.keyed_resource,
)
def update(step: Step) -> Stream:
    if step.is_output:
        return common.as_written(step, _columns(step))
    options, connection, arguments = step.options, common.database_of(step), common.Arguments(step)
    keys = common.lookup_keys(step, arguments, matches_nulls=True)
    columns = common.lookup_values(step, arguments, updates=True)
    commit, flag, looks_up = (
        common.commit_size(step),
        options.text("ignore_flag_field"),
        not options.flag("skip_lookup"),
    )
    # Nothing shows that PDI holds its updates back, unless it looks rows up or has an error hop.
    holds_back = options.flag("use_batch") and not common.is_transactional(step) and (looks_up or step.has_error_hop)
    program = Change(
        origin=step.origin,
        connection=connection,
        target=TableWrite("update", connection.name, *common.required_table(step, "lookup/"), columns, keys),
        holders=arguments.holders,
        tolerance=common.tolerance(step, connection, "UPD001", commit > 0),
        looks_up=looks_up,
        ignores_missing=options.flag("error_ignored"),
        flags_found=bool(flag),
        jdbc_batch=max(commit, 0) if holds_back else 0,
    )
    rows, results = arguments.apply(program, common.keyed_resource(step), [BOOLEAN] * bool(flag))
    rows = common.reject(step, rows, results)
    return rows.append(step.new_field(flag, BOOLEAN), results[0]) if flag else rows
