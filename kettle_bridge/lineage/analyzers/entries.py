"""Job entries, but for those that run SQL."""

import re

from kettle_bridge.documents.variables import read_properties
from kettle_bridge.lineage.analysis.entry import EntryAnalysis
from kettle_bridge.lineage.analysis.locations import file_properties, service_properties
from kettle_bridge.lineage.analysis.variables import RunTimeValue, Value
from kettle_bridge.lineage.analyzers.registry import analyzes_entries
from kettle_bridge.lineage.analyzers.variables import ENTRY_LEVELS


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


@analyzes_entries("TRUNCATE_TABLES")
def truncate_tables(entry: EntryAnalysis) -> None:
    database = entry.database()
    for table in entry.options.all("fields/field"):
        names = map(entry.resolve, (table.text("schemaname"), table.text("name")))
        entry.destination(**database.table_properties(*names))


@analyzes_entries("TABLE_EXISTS", "COLUMNS_EXIST")
def ask_database(entry: EntryAnalysis) -> None:
    entry.database()


@analyzes_entries("COPY_FILES", "MOVE_FILES")
def copy_files(entry: EntryAnalysis) -> None:
    for each in entry.options.all("fields/field"):
        for side, declare in (("source", entry.source), ("destination", entry.destination)):
            # Spoon marks a path that is on no cluster.
            if location := re.sub(r"^EMPTY_(SOURCE|DEST)_URL-\d+-", "", entry.resolve(each.text(f"{side}_filefolder"))):
                declare(**file_properties(location))


@analyzes_entries("HTTP")
def download(entry: EntryAnalysis) -> None:
    entry.source(**service_properties(entry.option("url")))
    entry.destination(**file_properties(entry.option("targetfilename")))


@analyzes_entries("SPECIAL", "SUCCESS", "ABORT", "SIMPLE_EVAL", "WRITE_TO_LOG", "DELAY", "MSGBOX_INFO", "MAIL", "PING")
@analyzes_entries("CREATE_FOLDER", "CREATE_FILE", "DELETE_FILE", "DELETE_FILES", "DELETE_FOLDERS", "FILE_EXISTS")
@analyzes_entries("FILES_EXIST", "FOLDER_IS_EMPTY", "WAIT_FOR_FILE", "CHECK_DB_CONNECTIONS", "ADD_RESULT_FILENAMES")
def moves_no_data(entry: EntryAnalysis) -> None:
    pass
