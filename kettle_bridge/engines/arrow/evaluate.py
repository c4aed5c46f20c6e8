"""Evaluates an expression over a batch. A row's failure is a value, not an exception."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.batch import Batch, Data, as_array, unsliced
from kettle_bridge.engines.arrow.exact import Outcome, run_exactly
from kettle_bridge.engines.arrow.kernel import Partial
from kettle_bridge.engines.arrow.kernels import kernel_for
from kettle_bridge.errors import UnsupportedError
from kettle_bridge.plan.expressions import Call, Case, Column, Expression, Literal, columns_in
from kettle_bridge.values.types import storage_type, to_column


def evaluate(expression: Expression, batch: Batch) -> Outcome:
    return _Evaluation(batch).of(expression)


class _Evaluation:
    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.known: dict[Expression, Outcome] = {}

    def of(self, expression: Expression) -> Outcome:
        if isinstance(expression, Column):
            return Outcome(self.batch.columns[expression])
        if expression not in self.known:
            if isinstance(expression, Literal):
                outcome = Outcome(to_column([expression.value], expression.type)[0])
            elif isinstance(expression, Call):
                outcome = self.call(expression)
            elif isinstance(expression, Case):
                outcome = self.case(expression)
            else:
                raise UnsupportedError(expression.reason)
            self.known[expression] = outcome
        return self.known[expression]

    def call(self, call: Call) -> Outcome:
        arguments = [self.of(argument) for argument in call.arguments]
        result = apply(call, [argument.values for argument in arguments], self.batch.length)
        earlier = [argument.errors for argument in arguments if argument.errors is not None]
        if not earlier:
            return result
        errors = pc.coalesce(*earlier, *([] if result.errors is None else [result.errors]))
        nulls = pa.nulls(self.batch.length, storage_type(call.type))
        return Outcome(pc.if_else(errors.is_valid(), nulls, as_array(result.values, self.batch.length)), errors)

    def case(self, case: Case) -> Outcome:
        length = self.batch.length
        undecided = np.arange(length)
        pieces: list[tuple[np.ndarray, Outcome]] = []
        for condition, value in case.branches:
            answers, errors = self.on_rows(condition, undecided)
            chosen = _true_rows(as_array(answers, len(undecided)))
            decided = chosen
            if errors is not None:
                failed = _true_rows(errors.is_valid())
                nulls = pa.nulls(int(failed.sum()), storage_type(case.type))
                pieces.append((undecided[failed], Outcome(nulls, errors.drop_null())))
                decided = chosen | failed
            if chosen.any():
                pieces.append((undecided[chosen], self.on_rows(value, undecided[chosen])))
            undecided = undecided[~decided]
            if not len(undecided):
                break
        else:
            pieces.append((undecided, self.on_rows(case.otherwise, undecided)))
        return _assemble(pieces, length)

    def on_rows(self, expression: Expression, rows: np.ndarray) -> Outcome:
        if len(rows) == self.batch.length:
            return self.of(expression)
        return evaluate(expression, self.batch.only(columns_in(expression)).take(pa.array(rows)))


def apply(call: Call, arguments: Sequence[Data], length: int) -> Outcome:
    """The function's kernel where it has one, and its exact form for the rest."""
    kernel = kernel_for(call.function)
    if kernel is None or not any(isinstance(data, pa.Array) for data in arguments):
        return run_exactly(call, arguments, length)
    given = arguments if kernel.takes_scalars else [as_array(data, length) for data in arguments]
    result = kernel.run(*map(unsliced, given), **call.options)
    if result is None:
        return run_exactly(call, arguments, length)
    if not isinstance(result, Partial):
        return Outcome(result)
    if not result.inexact.true_count:
        return Outcome(result.values)
    inexact = _true_rows(result.inexact)
    rest, done = np.flatnonzero(inexact), np.flatnonzero(~inexact)
    remaining = [data.take(rest) if isinstance(data, pa.Array) else data for data in arguments]
    redone = run_exactly(call, remaining, len(rest))
    return _assemble([(done, Outcome(result.values.take(done))), (rest, redone)], length)


def _true_rows(mask: pa.Array) -> np.ndarray:
    return (mask.fill_null(False) if mask.null_count else mask).to_numpy(zero_copy_only=False)


def _assemble(pieces: list[tuple[np.ndarray, Outcome]], length: int) -> Outcome:
    """Put outcomes for separate sets of rows back into the order of the rows."""
    if len(pieces) == 1:
        return pieces[0][1]
    order = np.empty(length, np.int64)
    order[np.concatenate([rows for rows, _ in pieces])] = np.arange(length)
    values = pa.concat_arrays([as_array(outcome.values, len(rows)) for rows, outcome in pieces])
    if all(outcome.errors is None for _, outcome in pieces):
        return Outcome(values.take(order))
    errors = [
        pa.nulls(len(rows), pa.string()) if outcome.errors is None else outcome.errors for rows, outcome in pieces
    ]
    return Outcome(values, pa.concat_arrays(errors)).take(pa.array(order))
