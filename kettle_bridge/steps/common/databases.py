"""What the database steps share: their connection, a look at the database while they are planned, and their program."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.connectors.databases.driver import DatabaseError
from kettle_bridge.connectors.databases.scripts import between_marks, statements_of
from kettle_bridge.connectors.databases.statements import Script, StartedScripts
from kettle_bridge.connectors.databases.transaction import check_driver
from kettle_bridge.documents.connections import UndefinedConnectionError, find_connection, replacement_for
from kettle_bridge.documents.database import Connection
from kettle_bridge.errors import KettleBridgeError, UnsupportedError
from kettle_bridge.plan.expressions import Column, Expression
from kettle_bridge.plan.operators import External
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.session import Session
from kettle_bridge.plan.stream import Problem, Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.values.fields import FieldHolder, RowMeta
from kettle_bridge.values.types import BIGNUMBER, BINARY, BOOLEAN, INTEGER, NUMBER, STRING

_SAMPLES: dict[Any, Any] = {STRING: "1", NUMBER: 1.0, BIGNUMBER: Decimal(1), BOOLEAN: True, BINARY: b"1"}
_DEFINITION = re.compile(r"(?i)(create|alter|drop)\s+(?!database|tablespace|system)(?!.*\bconcurrently\b)", re.S)
_COUNTS = {"update_field": "updated", "insert_field": "inserted", "delete_field": "deleted", "read_field": "read"}


class _Rehearsed(Exception):
    """Ends a session with a rollback."""


def connection_of(step: Step, name: str | None = None) -> Connection:
    """The connection that the step's `<connection>` names. It opens nothing."""
    with _blaming(step):
        try:
            connection = find_connection(step.document, step.settings, name or step.options.text("connection"))
        except UndefinedConnectionError as error:
            if not step.offline or error.stand_in is None:
                raise
            step.warnings.append(f"{step.origin.file}: {error}")
            return error.stand_in
        if not step.offline:
            check_driver(connection)
    return connection


def server_connection(step: Step) -> Connection:
    """The same, for a step that cannot work on a Spark catalog."""
    connection = connection_of(step)
    if connection.in_catalog:
        message = f"it cannot use a Spark catalog as connection '{connection.name}'; give that connection a URL"
        raise step.unsupported(message, f"{step.definition.type} on a Spark catalog")
    return connection


def catalog_of(step: Step, connection: Connection) -> Any:
    """What stands for the Spark catalog that replaces a connection; None if none does."""
    catalog: Any = replacement_for(step.settings.connections, connection.name) if connection.in_catalog else None
    if catalog is not None and not hasattr(catalog, "query") and not step.offline:
        raise step.error(f"connection '{connection.name}' is a Spark session, so run this on Spark, or give it a URL.")
    return catalog.for_step(step.origin) if hasattr(catalog, "for_step") else catalog


def resource(step: Step, access: Access, kind: str, name: str | None, from_field: bool = False) -> list[Resource]:
    return [Resource(access, kind, name or "", step.options.text("connection"), from_field)]


def qualified_name(step: Step, schema_tag: str, name_tag: str) -> str:
    return ".".join(filter(None, (step.resolve(step.options.text(tag)) for tag in (schema_tag, name_tag))))


def sql_of(step: Step, replaces_variables: bool) -> str:
    sql = step.options.text("sql") or ""
    return step.resolve(sql) if replaces_variables else sql


@contextmanager
def planning_database(step: Step, connection: Connection) -> Iterator[Database]:
    """For asking about fields, as they are once the Execute SQL steps that run at the start have run.

    In a whole run those have run, in its session. Otherwise their definitions are rehearsed, where they can be undone.
    """
    assert not step.offline
    with _blaming(step), _unless_made_later(step):
        if step.session:
            yield Database(step.session, connection)
            return
        with suppress(_Rehearsed), Session() as session:
            database = Database(session, connection)
            for script in start_scripts(step) if connection.protocol in ("postgresql", "sqlite") else ():
                if Database(session, script.connection).transaction is database.transaction:
                    for sql in filter(
                        _DEFINITION.match, [script.sql or ""] if script.single else statements_of(script.sql or "")
                    ):
                        with suppress(DatabaseError), database.savepoint():
                            Database(session, script.connection).run_script(sql, single=True)
            yield database
            raise _Rehearsed


def query_fields(
    step: Step, connection: Connection, sql: str, parameters: Sequence[FieldHolder] = (), ignore_length: bool = False
) -> RowMeta:
    """`parameters` are repeated as often as the query has marks. Offline, the fields are unknown."""
    if not sql.strip():
        raise step.error("it has no SQL. Write its query.")
    if step.offline:
        step.fields_unknown = True
        return RowMeta()
    holders = [holder.changed(was_timestamp=False) for holder in parameters]
    holders = (holders * marks_in(sql, connection))[: marks_in(sql, connection)]
    with planning_database(step, connection) as database:
        samples = database.row(holders, [_SAMPLES.get(holder.type, 1) for holder in holders])
        return database.describe(sql, samples, ignore_length)


def marks_in(sql: str, connection: Connection) -> int:
    return len(between_marks(sql, connection.protocol)) - 1


def run_program(
    rows: Stream,
    kind: type[External],
    program: Any,
    arguments: Sequence[Expression],
    resources: Iterable[Resource],
    blame: str | None = None,
    **options: Any,
) -> tuple[Stream, list[Column]]:
    """Pass the rows through a `DatabaseProgram`. The failures that it catches go to the step's error hop."""
    kinds = [*(holder.type for holder in program.results), *[STRING] * program.catches]
    rows, columns = rows.external(kind, program, arguments, kinds, resources=tuple(resources), **options)
    if program.catches:
        rows = replace(rows, problems=(*(rows.problems or ()), Problem(columns.pop(), blame)))
    return rows, columns


def appended(rows: Stream, holders: Iterable[FieldHolder], columns: Iterable[Column]) -> Stream:
    for holder, column in zip(holders, columns, strict=True):
        rows = rows.append(holder, column)
    return rows


def script_of(step: Step, **options: Any) -> Script:
    """The program of an Execute SQL or Execute Row SQL step."""
    named = {count: name for tag, count in _COUNTS.items() if (name := step.options.text(tag))}

    return Script(
        origin=step.origin,
        connection=server_connection(step),
        results=[step.new_field(name, INTEGER, length=10, precision=0) for name in named.values()],
        counted=list(named),
        shares_settings=step.document.root.flag("info/unique_connections"),
        **options,
    )


def start_script_of(step: Step) -> Script:
    sql = sql_of(step, step.options.text("replace_variables") == "Y")
    return script_of(step, sql=sql, single=step.options.flag("single_statement"), at_start=True)


def start_scripts(step: Step) -> list[Script]:
    """Those of all running Execute SQL steps in the step's file that run once."""
    others = [each for each in step.document.steps.values() if each.name in step.running and each.type == "ExecSQL"]
    return [
        start_script_of(replace(step, origin=replace(step.origin, step=each.name), definition=each))
        for each in others
        if not each.options.flag("execute_each_row")
    ]


def run_start_script(step: Step, session: Session) -> bool:
    """Before the steps are planned, since they may use the tables that it makes. True if it may have committed."""
    if step.options.flag("execute_each_row"):
        return False
    script = start_script_of(step)
    with _blaming(step):
        session.shared(StartedScripts, StartedScripts).counts[str(step.origin)] = script.run_at_start(session)
    return script.connection.protocol not in ("postgresql", "sqlite")


@contextmanager
def _unless_made_later(step: Step) -> Iterator[None]:
    """PDI asks for a table's fields only when the first row comes, so an earlier step may make it meanwhile."""
    try:
        yield
    except DatabaseError as error:
        for each in (step.document.steps[name] for name in step.running if not error.fatal):
            has_run = step.session and not step.origin.inner and not each.options.flag("execute_each_row")
            defines = each.type == "ExecSQL" and not has_run and _DEFINITION.search(each.options.text("sql") or "")
            if defines or each.type == "ExecSQLRow":
                advice = f"if step '{each.name}' makes that, move its SQL to an earlier job entry"
                raise step.unsupported(f"{error}; {advice}", "a table made while rows flow") from None
        raise


@contextmanager
def _blaming(step: Step) -> Iterator[None]:
    try:
        yield
    except UnsupportedError as error:
        raise step.origin.claim(error) from None
    except KettleBridgeError as error:
        raise error if str(error).startswith(step.origin.file) else step.error(str(error)) from None
