"""Groups whose measures Spark can compute exactly, with no Python worker."""

from dataclasses import replace

from pyspark.sql import functions as F

from kettle_bridge.engines.spark.grouping import window_of, with_full_keys
from kettle_bridge.engines.spark.rows import Rows
from kettle_bridge.engines.spark.translations.arithmetic import low_64_bits
from kettle_bridge.plan.expressions import Call, Column, columns_in
from kettle_bridge.plan.functions import aggregates, windows
from kettle_bridge.plan.operators import Aggregate, Grouped, SortKey
from kettle_bridge.values.types import INTEGER, NUMBER


def measured(rows: Rows, operator: Grouped, live: frozenset[Column]) -> Rows:
    rows = rows.ready_for_shuffle()
    has_one_ordinal = set(rows.order_columns[:-1]) <= set(operator.keys)
    rows, keys = with_full_keys(rows, operator)
    measures = {column: call for column, call in operator.measures.items() if column in live}
    if isinstance(operator, Aggregate):
        if not has_one_ordinal:
            rows = rows.sort_globally().with_ordinal()
            rows = replace(rows, order=rows.order[-1:])
        return _aggregated(rows, operator, keys, measures, live)
    window = window_of(rows, keys)
    values = {column: _windowed(rows, call, window) for column, call in measures.items()}
    return replace(rows.adding(values), is_sorted=False)


def _windowed(rows: Rows, call: Call, window: str) -> str:
    if call.function is windows.row_number:
        return f"CAST(row_number() OVER ({window}) AS BIGINT)"
    offset = max(1 - 2**31, min(call.options["offset"], 2**31 - 1))
    return f"lead({rows.name(columns_in(call)[0])}, {offset}) OVER ({window})"


def _aggregated(
    rows: Rows, operator: Aggregate, keys: tuple[Column, ...], measures: dict[Column, Call], live: frozenset[Column]
) -> Rows:
    # Within a group, the order is that of its last key, which is always an ordinal.
    ordinal, start = rows.name(rows.order[-1].column), Column(INTEGER, "ordinal")
    values = {start: f"min({ordinal})"}
    values |= {column: _aggregate(rows, call, ordinal) for column, call in measures.items()}
    order = (*(key for key in rows.order[:-1] if key.column in keys), SortKey(start))
    passing = rows.context.layout.in_order([*live.intersection(rows.columns), *(key.column for key in order[:-1])])
    # Spark gives 0.0 for a key of -0.0.
    as_grouped = [column for column in passing if column in keys and column.type is not NUMBER]
    pick = "max_by" if operator.last_row else "min_by"
    values |= {column: f"{pick}({rows.name(column)}, {ordinal})" for column in passing if column not in as_grouped}
    terms = dict.fromkeys(term for key in keys for term in rows.comparable(key))
    groups = rows.frame.groupBy(*(F.expr(term).alias(f"key{at}") for at, term in enumerate(terms)))
    frame = groups.agg(*(F.expr(sql).alias(f"value{at}") for at, sql in enumerate(values.values())))
    if not keys and not operator.row_if_empty:
        frame = frame.where("value0 IS NOT NULL")
    named = [f"key{list(terms).index(name)} AS {name}" for name in map(rows.name, as_grouped)]
    named += [f"value{at} AS {rows.name(column)}" for at, column in enumerate(values)]
    result = replace(rows, frame=frame.selectExpr(named), columns=(*as_grouped, *values))
    return replace(result, order=order if keys else (), is_sorted=not keys)


def _aggregate(rows: Rows, call: Call, ordinal: str) -> str:
    if call.function is aggregates.count_rows:
        return "count(*)"
    subject, *others = (argument for argument in call.arguments if isinstance(argument, Column))
    value = rows.name(subject)
    if call.function is aggregates.count:
        return f"count({value})"
    if call.function is aggregates.total:
        return low_64_bits(f"sum(CAST({value} AS DECIMAL(19)))")
    rank = ordinal
    if call.function in (aggregates.minimum, aggregates.maximum):
        # Of equal keys the first row wins.
        terms = [*rows.comparable(others.pop(0)), ordinal if call.function is aggregates.minimum else f"~{ordinal}"]
        rank = f"struct({', '.join(f'{term} AS rank{at}' for at, term in enumerate(terms))})"
    pick = "min_by" if call.function in (aggregates.first, aggregates.minimum) else "max_by"
    return f"{pick}({value}, {f'IF({rows.name(others[0])}, {rank}, NULL)' if others else rank})"
