import os
from contextlib import contextmanager

import pytest

from tests.support.java import BRIEF_JVM


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """One session for all tests. Its workers cannot import the project, so every test also ships it.

    A failed task is tried once more.
    """
    from pyspark.sql import SparkSession

    from tests.engines.spark.support import PANDAS_UDF_NEEDS, POSTGRESQL_NEEDS, QUIET_SESSION, SCRIPTS_NEED, bare_python

    worker = bare_python(tmp_path_factory.mktemp("worker"), (*PANDAS_UDF_NEEDS, *SCRIPTS_NEED, *POSTGRESQL_NEEDS))
    settings = {
        **QUIET_SESSION,
        "spark.local.dir": str(tmp_path_factory.mktemp("local")),
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
        # Small batches and shuffles that stay apart, so that a few rows cross many boundaries.
        "spark.sql.execution.arrow.maxRecordsPerBatch": "7",
        "spark.sql.adaptive.coalescePartitions.enabled": "false",
        "spark.sql.ui.explainMode": "simple",
        "spark.driver.extraJavaOptions": BRIEF_JVM,
    }
    with pytest.MonkeyPatch.context() as environment:
        environment.setitem(os.environ, "PYSPARK_PYTHON", worker)
        session = SparkSession.builder.master("local[2,2]").config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    yield session
    session.stop()


@pytest.fixture
def setting(spark):
    @contextmanager
    def changed(name, value):
        before = spark.conf.get(name, None)
        spark.conf.set(name, value)
        try:
            yield
        finally:
            spark.conf.unset(name) if before is None else spark.conf.set(name, before)

    return changed
