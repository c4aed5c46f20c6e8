from kettle_bridge.documents.element import Element
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.errors import RowError
from kettle_bridge.jdk.numbers import LONG_MAX, LONG_MIN, parse_long
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.functions.counting import counter_value
from kettle_bridge.plan.functions.windows import row_number
from kettle_bridge.plan.operators import Write
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.shared_counter import SharedCounter
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.values.types import INTEGER

# No run has this many rows.
_NEVER = 2**50
_SETTINGS = ("start_at", "increment_by", "max_value")


def _counts(document: TransformationDocument, name: str) -> bool:
    step = document.steps[name]
    return step.type == "Sequence" and step.options.flag("use_counter") and not step.options.flag("use_database")


def _earlier_sharers(document: TransformationDocument, name: str) -> list[str] | None:
    """In Kettle, steps that share a counter race for its numbers. Here they take their turns, upstream ones first."""

    def counter(other: str) -> str | None:
        return document.steps[other].options.text("counter_name") or document.steps[other].options.text("valuename")

    def ancestors(other: str) -> int:
        found: set[str] = set()
        pending = [other]
        while pending:
            fresh = set(document.previous(pending.pop())) - found
            found |= fresh
            pending += fresh
        return len(found)

    if not _counts(document, name):
        return None
    sharers = [other for other in document.steps if _counts(document, other) and counter(other) == counter(name)]
    sharers.sort(key=ancestors)
    return sharers[: sharers.index(name)] or None


def _resources(step: Step) -> list[Resource]:
    options = step.options
    if options.flag("use_counter") or not options.flag("use_database"):
        return []
    name = ".".join(filter(None, (step.resolve(options.text(tag)) for tag in ("schema", "seqname"))))
    return [Resource(Access.WRITE, "sequence", name, options.text("connection"))]


@step_type(
    "Sequence",
    "Add Sequence",
    limits="Steps that share a counter take their numbers one after the other.",
    waits_for=_earlier_sharers,
    resources=_resources,
)
def sequence(step: Step) -> Stream:
    if _resources(step):
        return _from_database(step)
    if not step.options.flag("use_counter"):
        raise step.error("it uses neither a counter nor a database. Choose one.")
    start, increment, limit = (_setting(step, tag) for tag in _SETTINGS)
    period = (limit - start) // increment + 1 if (limit - start) * increment > 0 else _NEVER
    if period < _NEVER and not LONG_MIN <= start + period * increment <= LONG_MAX:
        raise step.unsupported("a counter that overflows before it starts again is not supported")
    sharers = _running_sharers(step)
    if len(sharers) > 1 or step.resolve(step.options.text("copies") or "1") != "1":
        rows, number = _from_shared_counter(step, sharers)
    else:
        rows, number = step.input.window(row_number())
    value = counter_value(number, start=start, increment=increment, period=period if period < _NEVER else None)
    return rows.append(step.new_field(step.options.text("valuename"), INTEGER), value)


def _from_database(step: Step) -> Stream:
    from kettle_bridge.connectors.databases.statements import NextValues
    from kettle_bridge.steps.common.databases import appended, run_program, server_connection

    options, connection = step.options, server_connection(step)
    if not connection.dialect.next_value:
        raise step.error(f"PDI has no sequences on a connection of type {connection.dialect.id}. Use a counter.")
    name = connection.table(step.resolve(options.text("schema")), step.resolve(options.text("seqname")))
    drawing = NextValues(
        origin=step.origin,
        connection=connection,
        results=[step.new_field(options.text("valuename"), INTEGER)],
        sql=connection.dialect.next_value.replace("{sequence}", name),
    )
    rows, columns = run_program(step.input, Write, drawing, [], _resources(step))
    return appended(rows, drawing.results, columns)


def _setting(step: Step, tag: str) -> int:
    try:
        return parse_long(step.resolve(step.options.text(tag)) or "")
    except RowError as error:
        raise step.error(f"its {tag}: {error}. Correct it, or set its variable.") from None


def _running_sharers(step: Step) -> list[str]:
    def counter(options: Element) -> str | None:
        return options.text("counter_name" if step.resolve(options.text("counter_name")) else "valuename")

    counting = [name for name in step.running if _counts(step.document, name)]
    return [name for name in counting if counter(step.document.steps[name].options) == counter(step.options)]


def _from_shared_counter(step: Step, sharers: list[str]) -> tuple[Stream, Column]:
    if step.origin.inner and len(sharers) > 1:
        raise step.unsupported(
            "a counter that steps of a sub-transformation share is not supported", "a shared counter"
        )
    for other in (step.document.steps[name] for name in sharers):
        if any(step.resolve(other.options.text(tag)) != step.resolve(step.options.text(tag)) for tag in _SETTINGS):
            raise step.error(f"it shares its counter with step '{other.name}', which counts otherwise. Rename one.")
    key = step.origin if len(sharers) == 1 else tuple(sharers)
    rows, (number,) = step.input.external(Write, SharedCounter(key), (), [INTEGER])
    return rows, number
