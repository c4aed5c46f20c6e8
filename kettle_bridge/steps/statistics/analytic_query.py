from kettle_bridge.jdk.numbers import parse_long
from kettle_bridge.plan.functions.windows import shifted
from kettle_bridge.plan.grouping import Measures, keyed, widened
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type

_LAG = ("lag", 'lag "n" rows backward in get subject')


@step_type("AnalyticQuery", "Analytic Query", limits="Refuses a negative number of rows.")
def analytic_query(step: Step) -> Stream:
    rows = step.input
    groups = Measures(*keyed(rows, [rows[entry.text("name")] for entry in step.options.all("group/field")]))
    results = []
    for entry in step.options.all("fields/field"):
        subject, name = rows[entry.text("subject")], entry.text("aggregate")
        distance = parse_long(entry.text("valuefield") or "", bits=32)
        if not name:
            raise step.error(f"the result for field '{subject.name}' has no name. Give it one.")
        if not 0 <= distance < 2**30:
            raise step.unsupported(f"field '{name}': a distance of {distance} rows is not supported")
        offset = -distance if (entry.text("type") or "").lower() in _LAG else distance
        results.append(Field(subject.holder.changed(name=name), groups.of(shifted, subject.value, offset=offset)))
    return widened(groups.window(), results)
