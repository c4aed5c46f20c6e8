"""The job entries that need more than their resources: they run files, set variables, or only PDI runs them."""

from kettle_bridge.documents.variables import read_properties
from kettle_bridge.lineage.analysis.entry import EntryAnalysis
from kettle_bridge.lineage.analysis.variables import RunTimeValue, Value
from kettle_bridge.lineage.analyzers.registry import analyzes_entries
from kettle_bridge.lineage.analyzers.statements import Sql
from kettle_bridge.lineage.analyzers.variables import ENTRY_LEVELS
from kettle_bridge.lineage.sql.text import MAX_LENGTH


@analyzes_entries("TRANS", "JOB")
def run_file(entry: EntryAnalysis) -> None:
    options = entry.options
    result = None if options.flag("clear_rows") else entry.result
    parameters: dict[str, Value] = {}
    for parameter in options.all("parameters/parameter"):
        value = entry.variables.value_of(parameter.text("value") or "")
        if column := parameter.text("stream_name"):
            field = result.rows.find(column) if result else None
            value = RunTimeValue(field.nodes if field else ())
        parameters[parameter.text("name") or ""] = value
    inherits = options.flag("parameters/pass_all_parameters", default=True)
    if child := entry.call(parameters, {None: result} if result else {}, inherits):
        entry.result = child.rows_out.get(None) or result
        for name, assignment in list(child.assigned.items()):
            entry.assign(name, assignment.value, assignment.levels)


@analyzes_entries("SET_VARIABLES")
def set_variables(entry: EntryAnalysis) -> None:
    options = entry.options
    listed = [
        (each.text("variable_name") or "", each.text("variable_value") or "", each.text("variable_type"))
        for each in options.all("fields/field")
    ]
    if entry.option("filename") and (path := entry.project_file(entry.option("filename"), "file of variables")):
        listed[:0] = [(*pair, options.text("file_variable_type")) for pair in read_properties(path).items()]
    for name, text, scope in listed:
        entry.assign(name, entry.variables.value_of(text), ENTRY_LEVELS.get(scope or "", ENTRY_LEVELS["JVM"]))


@analyzes_entries("PING", "COLUMNS_EXIST")
def check(entry: EntryAnalysis) -> None:
    """Only PDI runs these. They move no data."""
    if entry.option("connection"):
        entry.database()


@analyzes_entries("SQL")
def sql_entry(entry: EntryAnalysis) -> None:
    if entry.options.text("sqlfromfile") != "T":
        Sql(entry, entry.option("sql"))
        return
    if path := entry.project_file(entry.option("sqlfilename"), "SQL file"):
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            Sql(entry, entry.resolve(file.read(MAX_LENGTH + 1)))
    else:
        entry.database()
        entry.assume("its SQL file is missing")


@analyzes_entries("WAIT_FOR_SQL")
def wait_for_sql(entry: EntryAnalysis) -> None:
    if entry.options.flag("is_usecustomsql"):
        Sql(entry, entry.option("custom_sql"))
    else:
        entry.source(**entry.database().table_properties(entry.option("schemaname"), entry.option("tablename")))
