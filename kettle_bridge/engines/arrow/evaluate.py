"""Evaluates an expression over a batch. A row's failure is a value, not an exception."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.batch import Batch, Data, as_array, unsliced
from kettle_bridge.engines.arrow.decimals import Decimals
from kettle_bridge.engines.arrow.exact import Outcome, run_exactly
from kettle_bridge.engines.arrow.kernel import DECIMAL_KERNELS, Partial
from kettle_bridge.engines.arrow.kernels import kernel_for
from kettle_bridge.engines.arrow.keys import flags
from kettle_bridge.errors import UnsupportedError
from kettle_bridge.plan.expressions import Call, Case, Column, Expression, Literal
from kettle_bridge.values.types import BIGNUMBER, storage_type, to_column

# Within an expression, BigNumbers may be `Decimals`. They become text where they leave it.
Value = Data | Decimals


def evaluate(expression: Expression, batch: Batch) -> Outcome:
    values, errors = _Evaluation(batch.length, batch).of(expression)
    return Outcome(_stored(values), errors)


class _Evaluation:
    """Of a batch, or of some `rows` of another evaluation, from which it takes what that one knows already."""

    def __init__(self, length: int, source: "Batch | _Evaluation", rows: np.ndarray | None = None) -> None:
        self.length, self.source, self.rows = length, source, rows
        self.known: dict[Expression, Outcome] = {}

    def of(self, expression: Expression) -> Outcome:
        outcome = self.recalled(expression)
        if outcome is None:
            if isinstance(expression, Literal):
                outcome = Outcome(to_column([expression.value], expression.type)[0])
            elif isinstance(expression, Call):
                outcome = self.call(expression)
            elif isinstance(expression, Case):
                outcome = self.case(expression)
            else:
                raise UnsupportedError(getattr(expression, "reason", ""))
            self.known[expression] = outcome
        return outcome

    def recalled(self, expression: Expression) -> Outcome | None:
        if expression in self.known:
            return self.known[expression]
        if isinstance(self.source, Batch):
            return Outcome(self.source.columns[expression]) if isinstance(expression, Column) else None
        whole = self.source.recalled(expression)
        if whole is None:
            return None
        errors = None if whole.errors is None else whole.errors.take(self.rows)
        values = whole.values if isinstance(whole.values, pa.Scalar) else whole.values.take(self.rows)
        self.known[expression] = Outcome(values, None if errors is None or errors.null_count == self.length else errors)
        return self.known[expression]

    def call(self, call: Call) -> Outcome:
        arguments = [self.of(argument) for argument in call.arguments]
        result = _apply(call, [argument.values for argument in arguments], self.length)
        earlier = [argument.errors for argument in arguments if argument.errors is not None]
        if not earlier:
            return result
        errors = pc.coalesce(*earlier, *([] if result.errors is None else [result.errors]))
        nulls = pa.nulls(self.length, storage_type(call.type))
        values = unsliced(as_array(_stored(result.values), self.length))
        return Outcome(pc.if_else(errors.is_valid(), nulls, values), errors)

    def case(self, case: Case) -> Outcome:
        undecided, remaining = np.arange(self.length), self
        pieces: list[tuple[np.ndarray, Outcome]] = []
        for condition, value in case.branches:
            answers, errors = remaining.of(condition)
            decided = chosen = flags(as_array(answers, len(undecided)))
            if errors is not None:
                failed = flags(errors.is_valid())
                nulls = pa.nulls(int(failed.sum()), storage_type(case.type))
                pieces.append((undecided[failed], Outcome(nulls, errors.drop_null())))
                decided = chosen | failed
            if chosen.any():
                pieces.append((undecided[chosen], remaining.on_rows(np.flatnonzero(chosen)).of(value)))
            if decided.any():
                undecided = undecided[~decided]
                remaining = self.on_rows(undecided)
            if not len(undecided):
                break
        else:
            pieces.append((undecided, remaining.of(case.otherwise)))
        return _assemble(pieces, self.length)

    def on_rows(self, rows: np.ndarray) -> "_Evaluation":
        return self if len(rows) == self.length else _Evaluation(len(rows), self, rows)


def apply(call: Call, arguments: Sequence[Data], length: int) -> Outcome:
    """The function's kernel where it has one, and its exact form for the rest."""
    values, errors = _apply(call, arguments, length)
    return Outcome(_stored(values), errors)


def _apply(call: Call, arguments: Sequence[Value], length: int) -> Outcome:
    result = None
    if not all(isinstance(data, pa.Scalar) for data in arguments):
        result = _by_decimal_kernel(call, arguments, length)
        if result is None and (kernel := kernel_for(call.function)):
            given = [_stored(data) if kernel.takes_scalars else as_array(_stored(data), length) for data in arguments]
            result = kernel.run(*map(unsliced, given), **call.options)
    if result is None:
        return run_exactly(call, list(map(_stored, arguments)), length)
    if not isinstance(result, Partial):
        return Outcome(result)
    if not result.inexact.true_count:
        return Outcome(result.values)
    inexact = flags(result.inexact)
    rest, done = np.flatnonzero(inexact), np.flatnonzero(~inexact)
    remaining = [data if isinstance(data, pa.Scalar) else _stored(data.take(rest)) for data in arguments]
    redone = run_exactly(call, remaining, len(rest))
    return _assemble([(done, Outcome(result.values.take(done))), (rest, redone)], length)


def _by_decimal_kernel(call: Call, arguments: Sequence[Value], length: int) -> Any:
    kernel, kinds = DECIMAL_KERNELS.get(call.function), [argument.type for argument in call.arguments]
    if kernel is None or BIGNUMBER not in (*kinds, call.type):
        return None
    if not kernel.parses and not any(isinstance(data, Decimals) for data in arguments):
        return None
    given = [
        _decimals(data, length) if kind is BIGNUMBER else as_array(data, length)
        for data, kind in zip(arguments, kinds, strict=True)
    ]
    return None if any(data is None for data in given) else kernel.run(*given, **call.options)


def _decimals(values: Value, length: int) -> Decimals | None:
    if isinstance(values, pa.Scalar):
        one = Decimals.of_text(pa.repeat(values, 1))
        return one and one.take(np.zeros(length, np.int64))
    parsed = values if isinstance(values, Decimals) else Decimals.of_text(values)
    return parsed if parsed is not None and parsed.is_bounded else None


def _stored(values: Value) -> Data:
    return values.text if isinstance(values, Decimals) else values


def _assemble(pieces: list[tuple[np.ndarray, Outcome]], length: int) -> Outcome:
    """Put outcomes for separate sets of rows back into the order of the rows."""
    pieces = [(rows, outcome) for rows, outcome in pieces if len(rows)]
    if len(pieces) == 1:
        return pieces[0][1]
    order = np.empty(length, np.int64)
    order[np.concatenate([rows for rows, _ in pieces])] = np.arange(length)
    has_decimals = any(isinstance(outcome.values, Decimals) for _, outcome in pieces)
    parsed = [_decimals(outcome.values, len(rows)) for rows, outcome in pieces] if has_decimals else [None]
    if all(parsed):
        values = Decimals.joined(list(filter(None, parsed)))
    else:
        values = pa.concat_arrays([as_array(_stored(outcome.values), len(rows)) for rows, outcome in pieces])
    if all(outcome.errors is None for _, outcome in pieces):
        return Outcome(values.take(order))
    errors = [
        pa.nulls(len(rows), pa.string()) if outcome.errors is None else outcome.errors for rows, outcome in pieces
    ]
    return Outcome(values.take(order), pa.concat_arrays(errors).take(order))
