"""Random stages of several steps: filters, branches that meet again, lookups and joins."""

from tests.chains import row_steps
from tests.chains.draft import TEXT, TYPES, Stage
from tests.support.ktr import step

_TESTS = ["=", "=", "=", "<>", "<", ">", ">=", "<=", "IS NULL", "IS NOT NULL", "IS NOT NULL"]
_TEXT_TESTS = ["CONTAINS", "STARTS WITH", "ENDS WITH", "IN LIST", "REGEXP", "LIKE"]


def _dummy(d, **options):
    return step("Dummy", d.unique("Dummy "), **options)


def _condition(d, may_nest=True):
    if may_nest and d.chance(0.25):
        parts = [_condition(d, False), {"operator": d.one("AND", "OR"), **_condition(d, False)}]
        return {"negated": d.chance(0.1), "conditions": {"condition": parts}}
    name, function = d.field(), d.choice(_TESTS * 2 + _TEXT_TESTS)
    condition = {"negated": d.chance(0.1), "leftvalue": name, "function": function}
    if "NULL" in function:
        return condition
    if d.chance(0.2):
        return {**condition, "rightvalue": d.field(d.one([d.types[name]], None))}
    kind = "String" if function in _TEXT_TESTS else d.one(*[d.types[name]] * 4, "String", "Integer")
    mask = {"Integer": d.one("#;-#", "####0;-####0"), "Number": "#.#;-#.#", "Date": "yyyy-MM-dd"}.get(kind)
    text = ";".join(d.some(lambda: d.value_of(name))) if function == "IN LIST" else d.value_of(name, mask)
    text = d.maybe(0.95, text)
    sizes = {"length": -1, "precision": 0 if kind == "Integer" else -1}
    return {
        **condition,
        "value": {"name": "constant", "type": kind, "text": text, **sizes, "isnull": text is None, "mask": mask},
    }


def _filter(d, if_true=None, if_false=None):
    targets = {"send_true_to": if_true, "send_false_to": if_false}
    return step("FilterRows", d.unique("Filter "), **targets, compare={"condition": _condition(d)})


def _stage(steps, *hops):
    return Stage(steps, [(source["name"], target["name"]) for source, target in hops])


def filter_rows(d):
    if d.chance(0.4):
        return Stage([_filter(d)])
    kept, dropped = _dummy(d), _dummy(d)
    test = _filter(d, *d.sample([kept["name"], dropped["name"]], 2))
    return _stage([test, dropped, kept], (test, kept), (test, dropped))


def switch_case(d):
    name, kept, dropped = d.field(), _dummy(d), _dummy(d)
    kind = d.one(d.types[name], d.types[name], "String", "None")
    targets = [kept["name"], dropped["name"]]
    cases = d.some(lambda: {"value": d.maybe(0.85, d.value_of(name)), "target_step": d.choice(targets)}, 4)
    options = {"fieldname": name, "use_contains": d.chance(0.1), "case_value_type": kind, "cases": {"case": cases}}
    switch = step("SwitchCase", d.unique("Switch "), **options, default_target_step=d.one(*targets, None))
    return _stage([switch, dropped, kept], (switch, kept), (switch, dropped))


def append(d):
    """Each branch of a filter changes some values."""
    head = step("IfNull", d.unique("IfNull "), **row_steps.if_null(d))
    tail = step("SetValueConstant", d.unique("Set "), **row_steps.set_value_constant(d))
    test = _filter(d, head["name"], tail["name"])
    both = step("Append", d.unique("Append "), head_name=head["name"], tail_name=tail["name"])
    return _stage([test, head, tail, both], (test, head), (test, tail), (head, both), (tail, both))


def _grid(d, name):
    """A table whose first field holds some values of the field `name`."""
    key = {"name": d.one(name, d.unique("key")), "type": d.one(*[d.types[name]] * 5, "String", "Integer")}
    kind = d.choice(TYPES)
    value = {"name": d.new_name(), "type": kind, **d.formats(kind)}
    lines = [
        {"item": [d.maybe(0.9, d.value_of(name)), d.maybe(0.9, d.literal(kind, value["format"]))]} for _ in range(5)
    ]
    return step("DataGrid", d.unique("Grid "), fields={"field": [key, value]}, data={"line": lines}), key, value


def stream_lookup(d):
    name, main = d.field(d.one(TEXT, None)), _dummy(d)
    grid, key, value = _grid(d, name)
    kind = d.one(*[value["type"]] * 4, "None", "String")
    returned = {"name": value["name"], "rename": d.one(value["name"], d.new_name()), "type": kind}
    lookup = {
        "key": {"name": name, "field": key["name"]},
        "value": {**returned, "default": d.maybe(0.3, d.literal(kind))},
    }
    options = {"from": grid["name"], "preserve_memory": d.chance(0.7), "sorted_list": d.chance(0.1), "lookup": lookup}
    looking = step("StreamLookup", d.unique("Lookup "), **options)
    return _stage([main, grid, looking], (main, looking), (grid, looking))


def merge_join(d):
    def sorting(name):
        key = {"name": name, "ascending": True, "case_sensitive": d.chance(0.3)}
        return step(
            "SortRows", d.unique("Sort "), directory="%%java.io.tmpdir%%", sort_size=1000000, fields={"field": key}
        )

    name = d.field()
    grid, key, _ = _grid(d, name)
    left, right = sorting(name) if d.chance(0.8) else _dummy(d), sorting(key["name"])
    sides = {"step1": left["name"], "step2": right["name"], "keys_1": {"key": name}, "keys_2": {"key": key["name"]}}
    kind = d.one("INNER", "LEFT OUTER", "LEFT OUTER", "RIGHT OUTER", "FULL OUTER")
    join = step("MergeJoin", d.unique("Join "), join_type=kind, **sides)
    return _stage([left, grid, right, join], (grid, right), (left, join), (right, join))


def join_rows(d):
    main = _dummy(d)
    single = step("RowGenerator", d.unique("Generate "), limit=1, **row_steps.constant(d))
    options = {"directory": "%%java.io.tmpdir%%", "prefix": "out", "cache_size": 500, "main": main["name"]}
    join = step("JoinRows", d.unique("Product "), **options, compare={"condition": {"negated": False, "function": "="}})
    return _stage([main, single, join], (main, join), (single, join))
