"""Awkward values, and short ways to write the steps that compute fields."""

import random
from decimal import Decimal

import pyarrow as pa
from hypothesis import strategies as st

from kettle_bridge import Transformation
from kettle_bridge.plan.partitioning import Scope
from kettle_bridge.runtime.engine_choice import prepare
from tests.support.ktr import chain, step

TEXTS = [
    *(None, "", " ", "abc", " a b ", "Straße", "x😀y", "12", "-3.5", "İi ǆ", "ΟΔΟΣ Σ", "a,b;c", "a\r\nb\tc", "٣4"),
    *("<a x='1'>&é\"</a>", "&lt;&#65;&#x42;&eacute;&apos;&#128512;&x&;", "o'neil mc_x", "\xa0x\u2003", "\x01a\x1f"),
]
COLUMNS = {
    "s": pa.array(TEXTS),
    "i": pa.array([0, 1, -1, 2, 7, -7, 100, None, 2**63 - 1, -(2**63), 2**53 + 1, 12345, -15]),
    "k": pa.array([1, 2, 3, -1, -2, 5, 13, -25]),
    "n": pa.array([0.0, -0.0, 0.5, -0.5, 2.5, -2.5, 1.005, 2.675, 2e23, 123.456, None, 1e-5, 0.49999999999999994]),
    "g": pa.array([*map(Decimal, ["0", "1", "-1.5", "2.5", "100", "1234567890123456789012.125", "0.001"]), None]),
    "b": pa.array([True, False, None]),
    "d": pa.array(
        [
            *(0, 1582934400123, 1609459199999, 1546214400000, 1451606400000, 1580428800000, -12219292800001),
            # Around the clock changes of 2018 in São Paulo.
            *(1541215800000, 1541300400000, 1518917400000, 1518921000000, -62135769600000, 4102444799000),
        ],
        pa.timestamp("ms", "UTC"),
    ),
    "p": pa.array([0, 1582934400123456, 1609459199100000, None], pa.timestamp("us", "UTC")),
    "y": pa.array([b"", b"abc", b"\xff<a/>", None]),
}
GENERATED_TEXTS = st.lists(
    st.none() | st.text("abAB 09_-.,;\"'<&\t\r\néÉßİΣ\u0301\xa0😀", max_size=8), min_size=25, max_size=25
)


def awkward(names, rows=20):
    """A column for each name, whose first letter says what it holds. A bare letter has each value in turn."""
    columns = {}
    for name in names.split():
        values, chance = COLUMNS[name[0]], random.Random(name)
        picks = [at % len(values) if len(name) == 1 else int(chance.random() * len(values)) for at in range(rows)]
        columns[name] = values.take(pa.array(picks, pa.int64()))
    return columns


def text_column(texts, name="s"):
    return {name: pa.array(texts, pa.string())}


def with_lines(type, *lines, then=(), **options):
    """A step named X whose `<fields>` are these."""
    return chain(step(type, "X", **options, fields={"field": list(lines)}), *then)


def is_one_to_one_by_row(ktr, folder, data):
    request = Transformation.load(ktr.write(folder / "test.ktr"), engine="arrow").request
    spread = prepare(request, {"INPUT": pa.table(data).schema}, zoned=True).partitioning
    return spread.scope is Scope.ROW and spread.one_to_one


def run_on_arrow(ktr, folder, data, **options):
    loaded = Transformation.load(ktr.write(folder / "test.ktr"), engine="arrow", **{"timezone": "UTC"} | options)
    return loaded.run(pa.table(data))
