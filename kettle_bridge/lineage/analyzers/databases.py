"""Steps that name their table and columns: outputs, updates and lookups."""

from collections.abc import Iterable, Sequence

from kettle_bridge.documents.element import Element
from kettle_bridge.lineage.analysis.datasources import Datasource
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.analyzers.registry import analyzes_steps, analyzes_unplanned_steps
from kettle_bridge.lineage.analyzers.sinks import write_listed

Key = tuple[str | None, str | None]  # a field, and the column that it is compared with


def _table(step: StepAnalysis, below: str = "") -> dict[str, str]:
    return step.database().table_properties(step.option(f"{below}schema"), step.option(f"{below}table"))


def _lookup_keys(step: StepAnalysis) -> list[Key]:
    keys = step.options.all("lookup/key")
    return [(key.text(tag), key.text("field")) for key in keys for tag in _compared_tags(key)]


def _compared_tags(key: Element) -> Sequence[str]:
    condition = (key.text("condition") or "=").upper()
    return ("none",) if condition.startswith("IS ") else ("name", "name2") if condition == "BETWEEN" else ("name",)


def _match(step: StepAnalysis, table: Datasource | None, keys: Iterable[Key]) -> None:
    for name, column in keys:
        fields = [node for field in step.fields([name]) for node in field.nodes]
        columns = [table.column(step.resolve(column))] if table and column else []
        step.record_use((*fields, *columns), "join")
        step.join(fields, columns)


@analyzes_steps("TableOutput", "PGBulkLoader", "MySQLBulkLoader", "OraBulkLoader")
def table_output(step: StepAnalysis) -> None:
    options = step.options
    if options.flag("tablename_in_field"):
        step.use(options.text("tablename_field"))
        properties = step.database().table_properties(step.option("schema"), step.named_by("tablename_field"))
    else:
        properties = _table(step)
    table = step.destination(**properties)
    write_listed(step, table)
    if options.flag("return_keys"):
        step.derive(options.text("return_field"), [], "generated key", type="Integer")


@analyzes_steps("InsertUpdate", "Update", "Delete", "SynchronizeAfterMerge")
def update(step: StepAnalysis) -> None:
    table = step.destination(**_table(step, "lookup/"))
    _match(step, table, _lookup_keys(step))
    for value in step.options.all("lookup/value"):
        step.write(value.text("rename") or value.text("name"), table, value.text("name"))
    step.use(step.options.text("operation_order_field"))
    keys = [name for name, _ in _lookup_keys(step)]
    step.derive(step.options.text("ignore_flag_field"), keys, "key found", type="Boolean", kind="conditional")


@analyzes_steps("DBLookup")
def database_lookup(step: StepAnalysis) -> None:
    table = step.source(**_table(step, "lookup/"))
    _match(step, table, _lookup_keys(step))
    for value in step.options.all("lookup/value"):
        step.read(value.text("rename") or value.text("name"), table, value.text("name"), type=value.text("type"))


@analyzes_steps("DimensionLookup")
def dimension_lookup(step: StepAnalysis) -> None:
    options, properties = step.options, _table(step)
    table = step.source(**properties)
    keys = [(key.text("name"), key.text("lookup")) for key in options.all("fields/key")]
    date = options.child("fields/date")
    _match(step, table, [*keys, (date.text("name"), date.text("from")), (date.text("name"), date.text("to"))])
    returned = options.child("fields/return")
    step.read(returned.text("rename") or returned.text("name"), table, returned.text("name"), type="Integer")
    if not options.flag("update"):
        for field in options.all("fields/field"):
            step.read(
                field.text("name") or field.text("lookup"), table, field.text("lookup"), type=field.text("update")
            )
        return
    written = step.destination(**properties)
    for name, column in (*keys, *((field.text("name"), field.text("lookup")) for field in options.all("fields/field"))):
        step.write(name, written, column)
    step.write(date.text("name"), written, date.text("from"))


@analyzes_steps("CombinationLookup")
def combination_lookup(step: StepAnalysis) -> None:
    properties = _table(step)
    table, written = step.source(**properties), step.destination(**properties)
    keys = [(key.text("name"), key.text("lookup")) for key in step.options.all("fields/key")]
    _match(step, table, keys)
    for name, column in keys:
        step.write(name, written, column)
    step.read(step.options.text("fields/return/name"), table, type="Integer")
    if step.options.flag("replace"):
        step.remove(*(name for name, _ in keys))


@analyzes_unplanned_steps("Sequence")
def database_sequence(step: StepAnalysis) -> None:
    if step.options.flag("use_database"):
        step.database()
    step.add(step.options.text("valuename"), [], "Integer", "sequence")
