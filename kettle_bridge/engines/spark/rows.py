"""An operator's rows as a DataFrame, with what is known of their order, and the shuffles that keep it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
from pyspark.sql import Column as SparkColumn
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from kettle_bridge.engines.spark.context import BuildContext
from kettle_bridge.engines.spark.sql import NEVER, sign_of
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import SortKey
from kettle_bridge.values.types import BIGNUMBER, INTEGER, NUMBER, STRING, Foreign


@dataclass(frozen=True)
class Rows:
    context: BuildContext
    frame: DataFrame
    columns: tuple[Column, ...]  # all that the frame has, in its order
    # Sorting by these gives the rows' order, without ties. There may be none while `is_sorted`.
    order: tuple[SortKey, ...] = ()
    is_sorted: bool = True  # the partitions, one after another, hold the rows in their order
    # A partition that Spark computes again has the same rows and, while `is_sorted`, the same order.
    stable: bool = True

    def name(self, column: Column) -> str:
        return self.context.layout.name(column)

    @property
    def order_columns(self) -> list[Column]:
        return [key.column for key in self.order]

    def only(self, columns: Iterable[Column]) -> "Rows":
        """These columns, and those of the order."""
        kept = self.context.layout.in_order([*columns, *self.order_columns])
        if kept == self.columns:
            return self
        return replace(self, frame=self.frame.selectExpr(self.context.layout.names(kept)), columns=kept)

    def adding(self, values: dict[Column, str]) -> "Rows":
        frame = self.frame.selectExpr("*", *(f"{sql} AS {self.name(column)}" for column, sql in values.items()))
        return replace(self, frame=frame, columns=(*self.columns, *values))

    def with_ordinal(self) -> "Rows":
        """With a last key of the order that rises through each partition, and from one to the next."""
        ordinal = Column(INTEGER, "ordinal")
        rows = replace(self.adding({ordinal: "monotonically_increasing_id()"}), order=(*self.order, SortKey(ordinal)))
        # A streaming query may not show that function, even on its static side.
        return rows if self.stable and self.is_sorted and not self.context.streaming else rows.checkpoint()

    def ready_for_shuffle(self) -> "Rows":
        """With columns for their order, and stable. A stream has no order.

        After a failure Spark computes again only the lost part of a shuffle. If that gave other ordinals or other
        keys, some rows would be lost and others doubled.
        """
        if self.frame.isStreaming:
            return self
        if not self.order:
            return self.with_ordinal()
        return self if self.stable else self.checkpoint()

    def is_grouped_by(self, columns: Sequence[Column]) -> bool:
        """Whether rows that agree on the columns lie together."""
        return set(self.order_columns[: len(set(columns))]) == set(columns)

    def comparable(self, column: Column) -> list[str]:
        """Expressions that Spark compares as the plan compares this key. To Spark, -0.0 equals 0.0."""
        return [self.name(column), sign_of(self.name(column))] if column.type is NUMBER else [self.name(column)]

    def sort_terms(self, keys: Iterable[SortKey]) -> list[tuple[str, bool]]:
        return [(sql, key.descending) for key in keys for sql in self.comparable(key.column)]

    def sorting(self, keys: Iterable[SortKey]) -> list[SparkColumn]:
        return [F.expr(sql).desc() if down else F.expr(sql).asc() for sql, down in self.sort_terms(keys)]

    def sort_globally(self) -> "Rows":
        """Sort across partitions, unless the rows are in order already."""
        if self.is_sorted:
            return self
        rows = self.ready_for_shuffle()
        return replace(rows, frame=rows.frame.orderBy(*self.sorting(self.order)), is_sorted=True)

    def partition_by_range(self, leading_keys: int) -> "Rows":
        """Sort across partitions, with rows that agree on the first keys of the order in one partition."""
        rows = self.ready_for_shuffle()
        ranges = rows.frame.repartitionByRange(*self.sorting(self.order[:leading_keys]))
        return replace(rows, frame=ranges.sortWithinPartitions(*self.sorting(self.order)), is_sorted=True)

    def partition_by(
        self, keys: Sequence[Column], first: Sequence[Column] = (), partitions: int | None = None
    ) -> "Rows":
        """Rows that agree on the keys are in one partition. Each is sorted by `first`, and then in order."""
        rows, hashed = self.ready_for_shuffle(), [F.expr(self._hash_key(key)) for key in keys]
        shuffled = rows.frame.repartition(partitions, *hashed) if partitions else rows.frame.repartition(*hashed)
        order = self.sorting([*map(SortKey, first), *rows.order])
        return replace(rows, frame=shuffled.sortWithinPartitions(*order), is_sorted=False)

    def coalesce(self, partitions: int) -> "Rows":
        """In at most this many partitions. Spark merges those that lie on one executor, so the order is lost."""
        rows = self.ready_for_shuffle()
        return replace(rows, frame=rows.frame.coalesce(partitions), is_sorted=self.frame.isStreaming)

    def _hash_key(self, key: Column) -> str:
        """Kettle takes empty text for null, and compares BigNumbers by value."""
        if key.type is BIGNUMBER:
            return f"try_cast({self.name(key)} AS DOUBLE) + 0D"
        return f"nullif({self.name(key)}, '')" if key.type in (STRING, Foreign(pa.string())) else self.name(key)

    def checkpoint(self) -> "Rows":
        """Computed now and kept, so that all readers see the same rows in the same partitions."""
        return replace(self, frame=self.context.checkpoint(self.frame), stable=True)

    def computed_along_with(self, result: DataFrame) -> DataFrame:
        """`result`, in such a way that computing it also computes these rows."""
        # Spark's optimiser would drop a branch if it could tell that it gives no rows.
        nulls = [F.when(F.expr(NEVER), F.lit(None).cast(each.dataType)).alias(each.name) for each in result.schema]
        return result.union(self.frame.where(NEVER).select(*nulls))
