"""Picks the engine for a request, and derives the schemas of its outputs."""

from collections.abc import Mapping

import pyarrow as pa

from kettle_bridge.engines.arrow.run import ArrowRun
from kettle_bridge.engines.base import EngineRun
from kettle_bridge.errors import KettleBridgeError, UnsupportedError
from kettle_bridge.host_columns import host_type, row_meta
from kettle_bridge.plan.partitioning import Partitioning, Scope
from kettle_bridge.plan.plan import Plan
from kettle_bridge.planning.planner import make_plan
from kettle_bridge.prepared import Prepared, without_secrets
from kettle_bridge.request import Request


def prepare(
    request: Request, schemas: Mapping[str, pa.Schema], by_position: bool = False, zoned: bool | None = None
) -> Prepared:
    """`zoned` says whether computed dates leave tagged with the time zone; by default they do if an input's are."""
    environment = request.settings.environment
    inputs = {name: row_meta(schema, environment) for name, schema in schemas.items()}
    with without_secrets(request.settings.secrets):
        plan, refusal = None, None
        try:
            plan = make_plan(request, inputs, by_position)
        except KettleBridgeError as error:
            if request.engine == "arrow" or (request.engine == "auto" and not isinstance(error, UnsupportedError)):
                raise
            refusal = error
        run: EngineRun
        if plan and request.engine != "pdi":
            run, reason = ArrowRun(plan), "it is exact for every step that runs"
        else:
            from kettle_bridge.engines import pdi

            if request.engine == "auto" and not pdi.is_available(request):
                raise UnsupportedError(
                    f"{refusal}\nTo run it on your own PDI, set KETTLE_HOME to its data-integration folder.",
                    getattr(refusal, "feature", ""),
                )
            run = pdi.prepare(request, inputs, by_position)
            reason = "it was asked for" if request.engine == "pdi" else str(refusal)
    if zoned is None:
        zoned = any(getattr(column.type, "tz", None) for schema in schemas.values() for column in schema)
    kept = _kept_types(plan, schemas) if plan else {}
    zone = environment.timezone if zoned else None
    outputs = {
        name: pa.schema(
            (holder.name, kept.get((name, at, holder.type), host_type(holder.type, request.bignumber, zone)))
            for at, holder in enumerate(meta)
        )
        for name, meta in run.outputs.items()
    }
    return Prepared(
        request.document.file,
        plan if isinstance(run, ArrowRun) else None,
        run,
        dict(schemas),
        outputs,
        environment.timezone,
        Partitioning(Scope.ROW, one_to_one=True),
        reason,
        request.settings.secrets,
    )


def _kept_types(plan: Plan, schemas: Mapping[str, pa.Schema]) -> dict[tuple[object, ...], pa.DataType]:
    """The host's types of the columns that only pass through, by output step, position and Kettle type."""
    arrived = {
        column: host.type.value_type if pa.types.is_dictionary(host.type) else host.type
        for name, source in plan.sources.items()
        for column, host in zip(source.columns, schemas[name], strict=True)
        if not pa.types.is_null(host.type)
    }
    return {
        (name, at, field.type): arrived[field.column]
        for name, stream in plan.outputs.items()
        for at, field in enumerate(stream.fields)
        if field.column in arrived
    }
