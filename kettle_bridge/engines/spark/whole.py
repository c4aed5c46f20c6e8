"""Runs a whole transformation on Spark: its own steps read and write."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.sql import SparkSession

from kettle_bridge.documents.secrets import without_secrets
from kettle_bridge.engines.base import StepCounts
from kettle_bridge.engines.spark.context import is_classic
from kettle_bridge.engines.spark.run import SparkRun
from kettle_bridge.errors import KettleBridgeError, StepError, UnsupportedError
from kettle_bridge.plan.plan import Plan
from kettle_bridge.plan.session import Session
from kettle_bridge.planner.request import Request

# The last line of a worker's traceback, up to where Spark's own text goes on.
_WORKER_ERROR = re.compile(r"^kettle_bridge\.[\w.]*?(\w+Error): (.*?)(?=\n\n|\n\s+at |\s*\Z)", re.MULTILINE | re.DOTALL)


def default_session() -> SparkSession:
    """The session that `spark-submit` has set up, or a local one."""
    spark = SparkSession.builder.appName("kettle-bridge").config("spark.ui.showConsoleProgress", "false").getOrCreate()
    if is_classic(spark):
        spark.sparkContext.setLogLevel("FATAL")
    return spark


def run_on_spark(
    plan: Plan, request: Request, spark: SparkSession, session: Session, counts: dict[str, StepCounts]
) -> None:
    """Writes go through the caller's `session`, which commits them."""
    with without_secrets(request.settings.secrets), _own_errors(request.document.file), _cancelled_on_interrupt(spark):
        SparkRun.of(spark, plan, request, {}, {}, compile=False, counting=True).results(session, counts)


@contextmanager
def _own_errors(file: str) -> Iterator[None]:
    """A step that fails in a task raises what it would on one machine."""
    try:
        yield
    except Exception as error:
        if type(error).__module__.partition(".")[0] not in ("pyspark", "py4j"):
            raise
        found = _WORKER_ERROR.search(text := str(error))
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
