"""Estimates whether a stretch is quicker as Spark expressions or on the Arrow engine. Times are in nanoseconds."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

from kettle_bridge.engines.spark.compiler import Translated
from kettle_bridge.engines.spark.segments import Block
from kettle_bridge.plan.expressions import Column, functions_in
from kettle_bridge.plan.functions import conversion, regex, text
from kettle_bridge.plan.operators import Compute, Operator
from kettle_bridge.values.types import BOOLEAN, DATE, INTEGER, NUMBER, TIMESTAMP, Foreign

# For one row: as a Spark expression, and on the Arrow engine.
_USUAL = (20, 15)
_FUNCTIONS = {
    conversion.parse_date: (1200, 100),
    conversion.parse_number: (800, 100),
    conversion.parse_integer: (1000, 80),
    conversion.format_date: (700, 200),
    conversion.format_number: (250, 100),
    conversion.parse_boolean: (150, 40),
    regex.matches: (250, 150),
    regex.contains_match: (250, 150),
    regex.replace_matches: (450, 200),
    regex.split_at_matches: (400, 400),
    text.trim: (90, 30),
    text.upper: (90, 30),
    text.lower: (120, 30),
    text.substring: (150, 40),
    text.pad: (150, 40),
    text.split: (300, 100),
    text.digits_only: (400, 200),
    text.remove_digits: (300, 200),
}
# For one value, between the JVM and a Python worker.
_TRANSFER_FIXED_WIDTH, _TRANSFER_OTHER = 40, 110
# Once for a query: a Python stage; and, for each call in the SQL, Spark's planning, code generation and warming up.
_PYTHON_STAGE, _SQL_CALL = 400e6, 8e6
# The estimates are rough, so a small gain does not count.
_CLEAR_GAIN = 0.93
# A few rows through a short query are done before a first Python worker would have started.
_FEW_ROWS, _FEW_CALLS = 2_000, 1_000
_USUAL_ROWS, _BYTES_PER_VALUE = 1_000_000, 5


def expected_rows(size: int | None, columns: int) -> int:
    """From Spark's estimate of an input's bytes, if it has one."""
    return _USUAL_ROWS if size is None else size // (_BYTES_PER_VALUE * max(columns, 1))


def cheapest_span(
    blocks: Sequence[Block],
    translated: Sequence[Translated],
    live: Mapping[Operator, frozenset[Column]],
    needed: range,
    rows: int,
) -> tuple[range, float]:
    """The blocks to run in Python, which include those `needed`, and how many times as quick that is as those alone."""
    if rows < _FEW_ROWS and sum(each.calls for each in translated) < _FEW_CALLS:
        return needed, 1
    per_row = [_per_row(block, live) for block in blocks]
    in_sql = [rows * each[0] + _SQL_CALL * own.calls for each, own in zip(per_row, translated, strict=True)]
    sql_before = [0, *accumulate(in_sql)]
    python_before = [0, *accumulate(rows * each[1] for each in per_row)]

    def entering(start: int) -> float:
        return sql_before[start] - python_before[start] + rows * _transfer(live[blocks[start].entry])

    def leaving(stop: int) -> float:
        after = sql_before[-1] - sql_before[stop]
        return _PYTHON_STAGE + python_before[stop] + rows * _transfer(live[blocks[stop - 1].exit]) + after

    least = entering(needed.start) + leaving(needed.stop) if needed else sql_before[-1]
    best, best_span, start = least, needed, 0
    for stop in range(1, len(blocks) + 1):
        if (not needed or stop - 1 <= needed.start) and entering(stop - 1) < entering(start):
            start = stop - 1
        if (not needed or stop >= needed.stop) and (cost := entering(start) + leaving(stop)) < best:
            best, best_span = cost, range(start, stop)
    return (best_span, least / best) if best < _CLEAR_GAIN * least else (needed, 1)


def _per_row(block: Block, live: Mapping[Operator, frozenset[Column]]) -> tuple[int, int]:
    computed = [each for each in block.operators if isinstance(each, Compute) and each.evaluated(live[each])]
    costs = [_FUNCTIONS.get(function, _USUAL) for each in computed for function in functions_in(each.expression)]
    return sum(each[0] for each in costs), sum(each[1] for each in costs)


def _transfer(columns: Iterable[Column]) -> int:
    def is_fixed(column: Column) -> bool:
        if isinstance(column.type, Foreign):
            return column.type.arrow_type.num_buffers == 2
        return column.type in (INTEGER, NUMBER, BOOLEAN, DATE, TIMESTAMP)

    return sum(_TRANSFER_FIXED_WIDTH if is_fixed(column) else _TRANSFER_OTHER for column in columns)
