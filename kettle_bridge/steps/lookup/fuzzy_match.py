"""Fuzzy Match."""

from kettle_bridge.documents.element import to_int
from kettle_bridge.errors import RowError
from kettle_bridge.jdk.numbers import parse_double
from kettle_bridge.jdk.strings import case_language
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.expressions import Expression, Literal, Unavailable
from kettle_bridge.plan.functions.windows import row_number
from kettle_bridge.plan.fuzzy_search import DISTANCES, SIMILARITIES, SOUNDS, FuzzySearch
from kettle_bridge.plan.grouping import copies, widened
from kettle_bridge.plan.operators import External, Join
from kettle_bridge.plan.stream import Stream, union
from kettle_bridge.steps.common.text_fields import text_field
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import BOOLEAN, INTEGER, STRING


@step_type(
    "FuzzyMatch",
    "Fuzzy Match",
    error_code="FuzzyMatch001",
    limits="Of equally close values, the first. The measure of Needleman-Wunsch.",
    traits=Trait.ORDERS_INPUTS,
)
def fuzzy_match(step: Step) -> Stream:
    options, search = step.options, _search(step)
    if step.has_error_hop and search.algorithm in SOUNDS:
        raise step.unsupported("an error hop is not supported with a phonetic algorithm")
    lookup, rows = step.input_from(options.text("from")), step.input_except(options.text("from"))
    key, main = (
        text_field(step, lookup, step.resolve(options.text("lookupfield"))),
        step.resolve(options.text("mainstreamfield")),
    )
    wanted = as_string(rows[main]) if search.algorithm in DISTANCES else text_field(step, rows, main).value

    candidates = lookup.select(())
    for field in rows.fields:
        candidates = candidates.append(field.holder, Literal(None, field.type))
    both = union([_marked(step, candidates, key.value, True), _marked(step, rows, wanted, False)], step.origin, True)
    *fields, text, is_candidate = both.fields
    kinds = [STRING, search.measure_type, INTEGER]
    rows, (match, measure, number) = both.select(fields).external(
        External, search, [text.value, is_candidate.value], kinds, keeps_rows=False
    )
    rows = rows.append(step.new_field(step.resolve(options.text("outputmatchfield")), STRING), match)
    if search.separator is None and (name := step.resolve(options.text("outputvaluefield"))):
        if search.algorithm == "needlemanwunsch":
            rows = rows.append(step.new_field(name, STRING), Unavailable("Kettle puts a number in this String", STRING))
        else:
            size = {"length": 10} if search.measure_type is INTEGER else {}
            rows = rows.append(step.new_field(name, search.measure_type, **size), measure)
    entries = options.all("lookup/value") if search.separator is None or search.algorithm in SOUNDS else []
    if not entries:
        return rows
    lookup, position = lookup.window(row_number())
    added, right_columns = copies(
        lookup[entry.text("name")].changed(name=entry.text("rename") or entry.text("name")) for entry in entries
    )
    return widened(
        rows.on(Join(step.origin, rows.operator, lookup.operator, (number,), (position,), right_columns, True)), added
    )


def _marked(step: Step, rows: Stream, text: Expression, is_candidate: bool) -> Stream:
    rows = rows.append(step.new_field("text", STRING), text)
    return rows.append(step.new_field("is candidate", BOOLEAN), Literal(is_candidate, BOOLEAN))


def _search(step: Step) -> FuzzySearch:
    options = step.options
    algorithm = (options.text("algorithm") or "").lower()
    algorithm = algorithm if algorithm in (*SIMILARITIES, *SOUNDS, *DISTANCES) else DISTANCES[0]
    low, high = (step.resolve(options.text(tag)) for tag in ("minimalValue", "maximalValue"))
    limits = (to_int(low, 0), to_int(high, 5)) if algorithm in DISTANCES else (_fraction(low, 0), _fraction(high, 1))
    # Java writes a missing separator as "null".
    separator = None if options.flag("closervalue") else step.resolve(options.text("separator")) or "null"
    language = case_language(step.environment.locale)
    return FuzzySearch(algorithm, limits[0], limits[1], not options.flag("caseSensitive"), separator, language)


def _fraction(text: str | None, default: float) -> float:
    try:
        return parse_double(text or "")
    except RowError:
        return default
