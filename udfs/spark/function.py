"""`RunKettleTrans`: a transformation as a function of Spark's columns or DataFrames."""

from collections.abc import Mapping
from dataclasses import replace
from inspect import signature
from typing import TYPE_CHECKING, Any, cast

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql.types import StructField, StructType

from kettle_bridge.api.loading import Source, load_document
from kettle_bridge.api.transformation import Transformation
from kettle_bridge.documents.secrets import without_secrets
from kettle_bridge.engines.base import StepCounts
from kettle_bridge.engines.bound import BoundTransformation
from kettle_bridge.engines.spark.catalog import with_spark_tables
from kettle_bridge.engines.spark.context import is_frame, setting
from kettle_bridge.engines.spark.explain import explain
from kettle_bridge.engines.spark.on_pdi import PdiPlacement, place_on_pdi, results_on_pdi
from kettle_bridge.engines.spark.run import SparkRun, context_for
from kettle_bridge.engines.spark.schemas import arrow_schema, spark_type
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.jdk.zones import portable_zone_id
from kettle_bridge.plan.session import Session
from kettle_bridge.planner.request import Request
from kettle_bridge.runtime.engine_choice import prepare
from kettle_bridge.udfs.spark.column_form import ColumnForm, declared_schema, writing_step

if TYPE_CHECKING:
    from kettle_bridge.lineage import Lineage

KETTLE_HOME_SETTING = "spark.kettle.home"

Frames = DataFrame | Mapping[str, DataFrame]


class RunKettleTrans:
    """Takes the arguments of `Transformation.load`.

    Steps become Spark expressions where that is estimated to be quicker; with `compile=True` wherever they can, and
    with `compile=False` nowhere.
    """

    def __init__(self, path: Source, *arguments: Any, compile: bool | None = None, **options: Any) -> None:
        self._compile = compile
        self._options = signature(Transformation.load).bind(path, *arguments, **options).arguments
        # Each PDI gets its own load, but a file object can be read only once.
        self._options["path"] = load_document(path, self._options.pop("location", None))
        self._loaded: dict[str | None, Transformation] = {}
        self._transformation = self._load(SparkSession.getActiveSession())

    def __call__(self, *columns: Column | str | DataFrame, schema: StructType | str | None = None) -> Any:
        """One row out for each row in: the only field, or a struct of several. Columns bind by position.

        `schema` gives the columns' names and types where the input step declares no fields. Given a DataFrame,
        as by `df.transform(function)`, it does what `transform` does.
        """
        if len(columns) == 1 and is_frame(columns[0]):
            return self.transform(cast(DataFrame, columns[0]))
        return self._column_form(_active_session(), schema).call(cast("tuple[Column | str, ...]", columns))

    def register(self, spark: SparkSession, name: str, schema: StructType | str | None = None) -> None:
        """Make the column form a function of Spark SQL."""
        self._column_form(spark, schema).register(spark, name)

    def transform(
        self, data: Frames, counts: dict[str, StepCounts] | None = None, parameters: Mapping[str, object] | None = None
    ) -> Any:
        """The rows that one Kettle would give. For a list of steps it takes, or gives, a dict of DataFrames.

        With `counts` the job runs at once, and fills it with each step's rows read, written and rejected. A
        transformation that writes also runs at once, and has committed when this returns. `parameters` hold for
        this call alone.
        """
        frames, spark = self._frames(data)
        if counts is not None and any(frame.isStreaming for frame in frames.values()):
            raise KettleBridgeError("a stream has no end at which to count its rows. Pass counts inside foreachBatch.")
        request, bound = self._bind(frames, spark, parameters)
        with without_secrets(bound.secrets), Session() as session:
            if bound.plan:
                run = SparkRun.of(
                    spark, bound.plan, request, frames, bound.output_schemas, self._compile, counts is not None
                )
                results = run.results(session, counts)
            else:
                placement = _place_on_pdi(request, bound, frames)
                results = results_on_pdi(
                    context_for(spark, frames, request.settings), bound, placement, frames, session, counts
                )
        named = {name: frame.toDF(*bound.output_schemas[name].names) for name, frame in results.items()}
        return self._transformation.per_output(named)

    def explain(self, data: Frames | None = None) -> str:
        """What `transform` would run where, and why. Without data, it takes the input step's declared fields."""
        frames, spark = self._frames(self._or_declared(data))
        request, bound = self._bind(frames, spark)
        lines = [f"{bound.file} runs on the {bound.engine} engine: {bound.engine_reason}"]
        if not bound.plan:
            return "\n".join([*lines, str(_place_on_pdi(request, bound, frames))])
        if bound.plan.needs:
            lines.append(f"Workers need: {', '.join(sorted(bound.plan.needs))}")
        run = SparkRun.of(spark, bound.plan, request, frames, bound.output_schemas, self._compile, counting=False)
        return "\n".join([*lines, *explain(run.physical_plan)])

    def lineage(self, data: Frames | None = None) -> "Lineage":
        """The graph that links the columns of the data, as datasource `input`, to those of `output`."""
        from kettle_bridge.lineage.hosts import host_lineage

        frames, session = self._frames(self._or_declared(data))
        return host_lineage(self._request(session), {name: arrow_schema(each.schema) for name, each in frames.items()})

    def _repr_svg_(self) -> str:
        return self._transformation._repr_svg_()

    def _bind(
        self, frames: Mapping[str, DataFrame], spark: SparkSession, parameters: Mapping[str, object] | None = None
    ) -> tuple[Request, BoundTransformation]:
        request = self._request(spark, parameters)
        schemas = {name: arrow_schema(frame.schema) for name, frame in frames.items()}
        return request, prepare(request, schemas, zoned=True)

    def _frames(self, data: Frames) -> tuple[dict[str, DataFrame], SparkSession]:
        frames = self._transformation.per_input(data)
        for frame in frames.values():
            if not is_frame(frame):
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
        home = self._options.get("kettle_home") or (setting(session, KETTLE_HOME_SETTING) if session else None)
        if home not in self._loaded:
            # The session's time zone takes the place of this one.
            zone = self._options.get("timezone") or "UTC"
            self._loaded[home] = Transformation.load(**{**self._options, "kettle_home": home, "timezone": zone})
        return self._loaded[home]

    def _request(self, session: SparkSession, parameters: Mapping[str, object] | None = None) -> Request:
        request = self._load(session).with_parameters(parameters).request
        request = replace(request, settings=with_spark_tables(request.settings))
        if self._options.get("timezone"):
            return request
        name = str(session.conf.get("spark.sql.session.timeZone"))
        zone = portable_zone_id(name)
        if zone is None:
            raise KettleBridgeError(f"the session's time zone '{name}' is unknown to Kettle. Pass a timezone.")
        return replace(request, settings=request.settings.in_timezone(zone))


def _place_on_pdi(request: Request, bound: BoundTransformation, frames: Mapping[str, DataFrame]) -> PdiPlacement:
    streaming = any(frame.isStreaming for frame in frames.values())
    return place_on_pdi(bound, writing_step(request, bound), any(request.declared_keys.values()), streaming)


def _active_session() -> SparkSession:
    try:
        return SparkSession.active()
    except RuntimeError:
        raise KettleBridgeError("there is no Spark session to take the time zone from. Start one first.") from None
