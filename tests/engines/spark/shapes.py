"""Transformations of many shapes, over rows with the fields `k`, `n`, `x` and `s`."""

import math
import random
from itertools import pairwise

import pyarrow as pa

from tests.support.ktr import Ktr, chain, injector, step

SCHEMA = pa.schema(
    {"k": pa.string(), "n": pa.int64(), "x": pa.float64(), "s": pa.string(), "tags": pa.list_(pa.int64())}
)
VALUES = {
    "k": ["a", "a", "A", "b", "", None, "😀", "\uffff"],
    "n": [None, 0, 1, 2, -3, 2**53 + 1, 2**63 - 1],
    "x": [None, 0.0, -0.0, 0.1, 1e17, -2.5, math.nan],
    "s": [None, "", "7", "1,2", "x,,y", "-12"],
    "tags": [None, [], [1, None]],
}


def some_rows(count=40, seed=0):
    generator = random.Random(seed)
    return pa.table({name: generator.choices(VALUES[name], k=count) for name in SCHEMA.names}, SCHEMA)


def fields(*each):
    return {"field": [{"name": one} if isinstance(one, str) else one for one in each]}


def sort(*names, name="Sort", ascending=True):
    keys = [{"name": key, "ascending": ascending, "case_sensitive": True} for key in names]
    return step("SortRows", name, directory="%%java.io.tmpdir%%", sort_size=10**6, fields=fields(*keys))


def group_by(*keys, type="GroupBy", name="Group", **options):
    wanted = {"total": ("n", "SUM"), "sum": ("x", "SUM"), "top": ("s", "MAX"), "list": ("s", "CONCAT_COMMA")}
    measures = [{"aggregate": made, "subject": of, "type": how} for made, (of, how) in wanted.items()]
    return step(type, name, group=fields(*keys), fields=fields(*measures), **options)


def plain_group_by(*keys, type="MemoryGroupBy"):
    kinds = ("SUM", "AVERAGE", "MIN", "MAX", "COUNT_ALL", "COUNT_ANY", "FIRST", "LAST_INCL_NULL")
    measures = [{"aggregate": how.lower(), "subject": "n", "type": how} for how in kinds]
    measures += [{"aggregate": how.lower() + "_s", "subject": "s", "type": how} for how in ("MIN", "MAX", "LAST")]
    return step(type, "Group", group=fields(*keys), fields=fields(*measures))


def sequence(name="Number"):
    return step("Sequence", name, valuename=name, use_counter=True, start_at=10, increment_by=3, max_value=10**9)


def unique(*keys, name="Unique"):
    return step("Unique", name, count_rows=True, count_field=name, fields=fields(*keys))


def where(field, function="IS NOT NULL", name="Filter", **targets):
    condition = {"negated": False, "leftvalue": field, "function": function}
    return step("FilterRows", name, compare={"condition": condition}, **targets)


def constant(value, name):
    return step("Constant", name, fields=fields({"name": "made", "type": "String", "nullif": value}))


def split(name="Split"):
    return step("SplitFieldToRows3", name, splitfield="s", delimiter=",", newfield=name)


def parse(field="s", name="Parse"):
    return step("SelectValues", name, fields={"meta": {"name": field, "type": "Integer", "conversion_mask": "#"}})


def drop(field, name="Drop"):
    return step("SelectValues", name, fields={"remove": {"name": field}})


def calculate(kind, field, type, name="Calculate", **others):
    calculation = {"field_name": name, "calc_type": kind, "field_a": field, "value_type": type, **others}
    return step("Calculator", name, calculation=calculation)


def script(source, name="Script", start="", **results):
    scripts = [
        {"jsScript_type": kind, "jsScript_name": f"s{kind}", "jsScript_script": text}
        for kind, text in enumerate((source, start))
        if text
    ]
    made = [{"name": field, "rename": field, "type": kind} for field, kind in results.items()]
    return step("ScriptValueMod", name, compatible=False, jsScripts={"jsScript": scripts}, fields=fields(*made))


def random_number():
    return step("RandomValue", "Random", fields=fields({"name": "r", "type": "random uuid4"}))


def grid(name="Grid"):
    columns = fields({"name": "key", "type": "String"}, {"name": "label", "type": "String"})
    lines = [{"item": list(line)} for line in (("a", "first"), ("a", "second"), ("b", "bee"), ("z", "zed"))]
    return step("DataGrid", name, fields=columns, data={"line": lines})


def lookup(source, key="key", value="label"):
    found = {"name": value, "rename": "found", "default": "?", "type": "String"}
    return step(
        "StreamLookup", "Lookup", lookup={"key": {"name": "k", "field": key}, "value": found}, **{"from": source}
    )


def merge_join(kind, left, right, key="key"):
    keys = {"keys_1": {"key": "k"}, "keys_2": {"key": key}}
    return step("MergeJoin", "Join", join_type=kind, step1=left, step2=right, **keys)


def graph(*paths, **input_options):
    """Each path is steps, or names of steps, joined by hops. INPUT copies its rows to each of its hops."""
    steps = {"INPUT": {**injector(), "distribute": False, **input_options}, "OUTPUT": step("Dummy", "OUTPUT")}
    steps |= {each["name"]: each for path in paths for each in path if isinstance(each, dict)}
    names = [[each if isinstance(each, str) else each["name"] for each in path] for path in paths]
    return Ktr(list(steps.values()), [hop for path in names for hop in pairwise(path)])


def routed(yes, no):
    """Rows that have `n` go down the first list of steps, others down the second."""
    fork = where("n", send_true_to=yes[0]["name"], send_false_to=no[0]["name"])
    return graph(["INPUT", fork, *yes], ["Filter", *no])


def to_output():
    return step("Dummy", "OUTPUT")


TOTAL_BY_KEY = script("var total = seen[k || ''] = (seen[k || ''] || 0) + 1;", start="var seen = {};", total="Integer")
SHAPES = {
    "branches that rejoin": routed([constant("yes", "Yes"), to_output()], [constant("no", "No"), to_output()]),
    "copies that rejoin": graph(["INPUT", constant("1", "One"), "OUTPUT"], ["INPUT", constant("2", "Two"), "OUTPUT"]),
    "round robin": graph(
        ["INPUT", constant("1", "One"), "OUTPUT"], ["INPUT", constant("2", "Two"), "OUTPUT"], distribute=True
    ),
    "sort, split and number": chain(sort("x", "k", ascending=False), split(), sequence()),
    "sort then group": chain(sort("k", "x"), group_by("k")),
    "sort then plain group": chain(sort("k"), plain_group_by("k", type="GroupBy")),
    "runs of equal keys": chain(unique("k")),
    "memory group": chain(group_by("x", "k", type="MemoryGroupBy")),
    "plain memory group": chain(sort("s", ascending=False), plain_group_by("x")),
    "one group, even of no rows": chain(where("k", "IS NULL"), where("k", name="Never"), group_by(give_back_row=True)),
    "a group of the row for no rows": chain(
        where("k", "IS NULL"),
        where("k", name="Never"),
        step("GroupBy", give_back_row=True, fields=fields({"aggregate": "rows", "subject": "n", "type": "COUNT_ANY"})),
        unique("rows"),
    ),
    "lookup in constants": graph(["INPUT", lookup("Grid"), "OUTPUT"], [grid(), "Lookup"]),
    "lookup in the same rows": graph(
        ["INPUT", step("Dummy", "Main"), lookup("Side", "k", "s"), "OUTPUT"], ["INPUT", step("Dummy", "Side"), "Lookup"]
    ),
    "full merge join": graph(
        ["INPUT", sort("k"), merge_join("FULL OUTER", "Sort", "Sort keys"), "OUTPUT"],
        [grid(), sort("key", name="Sort keys"), "Join"],
    ),
    "sorted merge": graph(
        ["INPUT", sort("k"), step("SortedMerge", "Merge", fields=fields({"name": "k"})), "OUTPUT"],
        ["INPUT", where("n"), "Merge"],
    ),
    "merge join of unsorted rows": graph(
        ["INPUT", merge_join("LEFT OUTER", "INPUT", "Grid"), "OUTPUT"], [grid(), "Join"]
    ),
    "append": graph(
        ["INPUT", sort("n"), step("Append", head_name="Sort", tail_name="Filter"), "OUTPUT"],
        ["INPUT", where("x"), "Append"],
    ),
}
