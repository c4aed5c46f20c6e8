"""As `spark_default`, on 30 conversions over 40 columns, with a fiftieth of `--rows`."""

from argparse import Namespace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa

from benchmarks import data
from benchmarks.cases import Case
from benchmarks.spark_default import compare

_CONVERSIONS = [("Number", "#,##0.00"), ("Date", "yyyy-MM-dd"), ("Integer", "#")]


def measure(scratch: Path, arguments: Namespace) -> str:
    return compare(scratch, [wide_case(scratch, 30, arguments.rows // 50)])


def wide_case(scratch: Path, steps: int, rows: int) -> Case:
    """Each step converts one text column to a Number, a Date or an Integer. Ten more columns pass through."""
    random = np.random.default_rng(0)
    columns = {}
    for at in range(steps + 10):
        whole = random.integers(0, 30_000, rows, dtype=np.int32)
        values = (pa.array(whole / 4), pa.array(whole).cast(pa.date32()), pa.array(whole))[at % 3]
        columns[f"f{at}"] = values.cast(pa.string())
    root, names = ElementTree.Element("transformation"), ["INPUT", *(f"Convert {at}" for at in range(steps)), "OUTPUT"]
    _add(root, "info", name="wide")
    order = _add(root, "order")
    for at, name in enumerate(names):
        step = _add(root, "step", name=name, type={"INPUT": "Injector", "OUTPUT": "Dummy"}.get(name, "SelectValues"))
        if 0 < at <= steps:
            kind, mask = _CONVERSIONS[(at - 1) % 3]
            _add(_add(step, "fields"), "meta", name=f"f{at - 1}", type=kind, conversion_mask=mask)
        if at:
            _add(order, "hop", **{"from": names[at - 1], "to": name, "enabled": "Y"})
    ElementTree.ElementTree(root).write(path := scratch / f"wide-{steps}.ktr")
    return Case("wide", path, data.SETTINGS, pa.table(columns))


def _add(parent: ElementTree.Element, tag: str, /, **texts: str) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag)
    for name, text in texts.items():
        ElementTree.SubElement(element, name).text = text
    return element
