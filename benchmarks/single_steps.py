"""Every row-by-row function and every step that computes, each alone, on distinct values."""

from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from itertools import islice, product
from pathlib import Path
from statistics import quantiles

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tabulate import tabulate

from benchmarks import data
from benchmarks.measuring import best, seconds
from benchmarks.step_settings import FORMULAS, JAVA_EXPRESSIONS, SCRIPTS, STEPS, expression, script
from kettle_bridge import KettleBridgeError, Transformation
from kettle_bridge.steps.transform.calculations import dates, numbers, text
from tests.support.ktr import Ktr, chain, step

_OPERANDS = {numbers: [["x n"], ["b n"]], dates: [["d e"]], text: [["s t", "hex t"]]}
_TYPES = {"x": "Number", "d": "Date", "s": "String", "b": "BigNumber", "hex": "String"}
_SLOWEST_SHOWN = 12


def measure(scratch: Path, arguments: Namespace) -> str:
    table, speeds = distinct_rows(arguments.rows // 100), {}
    for name, ktr in workloads(scratch, table.slice(0, 50)):
        run = partial(_drain, _load(ktr, scratch), table)
        speeds[name] = table.num_rows / best(min(2, arguments.repeats), partial(seconds, run))[0]
        print(f"{speeds[name]:12,.0f} {name}", flush=True)
    spread = zip(("Upper quartile", "Median", "Lower quartile"), reversed(quantiles(speeds.values())), strict=True)
    slowest = sorted(speeds.items(), key=lambda item: -item[1])[-_SLOWEST_SHOWN:]
    rows = [(name, f"{float(f'{speed:.2g}'):,.0f}") for name, speed in (*spread, *slowest)]
    return tabulate(rows, (f"Of {len(speeds)} workloads", "Rows/s"), "github", disable_numparse=True)


def distinct_rows(count: int) -> pa.Table:
    random, names = np.random.default_rng(0), data.table("fullname", count).combine_chunks()
    days = pa.array(random.integers(10**12, 17 * 10**11, count), pa.timestamp("ms", "Europe/Berlin"))
    cents, ids = random.integers(1, 10**8, count), pa.array(random.permutation(count))
    words = pc.binary_join_element_wise(names["lastname"], names["firstname"], " ")
    return pa.table(
        {
            "i": ids,
            "n": random.integers(1, 5, count),
            "x": cents / 100,
            "y": random.random(count) * 1000,
            "b": pa.array([Decimal(int(each)).scaleb(-2) for each in cents], pa.decimal128(12, 2)),
            "s": words,
            "t": names["lastname"],
            "hex": ids.cast("string"),
            "day": pc.strftime(days, "%Y-%m-%d %H:%M"),
            "json": pc.binary_join_element_wise('{"id": ', ids.cast("string"), ', "who": {"name": "', words, '"}}', ""),
            "d": days,
            "e": pc.add(days, pa.scalar(3650 * 86_400_000, pa.duration("ms"))),
            "group": np.arange(count) // 50,
            "key": pa.array(np.arange(count) % 500).cast("string"),
        }
    )


def workloads(scratch: Path, sample: pa.Table) -> Iterator[tuple[str, Ktr]]:
    yield from STEPS.items()
    yield from ((f"Formula `{source}`", expression("Formula", source, kind)) for source, kind in FORMULAS.items())
    yield from ((f"Java `{source}`", expression("Janino", source, kind)) for source, kind in JAVA_EXPRESSIONS.items())
    yield from ((f"JavaScript `{source}`", script(source, kind)) for source, kind in SCRIPTS.items())
    for family, operands in _OPERANDS.items():
        for code, pairs in product(family.CALCULATIONS, operands):
            yield from islice(_calculations(code, pairs, scratch, sample), 1)


def _calculations(code: str, pairs: list[str], scratch: Path, sample: pa.Table) -> Iterator[tuple[str, Ktr]]:
    """With each of the operands and result types that this calculation takes."""
    for (first, second), has_own_type in product(map(str.split, pairs), (True, False)):
        second = "n" if first == "d" and code.startswith("ADD") else second
        line = {"field_name": "r", "calc_type": code, "field_a": first, "field_b": second, "field_c": "n"}
        ktr = chain(step("Calculator", calculation=[line | {"value_type": "None" if has_own_type else _TYPES[first]}]))
        try:
            _load(ktr, scratch).run(sample)
        except KettleBridgeError:
            continue
        yield f"Calculator {code} of a {_TYPES[first]}", ktr


def _load(ktr: Ktr, scratch: Path) -> Transformation:
    return Transformation.load(ktr.write(scratch / "x.ktr"), engine="arrow", timezone="Europe/Berlin")


def _drain(transformation: Transformation, table: pa.Table) -> None:
    deque(transformation.run_batches(table), maxlen=0)
