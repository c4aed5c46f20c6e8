"""Rows full of ties and awkward values, and builders for the steps that span rows."""

import math
from decimal import Decimal
from random import Random

import pyarrow as pa

from kettle_bridge import Transformation
from tests.support.ktr import Ktr, injector, step

COLUMNS = {
    "text": (
        pa.string(),
        ["", " ", "a", "A", "a ", "b", "B", "Aa", "BB", "ß", "İ", "ı", "i", "é", "_", "\uffee", "😀"],
    ),
    "code": (pa.string(), ["", "x", "X", "y"]),
    "digits": (pa.string(), ["", "1", "2", "10", "-3"]),
    "whole": (pa.int64(), [0, 1, -1, 7, -10, 2**32 + 1, 2**53 + 1, 2**63 - 1, -(2**63)]),
    "small": (pa.int64(), [1, 2, 10]),
    "number": (pa.float64(), [0.0, -0.0, 0.1, 1.0, -2.5, 1e16, -1e16, 1e308, math.inf, -math.inf, math.nan]),
    "amount": (pa.float64(), [0.1, 0.2, 0.7, 1.0, 2.0, -2.5, 1e16, -1e16]),
    "big": (pa.decimal128(30, 2), [Decimal(text) for text in ("0", "1", "1.5", "-1.5", "-1.55", "10", "1e25")]),
    "day": (pa.timestamp("ms"), [0, -1, 1, 86_400_000, 253_402_214_400_000]),
    "moment": (pa.timestamp("us"), [0, -1, 1, 1_001, 1_700_000_000_123_456]),
    "flag": (pa.bool_(), [True, False]),
    "bytes": (pa.binary(), [b"\x00", b"\x7f", b"\x80", b"\xff", b"\x00\x00", b"ab"]),
}


def awkward(*names, rows=24, seed=0, nulls=True):
    """The named columns, or all, after an `id` that tells the rows apart. Equal values often follow each other."""
    random, columns = Random(seed), {"id": pa.array(range(rows), pa.int64())}
    for name in names or COLUMNS:
        kind, pool = COLUMNS[name]
        values = []
        for _ in range(rows):
            values.append(values[-1] if values and random.random() < 0.3 else random.choice(pool + [None] * nulls))
        columns[name] = pa.array(values, kind)
    return pa.table(columns)


def named(*names):
    return {"field": [{"name": name} for name in names]}


def sort_by(*keys, name="Sort", **options):
    """A key is a field's name, after `-` for descending, `~` for ignoring case, and `=` for presorted."""
    fields = [
        {
            "name": key.lstrip("-~="),
            "ascending": "-" not in key,
            "case_sensitive": "~" not in key,
            "presorted": "=" in key,
        }
        for key in keys
    ]
    options = {"directory": "%%java.io.tmpdir%%", "prefix": "out", "sort_size": 1_000_000} | options
    return step("SortRows", name, fields={"field": fields}, **options)


def grouping(type, keys, *aggregations, **options):
    """An aggregation is (type, subject) or (type, subject, value)."""
    fields = [
        {"aggregate": f"r{at}", "type": kind, "subject": subject, "valuefield": value[0] if value else None}
        for at, (kind, subject, *value) in enumerate(aggregations)
    ]
    return step(type, group=named(*keys), fields={"field": fields}, **options)


def meeting(last, **sorts):
    """An input for each keyword, which is sorted by those keys, if any. `last` reads them from `<input> ready`."""
    steps, hops = [last, step("Dummy", "OUTPUT")], [(last["name"], "OUTPUT")]
    for name, keys in sorts.items():
        ready = f"{name} ready"
        steps += [injector(name), sort_by(*keys, name=ready) if keys else step("Dummy", ready)]
        hops += [(name, ready), (ready, last["name"])]
    return Ktr(steps, hops)


def check_meeting(check, last, sorts, *tables, **options):
    """Compare with PDI a step that reads the inputs L, R and so on, each sorted as `sorts` says."""
    names = list("LRSTU"[: len(tables)])
    ktr = meeting(last, **dict(zip(names, sorts, strict=True)))
    return check(ktr, dict(zip(names, tables, strict=True)), input_step=names, **options)


def merge_join(kind, left_keys, right_keys):
    keys = {"keys_1": {"key": list(left_keys)}, "keys_2": {"key": list(right_keys)}}
    return step("MergeJoin", join_type=kind, step1="L ready", step2="R ready", **keys)


def merge_rows(keys, values):
    streams = {"reference": "L ready", "compare": "R ready"}
    return step("MergeRows", keys={"key": list(keys)}, values={"value": list(values)}, flag_field="diff", **streams)


def stream_lookup(keys, values, **options):
    """Keys are (field, lookup field); values are (name, new name, default, type)."""
    lookup = {
        "key": [{"name": name, "field": field} for name, field in keys],
        "value": [dict(zip(("name", "rename", "default", "type"), value, strict=True)) for value in values],
    }
    return step("StreamLookup", **{"from": "R ready"}, lookup=lookup, **options)


def denormaliser(key, group, *targets):
    """A target is (value field, key value, type, aggregation), then perhaps a dict of further options."""
    tags = ("field_name", "key_value", "target_type", "target_aggregation_type")
    fields = [
        {"target_name": f"t{at}", **dict(zip(tags, target, strict=False)), **dict(*target[4:])}
        for at, target in enumerate(targets)
    ]
    return step("Denormaliser", key_field=key, group=named(*group), fields={"field": fields})


def on_arrow(ktr, data, folder, **options):
    return Transformation.load(ktr.write(folder / "test.ktr"), engine="arrow", **options).run(data)
