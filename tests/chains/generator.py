"""Seeded random transformations: a source with declared formats, then steps in the mix that real files have."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

import pyarrow as pa

from kettle_bridge import KettleBridgeError
from tests.chains import branching, row_steps, script_steps, spanning_steps
from tests.chains.draft import TEXTS, TYPES, VALUES, Draft, Stage
from tests.support.ktr import Ktr, step
from tests.support.oracle import DEFAULTS, outcome

ARROW_TYPES = {
    "String": pa.string(),
    "Integer": pa.int64(),
    "Number": pa.float64(),
    "BigNumber": pa.decimal128(38, 18),
    "Boolean": pa.bool_(),
    "Date": pa.timestamp("ms"),
    "Timestamp": pa.timestamp("us"),
}
_SOURCES = ["TextFileInput", "TextFileInput", "CsvInput", "CsvInput", "RowsFromResult", "getXMLData", "DataGrid"]
_WEIGHTS = {
    row_steps: {
        "select_values": 20, "calculator": 10, "constant": 6, "get_variable": 2, "replace_string": 5, "if_null": 4,
        "string_operations": 3, "string_cut": 2, "value_mapper": 4, "concat_fields": 4, "field_splitter": 3,
        "split_field_to_rows3": 2, "normaliser": 3, "regex_eval": 3, "null_if": 2, "set_value_constant": 2,
        "set_value_field": 2, "number_range": 1, "check_sum": 1, "add_xml": 1, "write_to_log": 1, "validator": 2,
    },
    script_steps: {"script_value_mod": 7, "formula": 3, "janino": 3},
    spanning_steps: {
        "sort_rows": 9, "group_by": 6, "memory_group_by": 2, "unique": 3, "unique_rows_by_hash_set": 1, "sequence": 2,
        "fields_change_sequence": 1, "analytic_query": 1, "denormaliser": 3, "blocking_step": 1, "detect_last_row": 1,
    },
    branching: {"filter_rows": 9, "switch_case": 3, "append": 1, "stream_lookup": 3, "merge_join": 3, "join_rows": 1},
}  # fmt: skip
MAKERS = {getattr(module, name): weight for module, weights in _WEIGHTS.items() for name, weight in weights.items()}
_CATCHING = ("SelectValues", "ScriptValueMod", "Validator", "RegexEval", "IfNull", "Janino")

# Adds the names, types and sizes that the rows really have in PDI, which need not be those that its steps announce.
_LAYOUT_SCRIPT = """
var meta = getInputRowMeta(), layout = "";
for (var at = 0; at < meta.size(); at++) {
  var each = meta.getValueMeta(at);
  layout += each.getName() + " " + each.getTypeDesc() + "(" + each.getLength() + "," + each.getPrecision() + ");";
}
"""
_LAYOUT = Stage(
    [step("ScriptValueMod", "Layout", **script_steps.script(_LAYOUT_SCRIPT, {"name": "layout", "type": "String"}))]
)


@dataclass(frozen=True)
class Chain:
    stages: list
    table: pa.Table

    def ktr(self):
        stages = [*self.stages, Stage([step("Dummy", "OUTPUT")])]
        links = [(before.steps[-1]["name"], after.steps[0]["name"]) for before, after in pairwise(stages)]
        return Ktr(
            [each for stage in stages for each in stage.steps],
            links + [hop for stage in stages for hop in stage.hops],
            [hop for stage in stages for hop in stage.error_hops],
            {"P": "5"},
        )

    def then(self, stage):
        return replace(self, stages=[*self.stages, stage])

    @property
    def is_ordered(self):
        return all(stage.steps[0]["type"] != "MemoryGroupBy" for stage in self.stages)


def grow(seed, folder):
    """Yields a longer and longer chain, with how the Arrow engine ends it: an outcome, or what it raised.

    A stage that does not give rows is dropped again, so that later steps have something to work on.
    """
    d = Draft(seed)
    chain = _source(d)
    output = _ending(chain, folder)["outputs"]["OUTPUT"]
    for _ in range(d.randint(3, 10)):
        with suppress(IndexError):  # no field suits the step
            longer = chain.then(_stage(d, output))
            ending = _ending(longer, folder)
            yield longer, ending
            if isinstance(ending, dict) and "outputs" in ending and any(ending["outputs"]["OUTPUT"]["rows"]):
                chain, output = longer, ending["outputs"]["OUTPUT"]
        if not chain.is_ordered:
            break
    shown = chain.then(_LAYOUT).then(_as_text([*(name for name, _ in output["fields"]), "layout"]))
    yield shown, _ending(shown, folder)


def _ending(chain, folder):
    try:
        return outcome(chain.ktr().write(folder / "chain.ktr"), [chain.table], "arrow", chain.is_ordered, DEFAULTS)
    except KettleBridgeError as error:
        return error


def _source(d):
    kinds = ["String", *d.choices([*TYPES, "Timestamp"], k=d.randint(2, 4))]
    fields = [{"name": d.unique("f"), "type": kind, **d.formats(kind), "trim_type": d.trim()} for kind in kinds]
    columns = {}
    for field in fields:
        values = VALUES.get(field["type"]) or [*d.choice(TEXTS), ""]
        columns[field["name"]] = pa.array(
            d.choices([*values, *[None] * d.chance(0.7)], k=12), ARROW_TYPES[field["type"]]
        )
    kind = d.choice(_SOURCES)
    return Chain(
        [Stage([step(kind, "INPUT", file={"name": "unread"}, data=None, fields={"field": fields})])], pa.table(columns)
    )


def _stage(d, output):
    d.types = dict(output["fields"])
    d.values = dict(zip(d.types, zip(*output["rows"], strict=True), strict=True))
    (make,) = d.choices(list(MAKERS), list(MAKERS.values()))
    made = make(d)
    if isinstance(made, Stage):
        return made
    kind = make.__name__.title().replace("_", "").replace("Xml", "XML")
    single = step(kind, d.unique(f"{kind} "), **(_as_older_file(d, made) if d.chance(0.1) else made))
    is_caught = kind in _CATCHING and d.chance(0.9 if kind == "Validator" else 0.2)
    return _with_error_hop(d, single) if is_caught else Stage([single])


def _as_older_file(d, options):
    """Without some of the tags that are empty or switched off."""
    if isinstance(options, list):
        return [_as_older_file(d, each) for each in options]
    if not isinstance(options, dict):
        return options
    unset = (None, False, -1, -2, "none", "no", "false")
    return {tag: _as_older_file(d, value) for tag, value in options.items() if value not in unset or d.chance(0.6)}


def _with_error_hop(d, failing):
    """The chain goes on with either the good rows or the rejected ones."""
    ends = [step("Dummy", d.unique("Dummy ")) for _ in range(2)]
    names = {f"{tag}_valuename": d.maybe(0.5, d.unique(tag)) for tag in ("nr", "descriptions", "fields", "codes")}
    handling = {"source_step": failing["name"], "target_step": d.choice(ends)["name"], "is_enabled": True, **names}
    return Stage([failing, *ends], [(failing["name"], end["name"]) for end in ends], [handling])


def _as_text(names):
    """Adds each field as text, which shows the formats that it has picked up."""
    copies = [{"name": name, "rename": f"{name} as text"} for name in names]
    changes = [{"name": copy["rename"], "type": "String"} for copy in copies]
    fields = {"field": [*({"name": name} for name in names), *copies], "meta": changes}
    return Stage([step("SelectValues", "As text", fields=fields)])
