import operator
from collections.abc import Iterator

from kettle_bridge.documents.element import to_int
from kettle_bridge.errors import RowError
from kettle_bridge.jobs.common.databases import connected, connection_of, table_resource
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.values.results import ResultRows

_CONDITIONS = {
    "rows_count_different": operator.ne,
    "rows_count_smaller": operator.lt,
    "rows_count_smaller_equal": operator.le,
    "rows_count_greater": operator.gt,
    "rows_count_greater_equal": operator.ge,
}


def _query(entry: Entry) -> str:
    return entry.text("custom_sql") if entry.options.flag("is_usevars") else entry.options.text("custom_sql") or ""


def _resources(entry: Entry) -> Iterator[Resource]:
    options = entry.options
    if options.flag("is_custom_sql"):
        yield Resource(Access.READ, "sql", _query(entry), options.text("connection"))
    else:
        yield table_resource(entry, Access.READ, options.text("schemaname"), options.text("tablename"))


@entry_type("EVAL_TABLE_CONTENT", "Evaluate Rows Number in a Table", resources=_resources, check=connection_of)
def evaluate_rows(entry: Entry) -> None:
    options, result = entry.options, entry.result
    result.lines["read"] = count = 0
    if not (_query(entry) if options.flag("is_custom_sql") else entry.text("tablename")):
        raise RowError("it has neither a table nor a query. Enter one.")
    with connected(entry) as database:
        if options.flag("is_custom_sql"):
            result.rows = [] if options.flag("clear_result_rows") else result.rows
            meta, batches = database.stream(_query(entry))
            for batch in batches:
                count += batch.num_rows
                if options.flag("add_rows_result"):
                    result.rows.append(ResultRows(meta, batch))
        else:
            table = database.connection.table(entry.text("schemaname"), entry.text("tablename"))
            count = int(database.rows(f"SELECT count(*) FROM {table}")[1][0][0])
    holds = _CONDITIONS.get((options.text("success_condition") or "").lower(), operator.eq)
    result.lines["read"], result.success = count, holds(count, to_int(entry.text("limit"), 0))
    result.errors = int(not result.success and entry.counts_false_as_error)
