"""An operator's rows as a DataFrame, with what is known of their order, and the ways to move them about."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa
from pyspark.sql import Column as SparkColumn
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from kettle_bridge.engines.spark.schemas import Layout
from kettle_bridge.engines.spark.sql import NEVER, sign_of
from kettle_bridge.errors import Origin, UnsupportedError
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import SortKey
from kettle_bridge.values.types import BIGNUMBER, INTEGER, NUMBER, STRING, Foreign


@dataclass
class SparkBuild:
    """What the parts of one `transform` share."""

    session: SparkSession
    layout: Layout
    streaming: bool
    secrets: tuple[str, ...] = field(repr=False)
    needs: frozenset[str] = frozenset()
    only_explaining: bool = False  # so no Spark job may start
    notes: list[str] = field(default_factory=list)

    def note(self, where: str, origins: Iterable[Origin], why: str = "") -> None:
        steps = ", ".join(dict.fromkeys(f"'{origin.step}'" for origin in origins))
        line = f"{where}: {steps}" + (f" ({why})" if why else "")
        if steps and line not in self.notes:
            self.notes.append(line)

    def refuse_streaming(self, origin: Origin, why: str) -> None:
        if self.streaming:
            raise origin.unsupported(
                f"it {why}, which an endless stream does not allow. Call transform inside foreachBatch to run it on "
                "each micro-batch.",
                "Structured Streaming",
            )


@dataclass(frozen=True)
class Rows:
    build: SparkBuild
    frame: DataFrame
    columns: tuple[Column, ...]  # all that the frame has, in its order
    # Sorting by these gives the rows' order, without ties. There may be none while the rows are `in_place`.
    order: tuple[SortKey, ...] = ()
    in_place: bool = True  # the partitions, one after another, hold the rows in their order
    repeatable: bool = True  # Spark may compute them twice
    can_fail: bool = False  # Spark may not skip computing them

    def name(self, column: Column) -> str:
        return self.build.layout.name(column)

    @property
    def order_columns(self) -> list[Column]:
        return [key.column for key in self.order]

    def only(self, columns: Iterable[Column]) -> "Rows":
        """These columns, and those of the order."""
        kept = self.build.layout.in_order([*columns, *self.order_columns])
        if kept == self.columns:
            return self
        return replace(self, frame=self.frame.selectExpr(self.build.layout.names(kept)), columns=kept)

    def adding(self, values: dict[Column, str]) -> "Rows":
        frame = self.frame.selectExpr("*", *(f"{sql} AS {self.name(column)}" for column, sql in values.items()))
        return replace(self, frame=frame, columns=(*self.columns, *values))

    def then_by_place(self) -> "Rows":
        """With a last key of the order that rises through each partition, and from one to the next."""
        ordinal = Column(INTEGER, "ordinal")
        rows = replace(self.adding({ordinal: "monotonically_increasing_id()"}), order=(*self.order, SortKey(ordinal)))
        # A streaming query may not show that function, even on its static side.
        return rows.pinned(now=True) if self.build.streaming else rows

    def ordered(self) -> "Rows":
        """With an order that survives a shuffle. A stream has none."""
        return self if self.order or self.frame.isStreaming else self.then_by_place()

    def is_sorted_by(self, columns: Sequence[Column]) -> bool:
        """Whether rows that agree on the columns lie together."""
        return set(self.order_columns[: len(set(columns))]) == set(columns)

    def comparable(self, column: Column) -> list[str]:
        """Expressions that Spark compares as the plan compares this key. To Spark, -0.0 equals 0.0."""
        return [self.name(column), sign_of(self.name(column))] if column.type is NUMBER else [self.name(column)]

    def sort_terms(self, keys: Iterable[SortKey]) -> list[tuple[str, bool]]:
        return [(sql, key.descending) for key in keys for sql in self.comparable(key.column)]

    def sorting(self, keys: Iterable[SortKey]) -> list[SparkColumn]:
        return [F.expr(sql).desc() if down else F.expr(sql).asc() for sql, down in self.sort_terms(keys)]

    def arranged(self) -> "Rows":
        """In place."""
        if self.in_place:
            return self
        rows = self._ready_for_sampling()
        return replace(rows, frame=rows.frame.orderBy(*self.sorting(self.order)), in_place=True)

    def arranged_in_groups(self, leading_keys: int) -> "Rows":
        """In place, with rows that agree on the first keys of the order in one partition."""
        rows = self._ready_for_sampling()
        ranges = rows.frame.repartitionByRange(*self.sorting(self.order[:leading_keys]))
        return replace(rows, frame=ranges.sortWithinPartitions(*self.sorting(self.order)), in_place=True)

    def together_by(self, keys: Sequence[Column], first: Sequence[Column] = ()) -> "Rows":
        """Rows that agree on the keys are in one partition. Each is sorted by `first`, and then in order."""
        rows = self.ordered()
        shuffled = rows.frame.repartition(*(F.expr(self._loosely(key)) for key in keys))
        order = self.sorting([*map(SortKey, first), *rows.order])
        return replace(rows, frame=shuffled.sortWithinPartitions(*order), in_place=False)

    def _loosely(self, key: Column) -> str:
        """Kettle takes empty text for null, and compares BigNumbers by value."""
        if key.type is BIGNUMBER:
            return f"try_cast({self.name(key)} AS DOUBLE) + 0D"
        return f"nullif({self.name(key)}, '')" if key.type in (STRING, Foreign(pa.string())) else self.name(key)

    def _ready_for_sampling(self) -> "Rows":
        # To find its ranges, Spark runs what comes before a sort once more.
        return self if self.repeatable else self.pinned(now=False)

    def pinned(self, now: bool) -> "Rows":
        """Kept on the executors, so that all readers see the same rows in the same places.

        Readers that start at once could each compute them, unless that is done `now`.
        """
        if self.build.only_explaining:
            return replace(self, repeatable=True)
        try:
            frame = self.frame.localCheckpoint(eager=now)
        except NotImplementedError:
            raise UnsupportedError(
                "this transformation must keep rows on the executors, which Spark Connect can do from Spark 4.0 on."
            ) from None
        return replace(self, frame=frame, repeatable=True, can_fail=self.can_fail and not now)

    def run_beside(self, result: DataFrame) -> DataFrame:
        """`result`, in such a way that computing it also computes these rows."""
        # Spark's optimiser would drop a branch if it could tell that it gives no rows.
        nulls = [F.when(F.expr(NEVER), F.lit(None).cast(each.dataType)).alias(each.name) for each in result.schema]
        return result.union(self.frame.where(NEVER).select(*nulls))
