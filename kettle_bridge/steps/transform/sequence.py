from kettle_bridge.documents.element import Element
from kettle_bridge.errors import RowError
from kettle_bridge.jdk.numbers import LONG_MAX, LONG_MIN, parse_long
from kettle_bridge.plan.functions.counting import counter_value
from kettle_bridge.plan.functions.windows import row_number
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.values.types import INTEGER

# No run has this many rows.
_NEVER = 2**50


@step_type(
    "Sequence",
    "Add Sequence",
    limits="Refuses a database sequence, and a counter that two steps share.",
)
def sequence(step: Step) -> Stream:
    if step.options.flag("use_database"):
        raise step.unsupported("a database sequence is not supported; use a counter", "database sequence")
    if not step.options.flag("use_counter"):
        raise step.error("it uses neither a counter nor a database. Choose one.")
    _refuse_shared_counter(step)
    start, increment, limit = (_setting(step, tag) for tag in ("start_at", "increment_by", "max_value"))
    period = (limit - start) // increment + 1 if (limit - start) * increment > 0 else _NEVER
    if period < _NEVER and not LONG_MIN <= start + period * increment <= LONG_MAX:
        raise step.unsupported("a counter that overflows before it starts again is not supported")
    rows, number = step.input.window(row_number())
    value = counter_value(number, start=start, increment=increment, period=period if period < _NEVER else None)
    return rows.append(step.new_field(step.options.text("valuename"), INTEGER), value)


def _setting(step: Step, tag: str) -> int:
    try:
        return parse_long(step.resolve(step.options.text(tag)) or "")
    except RowError as error:
        raise step.error(f"its {tag}: {error}. Correct it, or set its variable.") from None


def _refuse_shared_counter(step: Step) -> None:
    def counter(options: Element) -> str | None:
        return options.text("counter_name" if step.resolve(options.text("counter_name")) else "valuename")

    for name in step.running:
        other = step.document.steps[name]
        counts = other.type == "Sequence" and other.options.flag("use_counter") and name != step.name
        if counts and counter(other.options) == counter(step.options):
            raise step.unsupported(
                f"it shares the counter '{counter(step.options)}' with step '{name}', so its numbers depend on timing; "
                "give each step its own counter name",
                "a shared counter",
            )
