import operator
import re
from collections.abc import Callable
from typing import Any

from kettle_bridge.errors import RowError
from kettle_bridge.errors.masking import shown
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.numbers import parse_double
from kettle_bridge.jdk.regex.pattern import compile_java
from kettle_bridge.jdk.strings import java_trim, without_trailing_empty
from kettle_bridge.jobs.entry import Entry, JobCrash, field_text
from kettle_bridge.jobs.registry import entry_type

_OPPOSITES = {
    "different": "equal",
    "notcontains": "contains",
    "notstatwith": "startswith",
    "notendwith": "endswith",
    "notinlist": "inlist",
}
_ORDERS = {"smaller": operator.lt, "smallequal": operator.le, "greater": operator.gt, "greaterequal": operator.ge}


def _check(entry: Entry) -> None:
    if _code(entry, "fieldtype") == "datetime":
        _date_reader(entry)
    elif _code(entry, "fieldtype") in ("string", "") and _code(entry, "successcondition") == "regexp":
        compile_java(entry.text("comparevalue"))


@entry_type("SIMPLE_EVAL", "Simple Evaluation", check=_check)
def simple_evaluation(entry: Entry) -> None:
    kind, wanted, is_unset = _code(entry, "fieldtype"), entry.text("comparevalue"), False
    if _code(entry, "valuetype") == "variable":
        written = entry.options.text("variablename")
        if not written:
            raise RowError("it names no variable. Enter one.")
        is_unset = re.sub(r"^(\$\{|%%|\$\[)|(\}|\]|%%)$", "", java_trim(written)) not in entry.variables
        if entry.options.flag("successwhenvarset"):
            entry.succeed(not is_unset)
            return
        value = entry.resolve(written if re.search(r"\$[{\[]|%%|[}\]]", written) else f"${{{written}}}")
    elif row := next(entry.result.each_row(), None):
        value = field_text(row, entry.text("fieldname"))
    else:
        raise RowError("there is no result row to take the field from. Put Copy Rows to Result before it.")
    if kind == "boolean":
        if not value:
            raise RowError("the value is empty, so neither true nor false.")
        is_true = value.lower() in ("y", "true", "yes", "1")
        entry.succeed(is_true != (_code(entry, "successbooleancondition") == "false"))
    elif kind in ("number", "datetime"):
        entry.succeed(_compare_values(entry, parse_double if kind == "number" else _date_reader(entry), value, wanted))
    else:
        entry.succeed(_compare_texts(_code(entry, "successcondition"), value, wanted, is_unset))


def _code(entry: Entry, tag: str) -> str:
    return (entry.options.text(tag) or "").lower()


def _items(listing: str) -> list[str]:
    return without_trailing_empty(listing.split(",")) if listing else [""]


def _compare_texts(condition: str, value: str, wanted: str, is_unset: bool) -> bool:
    if condition in _OPPOSITES:
        return not _compare_texts(_OPPOSITES[condition], value, wanted, is_unset=False)
    if condition == "regexp":
        try:
            return compile_java(wanted).fullmatch(value) is not None
        except RowError as error:
            raise JobCrash(str(error)) from None
    return {
        "contains": wanted in value,
        "startswith": value.startswith(wanted),
        "endswith": value.endswith(wanted),
        "inlist": value in map(java_trim, _items(wanted)),
    }.get(condition, value == wanted or (is_unset and not wanted))


def _compare_values(entry: Entry, read: Callable[[str], Any], text: str, wanted: str) -> bool:
    condition, value = _code(entry, "successnumbercondition"), read(text)
    if condition == "between":
        low, high = read(entry.text("minvalue")), read(entry.text("maxvalue"))
        if low >= high:
            raise RowError("the minimum is not below the maximum. Correct them.")
        return bool(low <= value <= high)
    if condition in ("inlist", "notinlist"):
        # Of a list of dates, Kitchen reads only the first.
        items = _items(wanted) if read is parse_double else [wanted]
        return any(value == read(item) for item in items) == (condition == "inlist")
    return bool({**_ORDERS, "different": operator.ne}.get(condition, operator.eq)(value, read(wanted)))


def _date_reader(entry: Entry) -> Callable[[str], int]:
    environment, mask = entry.job.run.settings.environment, entry.text("mask")
    if not mask and environment.locale != "en_US":
        raise entry.unsupported(f"a date without a mask is not supported in the locale {environment.locale}")
    date_format = DateFormat(mask or "M/d/yy h:mm a", environment.locale, environment.timezone, lenient=True)

    def read(text: str) -> int:
        instant, _ = date_format.parse(text)
        if instant is None:
            raise RowError(f"{shown(text)} is not a date of the form {date_format.mask}.")
        return instant

    return read
