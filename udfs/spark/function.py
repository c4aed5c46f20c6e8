"""`RunKettleTrans`: a transformation as a function of Spark's columns or DataFrames."""

from collections.abc import Mapping
from dataclasses import replace
from inspect import signature
from os import PathLike
from typing import TYPE_CHECKING, Any, cast

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql.types import StructField, StructType

from kettle_bridge.api.transformation import Transformation
from kettle_bridge.engines.base import StepCounts
from kettle_bridge.engines.spark.backend import Backend
from kettle_bridge.engines.spark.on_pdi import results_on_pdi
from kettle_bridge.engines.spark.rows import SparkBuild
from kettle_bridge.engines.spark.schemas import Layout, arrow_schema, spark_type
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.jdk.zones import portable_zone_id
from kettle_bridge.planner.request import Request
from kettle_bridge.runtime.engine_choice import prepare
from kettle_bridge.udfs.spark.column_form import ColumnForm, declared_schema

if TYPE_CHECKING:
    from kettle_bridge.lineage import Lineage

KETTLE_HOME_SETTING = "spark.kettle.home"

Frames = DataFrame | Mapping[str, DataFrame]


class RunKettleTrans:
    """Takes the arguments of `Transformation.load`. With `compile=False`, no step becomes a Spark expression."""

    def __init__(self, path: str | PathLike[str], *arguments: Any, compile: bool = True, **options: Any) -> None:
        self._compile = compile
        self._options = signature(Transformation.load).bind(path, *arguments, **options).arguments
        self._loaded: dict[str | None, Transformation] = {}
        self._transformation = self._load(SparkSession.getActiveSession())

    def __call__(self, *columns: Column | str | DataFrame, schema: StructType | str | None = None) -> Any:
        """One row out for each row in: the only field, or a struct of several. Columns bind by position.

        `schema` gives the columns' names and types where the input step declares no fields. Given a DataFrame,
        as by `df.transform(function)`, it does what `transform` does.
        """
        if len(columns) == 1 and _is_frame(columns[0]):
            return self.transform(cast(DataFrame, columns[0]))
        return self._column_form(_active_session(), schema).call(cast("tuple[Column | str, ...]", columns))

    def register(self, spark: SparkSession, name: str, schema: StructType | str | None = None) -> None:
        """Make the column form a function of Spark SQL."""
        self._column_form(spark, schema).register(spark, name)

    def transform(self, data: Frames, counts: dict[str, StepCounts] | None = None) -> Any:
        """The rows that one Kettle would give. For a list of steps it takes, or gives, a dict of DataFrames.

        With `counts` the job runs at once, and fills it with each step's rows read, written and rejected.
        """
        return self._transformation.per_output(self._build(data, counts, only_explaining=False)[1])

    def explain(self, data: Frames | None = None) -> str:
        """What `transform` would run where, and why. Without data, it takes the input step's declared fields."""
        return "\n".join(self._build(self._or_declared(data), None, only_explaining=True)[0].notes)

    def lineage(self, data: Frames | None = None) -> "Lineage":
        """The graph that links the columns of the data, as datasource `input`, to those of `output`."""
        from kettle_bridge.lineage.hosts import host_lineage

        frames, session = self._frames(self._or_declared(data))
        return host_lineage(self._request(session), {name: arrow_schema(each.schema) for name, each in frames.items()})

    def _build(
        self, data: Frames, counts: dict[str, StepCounts] | None, only_explaining: bool
    ) -> tuple[SparkBuild, dict[str, DataFrame]]:
        frames, session = self._frames(data)
        request = self._request(session)
        prepared = prepare(request, {name: arrow_schema(frame.schema) for name, frame in frames.items()}, zoned=True)
        build = SparkBuild(
            session,
            Layout(field.dataType for frame in frames.values() for field in frame.schema),
            any(frame.isStreaming for frame in frames.values()),
            prepared.secrets,
            frozenset(prepared.plan.needs if prepared.plan else ()),
            only_explaining,
        )
        if build.streaming and counts is not None:
            raise KettleBridgeError("a stream has no end at which to count its rows. Pass counts inside foreachBatch.")
        build.notes.append(f"{prepared.file} runs on the {prepared.engine} engine: {prepared.engine_reason}")
        if build.needs:
            build.notes.append(f"Workers need: {', '.join(sorted(build.needs))}")
        if prepared.plan is None:
            return build, results_on_pdi(build, prepared, frames, any(request.declared_keys.values()), counts)
        return build, Backend(build, prepared, frames, request.declared_keys, self._compile, counts).results()

    def _frames(self, data: Frames) -> tuple[dict[str, DataFrame], SparkSession]:
        frames = self._transformation.per_input(data)
        for frame in frames.values():
            if not _is_frame(frame):
                raise KettleBridgeError(f"transform takes a Spark DataFrame, not a {type(frame).__name__}.")
        return frames, next(iter(frames.values())).sparkSession if frames else _active_session()

    def _or_declared(self, data: Frames | None) -> Frames:
        if data is not None:
            return data
        session, request = _active_session(), self._transformation.request

        def empty(step: str) -> DataFrame:
            schema = declared_schema(request, step, "Pass a DataFrame.")
            return session.createDataFrame([], StructType([StructField(c.name, spark_type(c.type)) for c in schema]))

        frames, named = [empty(step) for step in request.input_steps], self._transformation.named_inputs
        return frames[0] if named is None else dict(zip(named, frames, strict=True))

    def _column_form(self, session: SparkSession, schema: StructType | str | None) -> ColumnForm:
        given = None if schema is None else arrow_schema(session.createDataFrame([], schema).schema)
        return ColumnForm(self._request(session), given, session.version)

    def _load(self, session: SparkSession | None) -> Transformation:
        home = self._options.get("kettle_home") or (session.conf.get(KETTLE_HOME_SETTING, None) if session else None)
        if home not in self._loaded:
            # The session's time zone takes the place of this one.
            zone = self._options.get("timezone") or "UTC"
            self._loaded[home] = Transformation.load(**{**self._options, "kettle_home": home, "timezone": zone})
        return self._loaded[home]

    def _request(self, session: SparkSession) -> Request:
        request = self._load(session).request
        if self._options.get("timezone"):
            return request
        setting = str(session.conf.get("spark.sql.session.timeZone"))
        zone = portable_zone_id(setting)
        if zone is None:
            raise KettleBridgeError(f"the session's time zone '{setting}' is unknown to Kettle. Pass a timezone.")
        return replace(request, settings=request.settings.in_timezone(zone))


def _is_frame(value: object) -> bool:
    # Before Spark 4, Connect's DataFrame is not a subclass of the classic one.
    return hasattr(type(value), "sparkSession")


def _active_session() -> SparkSession:
    try:
        return SparkSession.active()
    except RuntimeError:
        raise KettleBridgeError("there is no Spark session to take the time zone from. Start one first.") from None
