"""Compares how two engines end on the same input. `kettle-bridge verify` and the differential tests share it.

An outcome is plain data, so that it can be recorded as JSON: `{"fails_in": step}`, or
`{"outputs": {step: {"fields": [[name, type], ...], "rows": [[value, ...], ...]}}}`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.errors import StepError
from kettle_bridge.errors.masking import masked, masking_logger, shortened
from kettle_bridge.planner.request import Request
from kettle_bridge.planner.selection import reachable
from kettle_bridge.runtime.engine_choice import prepare
from kettle_bridge.steps.registry import has_trait
from kettle_bridge.steps.traits import Trait

log = masking_logger("kettle_bridge.comparison")

Outcome = dict[str, Any]

_LONGEST_ROW_SHOWN = 200


@dataclass(frozen=True)
class PlainRows:
    """Batches read as rows of plain values, a batch at a time."""

    batches: Sequence[pa.RecordBatch]
    types: Sequence[str]

    def __iter__(self) -> Iterator[list[Any]]:
        for batch in self.batches:
            columns = map(plain_values, batch.columns, self.types)
            yield from map(list, zip(*columns, strict=True)) if self.types else [[]] * batch.num_rows


def outcome(request: Request, tables: Mapping[str, pa.Table], batch_rows: int | None = None) -> Outcome:
    """Runs the request on a table for each input step. The rows stay in Arrow until they are compared."""
    batches: dict[str, list[pa.RecordBatch]] = {name: [] for name in request.output_steps}
    try:
        schemas = {name: table.schema for name, table in tables.items()}
        prepared = prepare(replace(request, bignumber="text"), schemas, zoned=True)
        for name, batch in prepared.stream({name: table.to_batches(batch_rows) for name, table in tables.items()}):
            batches[name].append(batch)
    except StepError as error:
        log.warning("%s engine: %s", request.engine, error)
        return {"fails_in": error.step}
    outputs = {}
    for name, meta in prepared.run.outputs.items():
        fields = [[holder.name, str(holder.type)] for holder in meta]
        outputs[name] = {"fields": fields, "rows": PlainRows(batches[name], [kind for _, kind in fields])}
    return {"outputs": outputs}


def listed(ending: Outcome, ordered: bool = True) -> Outcome:
    """The outcome with its rows in a list, which is sorted if their order means nothing."""
    if "fails_in" in ending:
        return ending
    return {
        "outputs": {
            name: {**output, "rows": list(output["rows"]) if ordered else sorted(output["rows"], key=repr)}
            for name, output in ending["outputs"].items()
        }
    }


def differences(got: Outcome, expected: Outcome, names: tuple[str, str] = ("Arrow", "PDI")) -> Iterator[str]:
    """A line for each way in which the two differ: how they end, their fields, or a row."""
    ends = [f"fails in step '{each['fails_in']}'" if "fails_in" in each else "gives rows" for each in (got, expected)]
    if ends[0] != ends[1]:
        yield _side_by_side(names, ends)
        return
    for step, wanted in expected.get("outputs", {}).items():
        output = got["outputs"][step]
        if output["fields"] == wanted["fields"]:
            yield from _row_differences(step, wanted["fields"], output["rows"], wanted["rows"], names)
        else:
            layouts = [", ".join(" ".join(field) for field in each["fields"]) for each in (output, wanted)]
            yield f"{step}, fields: " + _side_by_side(names, [f"({layout})" for layout in layouts])


def has_order(document: TransformationDocument, inputs: Sequence[str], outputs: Sequence[str]) -> bool:
    """Whether Kettle gives these outputs' rows in the same order on every run."""

    def feeders(name: str) -> list[str]:
        return [] if name in inputs else document.previous(name)

    return not any(
        has_trait(step.type, Trait.UNORDERED)
        or (step.options.text("copies") or "1") != "1"
        or (len(feeders(step.name)) > 1 and not has_trait(step.type, Trait.ORDERS_INPUTS))
        for step in map(document.steps.__getitem__, reachable(outputs, feeders))
    )


def plain_values(column: pa.Array, kind: str | None) -> list[Any]:
    """JSON values that are equal exactly when the values are."""
    if pa.types.is_timestamp(column.type):
        return column.cast(pa.int64()).to_pylist()
    change = _PLAIN.get(kind or "")
    return [None if value is None else change(value) for value in column.to_pylist()] if change else column.to_pylist()


def _decimal_text(value: str | Decimal) -> str:
    text = f"{Decimal(value):f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


_PLAIN: dict[str, Callable[[Any], str]] = {"Number": repr, "Binary": bytes.hex, "BigNumber": _decimal_text, "Date": str}


def _row_differences(
    step: str, fields: list[list[str]], got: Any, expected: Any, names: Sequence[str]
) -> Iterator[str]:
    for number, rows in enumerate(zip_longest(got, expected), 1):
        if rows[0] == rows[1]:
            continue
        if None in rows:
            shown = ["has no such row" if row is None else f"has {_row_text(row, fields)}" for row in rows]
            yield f"{step}, row {number}: {_side_by_side(names, shown)}"
            continue
        cells = [
            f"{name}: {_side_by_side(names, [_value_text(value, kind) for value in values])}"
            for (name, kind), *values in zip(fields, *rows, strict=True)
            if values[0] != values[1]
        ]
        yield f"{step}, row {number}, {'; '.join(cells)} in {_row_text(rows[1], fields)}"


def _side_by_side(names: Sequence[str], texts: Sequence[str]) -> str:
    return ", ".join(f"{name} {text}" for name, text in zip(names, texts, strict=True))


def _row_text(row: list[Any], fields: list[list[str]]) -> str:
    text = ", ".join(_value_text(value, kind) for value, (_, kind) in zip(row, fields, strict=True))
    return f"({shortened(text, _LONGEST_ROW_SHOWN)})"


def _value_text(value: Any, kind: str) -> str:
    if value is None:
        return "null"
    if kind in ("Date", "Timestamp") and isinstance(value, int):
        return f"{np.datetime64(value, 'ms') if kind == 'Date' else np.datetime64(value, 'us')}Z"
    return repr(masked(value)) if kind == "String" else str(value)
