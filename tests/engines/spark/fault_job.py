"""Reads the result of every shape while a cluster of its own fails. It prints the outcomes as JSON."""

import json
import sys
import time
from itertools import islice
from pathlib import Path

import psutil
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from kettle_bridge.udfs.spark import RunKettleTrans
from tests.engines.spark import shapes
from tests.engines.spark.remote_job import check_shipping
from tests.engines.spark.shapes import SHAPES, TOTAL_BY_KEY
from tests.engines.spark.support import QUIET_SESSION, failing_once, frame_of
from tests.support.ktr import chain
from tests.support.sinks import text_file

SPANNING = {
    "sort": chain(shapes.sort("k")),
    "sort by a random value": chain(shapes.random_number(), shapes.sort("r")),
    "keyed script": chain(TOTAL_BY_KEY),
    **{
        name: SHAPES[name]
        for name in (
            "round robin",
            "sort, split and number",
            "sort then group",
            "runs of equal keys",
            "plain memory group",
            "lookup in the same rows",
            "full merge join",
            "merge join of unsorted rows",
            "append",
        )
    },
    "write": chain(shapes.sequence(), text_file("written", file={"append": True}, header=False), shapes.sort("k")),
}
ROWS = shapes.some_rows(300).drop_columns("tags")
FOLDER = Path.cwd()

settings = {
    **QUIET_SESSION,
    "spark.local.dir": str(FOLDER / "local"),
    "spark.executor.memory": "512m",
    "spark.locality.wait": "0",
    "spark.shuffle.io.maxRetries": "0",
    "spark.stage.maxConsecutiveAttempts": "20",
    "spark.sql.adaptive.coalescePartitions.enabled": "false",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "50",
    # Spark 4.1 and later notice that a shuffle has changed, which would hide the fault.
    "spark.sql.shuffle.orderIndependentChecksum.enabled": "false",
    "spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch": "false",
}
spark = SparkSession.builder.master("local-cluster[2,1,512]").config(map=settings).getOrCreate()
spark.sparkContext.setLogLevel("OFF")


def results(names):
    """Their input comes in another order each time that it is computed."""
    shuffled = frame_of(spark, ROWS, 2).sortWithinPartitions(F.expr("reflect('java.util.UUID', 'randomUUID')"))
    frames = {}
    for name in names:
        options = {"partitioning": {"Script": ["k"]}} if name == "keyed script" else {}
        function = RunKettleTrans(SPANNING[name].write(FOLDER / "shape.ktr"), variables={"DIR": FOLDER}, **options)
        frames[name] = function.transform(failing_once(shuffled) if name in ("sort", "write") else shuffled)
    return frames, {name: list(map(repr, frame.select("*").collect())) for name, frame in frames.items()}


def executors():
    return [each for each in psutil.Process().children(recursive=True) if is_executor(each)]


def is_executor(process):
    try:
        return "org.apache.spark.executor.CoarseGrainedExecutorBackend" in process.cmdline()
    except psutil.Error:
        return False


def lose_shuffle_files():
    files = list(FOLDER.rglob("shuffle_*"))
    assert files
    for file in files:
        file.unlink(missing_ok=True)


def kill_one_executor():
    executors()[0].kill()


def kill_all_executors():
    for each in executors():
        each.kill()


def wrong_after(fault, frames, expected):
    """The fault strikes when the first partition of each result has been read."""
    readers = {name: frame.select("*").toLocalIterator() for name, frame in frames.items()}
    rows = {name: list(islice(reader, 1)) for name, reader in readers.items()}
    fault()
    return [name for name, reader in readers.items() if list(map(repr, [*rows[name], *reader])) != expected[name]]


while spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size() < 3:  # the driver is one
    time.sleep(0.2)
check_shipping(spark)
frames, expected = results(SPANNING)
wrong = {
    "lost shuffle files": wrong_after(lose_shuffle_files, frames, expected),
    "failed tasks": [
        name for name, frame in frames.items() if list(map(repr, failing_once(frame).collect())) != expected[name]
    ],
    "a killed executor": wrong_after(kill_one_executor, frames, expected),
}
ids = sorted(row.Number for row in frames["write"].collect())
spark.sparkContext.setCheckpointDir(str(FOLDER / "checkpoints"))
again = results(["sort", "sort, split and number"])
wrong["all executors killed, with a checkpoint directory"] = wrong_after(kill_all_executors, *again)
spark.stop()
json.dump({"wrong": wrong, "sorted rows": len(expected["sort"]), "numbers": ids}, sys.stdout)
