"""The Spark session that DataFrames are built in: its settings, and how it keeps rows."""

import re
import warnings
from dataclasses import dataclass, field
from functools import cached_property
from inspect import signature
from typing import Any

from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession

from kettle_bridge.engines.spark.schemas import Layout
from kettle_bridge.errors import KettleBridgeError, UnsupportedError

MAX_CONNECTIONS_SETTING = "spark.kettle.maxConnections"
_DEFAULT_MAX_CONNECTIONS = 8
# Lines of Spark's physical plan for operators that give the same rows in the same order each time.
_REPRODUCIBLE = re.compile(
    r"[ :+*()\d-]*(?:(?:Project|Filter|Union|ColumnarToRow|FileScan|Range|LocalTableScan)\b.*|== Physical Plan ==|)"
)


def setting(spark: SparkSession, name: str) -> str | None:
    try:
        return spark.conf.get(name, None)
    except Exception:  # Databricks serverless raises for a key that it does not know, whatever the default.
        return None


def is_frame(value: object) -> bool:
    # Before Spark 4, Connect's DataFrame is not a subclass of the classic one.
    return hasattr(type(value), "sparkSession")


def is_on(spark: SparkSession, name: str) -> bool:
    return (setting(spark, name) or "").strip().lower() == "true"


def is_classic(value: SparkSession | DataFrame) -> bool:
    """Whether it is not Spark Connect's, and so has a JVM at hand."""
    return ".connect." not in type(value).__module__


def is_reproducible(frame: DataFrame) -> bool:
    """Whether a partition that is computed again has the same rows in the same order. After a shuffle it has not."""
    if frame.isStreaming:
        return False
    plan = frame._jdf.queryExecution().sparkPlan().toString() if is_classic(frame) else frame._explain_string()  # type: ignore[operator]
    return all(map(_REPRODUCIBLE.fullmatch, plan.splitlines()))


def estimated_bytes(frame: DataFrame) -> int | None:
    """Spark's own estimate, where it has one."""
    if frame.isStreaming or not is_classic(frame):
        return None
    size = int(str(frame._jdf.queryExecution().optimizedPlan().stats().sizeInBytes()))
    return size if size < 2**60 else None


@dataclass
class BuildContext:
    """What the DataFrames of one run share."""

    spark: SparkSession
    layout: Layout
    streaming: bool
    secrets: tuple[str, ...] = field(repr=False)
    needs: frozenset[str] = frozenset()
    memory_limit: int | None = None  # for each Python process
    _checkpoints: list[Any] = field(default_factory=list)

    @cached_property
    def max_connections(self) -> int:
        """How many tasks of one stage may be connected to a database or a web service at once."""
        given = setting(self.spark, MAX_CONNECTIONS_SETTING) or str(_DEFAULT_MAX_CONNECTIONS)
        if not given.strip().isdecimal() or not int(given):
            raise KettleBridgeError(f"{MAX_CONNECTIONS_SETTING} is '{given}'. Set it to a whole number above 0.")
        return int(given)

    @cached_property
    def local_threads(self) -> int | None:
        """In local mode, how many tasks run at once."""
        local = re.fullmatch(r"local(?:\[(\d*).*])?", setting(self.spark, "spark.master") or "")
        if not local or not is_classic(self.spark):
            return None
        return int(local[1] or self.spark.sparkContext.defaultParallelism)

    @property
    def parallelism(self) -> int:
        if is_classic(self.spark) and not is_on(self.spark, "spark.dynamicAllocation.enabled"):
            return self.spark.sparkContext.defaultParallelism
        partitions = setting(self.spark, "spark.sql.shuffle.partitions") or ""
        return int(partitions) if partitions.isdecimal() else 200

    def checkpoint(self, frame: DataFrame) -> DataFrame:
        """Compute the rows now and cut their lineage, so that Spark can never compute a part of them again."""
        try:
            kept = frame.checkpoint(eager=True) if self._has_checkpoint_folder else self._on_executors(frame)
        except NotImplementedError:
            raise UnsupportedError(
                "this transformation must checkpoint its rows, which Spark Connect can do from Spark 4.0 on."
            ) from None
        self._checkpoints.append(kept)
        return kept

    def drop_checkpoints(self) -> None:
        """Free their space. Spark Connect does so itself once their DataFrames are gone."""
        while self._checkpoints:
            if is_classic(frame := self._checkpoints.pop()):
                rdd = frame._jdf.queryExecution().logical().rdd()
                rdd.unpersist(False)
                if rdd.getCheckpointFile().isDefined():
                    folder = frame._sc._jvm.org.apache.hadoop.fs.Path(rdd.getCheckpointFile().get())
                    folder.getFileSystem(rdd.context().hadoopConfiguration()).delete(folder, True)

    @cached_property
    def _has_checkpoint_folder(self) -> bool:
        if is_classic(self.spark):
            return bool(self.spark.sparkContext.getCheckpointDir())
        return bool(setting(self.spark, "spark.checkpoint.dir"))

    def _on_executors(self, frame: Any) -> DataFrame:
        for name, risk in (
            ("spark.dynamicAllocation.enabled", "the job fails if dynamic allocation removes those that hold them"),
            ("spark.speculation", "a speculative task can leave a second copy in another order"),
        ):
            if is_on(self.spark, name):
                warnings.warn(
                    f"rows are kept on the executors with localCheckpoint, and {risk}. "
                    "Set a checkpoint directory: spark.sparkContext.setCheckpointDir(...).",
                    stacklevel=2,
                )
        if self.local_threads:
            return frame.localCheckpoint(eager=True)
        # A second copy outlives the loss of one executor.
        if "storageLevel" in signature(frame.localCheckpoint).parameters:
            return frame.localCheckpoint(eager=True, storageLevel=StorageLevel.MEMORY_AND_DISK_2)
        kept = frame.localCheckpoint(eager=False)
        level = self.spark.sparkContext._getJavaStorageLevel(StorageLevel.MEMORY_AND_DISK_2)
        kept._jdf.queryExecution().logical().rdd().persist(level).count()
        return kept
