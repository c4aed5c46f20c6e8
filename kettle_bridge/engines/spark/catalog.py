"""DataFrames in place of looked-up tables, and the session's catalog in place of a database."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import sqlglot
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from sqlglot import exp

from kettle_bridge.documents.settings import Settings
from kettle_bridge.engines.arrow.executor import record_batch
from kettle_bridge.engines.host_columns import from_host, kettle_type, row_meta
from kettle_bridge.engines.spark.context import BuildContext, is_frame
from kettle_bridge.engines.spark.driver_stage import batches_of
from kettle_bridge.engines.spark.schemas import Layout, arrow_schema
from kettle_bridge.errors import KettleBridgeError, Origin, UnsupportedError
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.plan.session import Session
from kettle_bridge.values.fields import RowMeta

# sqlglot's name for the SQL of each of Kettle's database types. Others are read as standard SQL.
_DIALECTS = {
    "POSTGRESQL": "postgres",
    "GREENPLUM": "postgres",
    "REDSHIFT": "redshift",
    "MYSQL": "mysql",
    "MARIADB": "mysql",
    "ORACLE": "oracle",
    "MSSQL": "tsql",
    "MSSQLNATIVE": "tsql",
    "SQLITE": "sqlite",
    "TERADATA": "teradata",
    "SNOWFLAKEHV": "snowflake",
    "HIVE": "hive",
    "HIVE2": "hive",
}


def with_spark_tables(settings: Settings) -> Settings:
    """Wraps the DataFrames and sessions that the user gave, so that steps can plan with them."""
    tables = {name: SparkTable(each) if is_frame(each) else each for name, each in settings.tables.items()}
    connections = {
        name: SparkCatalog(each) if hasattr(type(each), "createDataFrame") else each
        for name, each in settings.connections.items()
    }
    return replace(settings, tables=tables, connections=connections)


@dataclass(frozen=True, eq=False)
class SparkTable:
    """A `ReplacementTable` and its `Reader`. On Spark its `Scan` becomes the DataFrame itself."""

    frame: DataFrame
    timezone: str = "UTC"
    needs = ()

    def fields(self, environment: Environment) -> RowMeta:
        return row_meta(arrow_schema(self.frame.schema), environment)

    def reader(self, environment: Environment) -> "SparkTable":
        return replace(self, timezone=environment.timezone)

    def splits(self, session: Session, most: int) -> Sequence[None]:
        return [None]

    def read(self, session: Session, split: None) -> Iterator[pa.RecordBatch]:
        """For a run on one machine."""
        schema, context = arrow_schema(self.frame.schema), BuildContext(self.frame.sparkSession, Layout(()), False, ())
        for batch in batches_of(context, self.frame.toDF(*(f"c{at}" for at in range(len(schema)))), schema):
            columns = [from_host(each, kettle_type(each.type), self.timezone) for each in batch.columns]
            yield record_batch(columns, schema.names, batch.num_rows)

    def __reduce__(self) -> Any:
        raise UnsupportedError("a DataFrame in place of a table is joined, which needs .transform(df).")


@dataclass(frozen=True, eq=False)
class SparkCatalog:
    spark: SparkSession
    origin: Origin | None = None  # the step that asks

    def for_step(self, origin: Origin) -> "SparkCatalog":
        return replace(self, origin=origin)

    @property
    def catalog(self) -> Any:
        return self.spark.catalog

    def table(self, schema: str | None, table: str) -> SparkTable:
        with catalog_errors(self.origin):
            return _analysed(self.spark.table(qualified(schema, table)))

    def query(self, sql: str, family: str) -> SparkTable:
        with catalog_errors(self.origin):
            return _analysed(self.spark.sql(in_spark_sql(sql, family)))


def qualified(schema: str | None, table: str) -> str:
    """Kettle lets a table's name hold its schema, and either be quoted."""
    parts = [part.strip().strip('"`[]') for name in (schema, table) if name for part in name.split(".")]
    return ".".join("`" + part.replace("`", "``") + "`" for part in parts)


def in_spark_sql(sql: str, family: str) -> str:
    try:
        statements = [each for each in sqlglot.parse(sql, _DIALECTS.get(family)) if each is not None]
        # Spark would run any other statement at once, while the file is only being planned.
        if len(statements) != 1 or not isinstance(statements[0], exp.Query) or statements[0].find(exp.DML, exp.Into):
            raise UnsupportedError(
                "on a Spark catalog its SQL must be one query", "SQL other than a query on a catalog"
            )
        return statements[0].sql("spark", unsupported_level=sqlglot.ErrorLevel.RAISE)
    except sqlglot.errors.SqlglotError as error:
        cause = str(error).partition("\n")[0]
        raise UnsupportedError(
            f"its SQL cannot be translated to Spark's: {cause} Rewrite it in standard SQL", "SQL that Spark lacks"
        ) from None


@contextmanager
def catalog_errors(origin: Origin | None) -> Iterator[None]:
    try:
        yield
    except AnalysisException as error:
        message = "Spark's catalog says: " + str(error).partition("\n")[0]
        raise (origin.error(message) if origin else KettleBridgeError(message)) from None


def _analysed(frame: DataFrame) -> SparkTable:
    _ = frame.schema  # Spark Connect finds a missing table only now
    return SparkTable(frame)
