"""Runs a whole transformation on Spark: its own steps read and write."""

import os
import re
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from kettle_bridge.documents.secrets import without_secrets
from kettle_bridge.engines.base import StepCounts
from kettle_bridge.engines.spark.context import BuildContext, is_classic
from kettle_bridge.engines.spark.run import SparkRun
from kettle_bridge.errors import KettleBridgeError, StepError, UnsupportedError
from kettle_bridge.plan.plan import Plan
from kettle_bridge.plan.session import Participant, Session
from kettle_bridge.planner.request import Request

_ONLY_ON_LOOPBACK = {
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
}
# The last line of a worker's traceback, up to where Spark's own text goes on.
_WORKER_ERROR = re.compile(r"^kettle_bridge\.[\w.]*?(\w+Error): (.*?)(?=\n\n|\n\s+at |\s*\Z)", re.MULTILINE | re.DOTALL)


def default_session() -> SparkSession:
    """For the command line: the session that `spark-submit` has set up, or a local one."""
    settings = {"spark.ui.showConsoleProgress": "false"}
    if "SPARK_REMOTE" not in os.environ and "PYSPARK_GATEWAY_PORT" not in os.environ:
        SparkContext._ensure_initialized()  # only its JVM has read spark-defaults.conf
        if (SparkConf().get("spark.master") or "local").startswith("local"):
            os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
            settings |= _ONLY_ON_LOOPBACK
    spark = SparkSession.builder.appName("kettle-bridge").config(map=dict(settings)).getOrCreate()
    if is_classic(spark):
        spark.sparkContext.setLogLevel("FATAL")
    return spark


def run_on_spark(
    plan: Plan, request: Request, spark: SparkSession, session: Session, counts: dict[str, StepCounts]
) -> None:
    """Writes go through the caller's `session`, which commits them."""
    with without_secrets(request.settings.secrets), _own_errors(request.document.file), _cancelled_on_interrupt(spark):
        run = SparkRun.of(spark, plan, request, {}, {}, compile=False, counting=True)
        session.shared(_Checkpoints, lambda: _Checkpoints(run.context))
        run.results(session, counts)


@dataclass
class _Checkpoints(Participant):
    """Nothing reads them after a whole run, and a job has many runs."""

    context: BuildContext

    def close(self) -> None:
        with suppress(Exception):  # Spark may have stopped
            self.context.drop_checkpoints()


@contextmanager
def _own_errors(file: str) -> Iterator[None]:
    """A step that fails in a task raises what it would on one machine."""
    try:
        yield
    except Exception as error:
        if type(error).__module__.partition(".")[0] not in ("pyspark", "py4j"):
            raise
        text = str(error)
        # A worker's traceback, or else what Spark's own `raise_error` says.
        found = _WORKER_ERROR.search(text) or re.search(rf"()({re.escape(file)}: step '.*?)(?: SQLSTATE|$)", text, re.M)
        if not found:
            cause = [line for line in text.splitlines() if line.strip() and not line[0].isspace()]
            raise KettleBridgeError(f"{file}: Spark failed: " + "\n".join(cause[:6])) from error
        kind, message = found.groups()
        if kind == UnsupportedError.__name__:
            raise UnsupportedError(message) from None
        step = re.search(r": step '(.*?)'(?::| \()", message)
        raise (StepError(message, step[1]) if step else KettleBridgeError(message)) from None


@contextmanager
def _cancelled_on_interrupt(spark: SparkSession) -> Iterator[None]:
    tag = f"kettle-bridge-{uuid.uuid4().hex}"
    if is_classic(spark):
        context = spark.sparkContext
        add, cancel, remove = context.addJobTag, context.cancelJobsWithTag, context.removeJobTag
    else:
        add, cancel, remove = spark.addTag, spark.interruptTag, spark.removeTag  # type: ignore[assignment]
    add(tag)
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        cancel(tag)
        raise
    finally:
        remove(tag)
