"""The workloads, and seeded rows for them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

ROOT = Path(__file__).parents[1]
BATCH_ROWS = 100_000
SETTINGS = {"locale": "en_US", "timezone": "UTC"}
WORKLOADS = {
    "fullname": ROOT / "transforms" / "fullname.ktr",
    "cleanse": ROOT / "transforms" / "cleanse.ktr",
    "group-by": ROOT / "benchmarks" / "workloads" / "group_by.ktr",
    "JavaScript": ROOT / "benchmarks" / "workloads" / "javascript.ktr",
}


def batches(workload: str, rows: int) -> Iterator[pa.RecordBatch]:
    make = {"fullname": _names, "cleanse": _orders, "group-by": _sales, "JavaScript": _names}[workload]
    random = np.random.default_rng(0)
    for start in range(0, rows, BATCH_ROWS):
        yield pa.record_batch(make(random, np.arange(start, min(start + BATCH_ROWS, rows))))


def table(workload: str, rows: int) -> pa.Table:
    return pa.Table.from_batches(batches(workload, rows))


def _names(random: np.random.Generator, ids: np.ndarray) -> dict[str, pa.Array]:
    return {
        "firstname": _joined(_letters(random, len(ids), 3), "-firstname"),
        "lastname": _joined(_letters(random, len(ids), 5), "-name"),
    }


def _orders(random: np.random.Generator, ids: np.ndarray) -> dict[str, pa.Array]:
    def digits(low: int, high: int, width: int = 1) -> pa.Array:
        return pc.ascii_lpad(pa.array(random.integers(low, high, len(ids))).cast(pa.string()), width, "0")

    days = pc.strftime(pa.array(np.datetime64("2010-01-01") + np.arange(15 * 365)), "%d/%m/%Y")
    return {
        "id": pa.array(ids),
        "name": _joined(" ", _letters(random, len(ids), 6), " "),
        "day": days.take(random.integers(0, len(days), len(ids))),
        "price": _joined(digits(1, 10), ",", digits(0, 1000, 3), ".", digits(0, 100, 2)),
        "qty": pa.array(random.integers(0, 10, len(ids))),
        "country": pa.array(["DE", "FR", "US", "BR", None]).take(random.integers(0, 5, len(ids))),
        "phone": _joined("+1 (", digits(200, 1000), ") ", digits(1_000_000, 10_000_000)),
    }


def _sales(random: np.random.Generator, ids: np.ndarray) -> dict[str, pa.Array]:
    return {
        "customer": _joined("customer-", _letters(random, len(ids), 3)),
        "qty": pa.array(random.integers(0, 10, len(ids))),
        "amount": pa.array(random.integers(0, 400_000, len(ids)) / 4),
    }


def _letters(random: np.random.Generator, count: int, length: int) -> pa.Array:
    codes = random.integers(ord("a"), ord("z") + 1, count * length, dtype=np.uint8)
    return pa.array(codes.view(f"S{length}")).cast(pa.string())


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")
