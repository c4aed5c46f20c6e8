import re
import socket
from collections.abc import Callable

from kettle_bridge.connectors.host import host_address, host_name
from kettle_bridge.documents.element import Element
from kettle_bridge.jdk.calendar import calendar_of, day_number_of
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.jdk.zones import DAY
from kettle_bridge.plan.expressions import Expression, Literal, Unavailable
from kettle_bridge.plan.functions.random_values import now
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.text_fields import input_or_one_row
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.values.fields import FieldHolder, RowMeta
from kettle_bridge.values.results import Result
from kettle_bridge.values.types import BOOLEAN, DATE, INTEGER, STRING, KettleType

_PERIOD = re.compile(
    r"(?:(?P<day>yesterday|today|tomorrow)|(?P<which>last(?= [wm])|prev(?= [qy])|this|next) "
    r"(?P<unit>week|month|quarter|year)) (?P<edge>start|end|(?<=week )(?:open end|start us|end us))"
)
_SHIFTS = {"yesterday": -1, "last": -1, "prev": -1, "today": 0, "this": 0, "tomorrow": 1, "next": 1}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_OF_THE_HOST: dict[str, Callable[[], str]] = {"hostname": host_name, "ip address": host_address}
_SUNDAY = 1
_START_OF_TIME = -2_208_992_400_000
_TYPES = {
    DATE: r"system date \((variable|fixed)\)|(job )?(start|end) date range|date modified|kettle build date"
    f"|{_PERIOD.pattern}",
    STRING: "transformation (file )?name|user modified|hostname( real)?|ip address|command line argument ([1-9]|10)"
    "|kettle (build )?version|previous result log text",
    BOOLEAN: "previous result (result|is stopped)",
    INTEGER: r"copy of step|(job )?batch id|current pid|jvm \w+ (memory|time)|available processors|[\w ]+ size"
    r"|previous result (exist status|entry nr|nr (errors|files|files retrieved|lines \w+))",
}


def _code(line: Element) -> str:
    return (line.text("type") or "").lower()


def _holder(step: Step, line: Element) -> FieldHolder:
    kind = next((kind for kind, codes in _TYPES.items() if re.fullmatch(codes, _code(line))), None)
    if kind is None:
        raise step.unsupported(f"the system information '{_code(line)}' is not supported")
    return step.new_field(line.text("name"), kind, **({"length": 10, "precision": 0} if kind is INTEGER else {}))


def _declared(step: Step) -> RowMeta:
    return RowMeta(_holder(step, line) for line in step.options.all("fields/field"))


@step_type(
    "SystemInfo",
    "Get System Info",
    declared_fields=_declared,
    limits="What only PDI knows: its version, process and memory, a job's log and dates, and "
    "whatever comes from a log table. All values but the variable system date are fixed when the run is planned.",
)
def get_system_info(step: Step) -> Stream:
    stream, started = input_or_one_row(step), step.started
    for line, holder in zip(step.options.all("fields/field"), _declared(step), strict=True):
        assert isinstance(holder.type, KettleType)
        stream = stream.append(holder, _value(step, _code(line), holder.type, started))
    return stream


def _value(step: Step, code: str, kind: KettleType, started: int) -> Expression:
    if code == "system date (variable)":
        return now()
    if period := _PERIOD.fullmatch(code):
        return Literal(_edge(period, started, step.environment), DATE)
    known = _known_values(step, started)
    if code in _OF_THE_HOST and code not in known:
        return Literal(None if step.offline else _OF_THE_HOST[code](), STRING)
    if code in known or code.startswith("command line argument"):
        return Literal(known.get(code), kind)
    return Unavailable(f"only PDI knows the system information '{code}'", kind)


def _known_values(step: Step, started: int) -> dict[str, object]:
    info = step.document.root.child("info")
    known: dict[str, object] = {
        "system date (fixed)": started,
        "transformation name": step.document.name,
        "transformation file name": str(step.document.path),
        "user modified": info.text("modified_user"),
        "hostname real": socket.gethostname(),
    }
    if modified := info.text("modified_date"):
        saved_as = DateFormat("yyyy/MM/dd HH:mm:ss.SSS", timezone=step.environment.timezone, lenient=True)
        known["date modified"] = saved_as.parse(modified)[0]
    if host := step.environment.get("KETTLE_SYSTEM_HOSTNAME"):
        known |= {"hostname": host, "hostname real": host}
    if step.options.text("copies") in (None, "1"):
        known["copy of step"] = 0
    known |= {f"command line argument {at}": each for at, each in enumerate(step.settings.arguments, 1)}
    if previous := step.settings.previous or (Result() if step.offline else None):
        known |= _previous_result(previous)
    if not _uses_database(step):
        known |= {"batch id": 0, "job batch id": 0, "start date range": _START_OF_TIME, "end date range": started}
    return known


def _previous_result(result: Result) -> dict[str, object]:
    facts = {
        "result": result.success,
        "is stopped": result.stopped,
        "exist status": result.exit_status,
        "entry nr": result.entry_number,
        "nr errors": result.errors,
        "nr files": len(result.files),
        "nr files retrieved": result.files_retrieved,
        **{f"nr lines {name}": count for name, count in result.lines.items()},
    }
    return {f"previous result {name}": value for name, value in facts.items()}


def _uses_database(step: Step) -> bool:
    """Whether Kettle would look up the batch and its range of dates."""
    info = step.document.root.child("info")
    return (
        any(info.text(f"{path}/connection") for path in ("log", "log/trans-log-table", "maxdate"))
        or info.has("dependencies/dependency")
        or any(step.settings.variables.get(f"KETTLE_{kind}_LOG_DB") for kind in ("TRANS", "JOB"))
        or step.settings.logs_its_job
    )


def _edge(period: re.Match[str], instant: int, environment: Environment) -> int:
    """The first or last millisecond of a day, week, month, quarter or year."""
    calendar, unit, edge = calendar_of(environment), period["unit"], period["edge"]
    today, is_end = calendar.moment(instant), "end" in edge
    shift = _SHIFTS[period["day"] or period["which"]] + is_end
    if unit in _MONTHS:
        size = _MONTHS[unit]
        first_day = day_number_of(today.year, ((today.month - 1) // size + shift) * size + 1, 1)
    elif unit == "week":
        first_weekday = calendar.first_weekday if edge in ("start", "end") else _SUNDAY
        first_day = today.day_number - (today.day_of_week - first_weekday) % 7 + 7 * shift - (edge == "open end")
    else:
        first_day = today.day_number + shift
    return calendar.instant_at(first_day * DAY - is_end)
