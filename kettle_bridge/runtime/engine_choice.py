"""Picks the engine for a request, and derives the schemas of its outputs."""

from collections.abc import Mapping

import pyarrow as pa

from kettle_bridge.documents.secrets import without_secrets
from kettle_bridge.engines.arrow.run import ArrowRun
from kettle_bridge.engines.base import EngineRun
from kettle_bridge.engines.bound import BoundTransformation
from kettle_bridge.engines.host_columns import host_type, kettle_type, row_meta
from kettle_bridge.errors import KettleBridgeError, UnsupportedError, raise_together
from kettle_bridge.plan.plan import Plan
from kettle_bridge.planner.partitioning import partitioning_of
from kettle_bridge.planner.planner import make_plan
from kettle_bridge.planner.replacements import refuse_replacements_on_pdi
from kettle_bridge.planner.request import Request
from kettle_bridge.planner.survey import survey
from kettle_bridge.values.fields import RowMeta

# From an output step and a position in its rows to the input step and column that only pass through to there.
PassedThrough = Mapping[tuple[str, int], tuple[str, int]]


def prepare(
    request: Request, schemas: Mapping[str, pa.Schema], by_position: bool = False, zoned: bool | None = None
) -> BoundTransformation:
    """`zoned` says whether computed dates leave tagged with the time zone; by default they do if an input's are."""
    environment = request.settings.environment
    inputs = {name: row_meta(schema, environment) for name, schema in schemas.items()}
    if zoned is None:
        zoned = any(getattr(column.type, "tz", None) for schema in schemas.values() for column in schema)
    with without_secrets(request.settings.secrets):
        plan, reason = _plan_or_reason(request, inputs, by_position)
        run: EngineRun
        if plan and request.engine != "pdi":
            run, passed = ArrowRun(plan), _passed_through(plan)
        else:
            from kettle_bridge.engines import pdi

            refuse_replacements_on_pdi(request.document, request.settings)
            run = pdi_run = pdi.prepare(request, inputs, by_position)
            passed = _passed_through(plan) if plan else pdi_run.passed_through
        outline = plan or survey(request, inputs, by_position).outline.plan()

    def output_type(step: str, position: int) -> pa.DataType:
        kind = run.outputs[step][position].type
        if (step, position) in passed:
            source, column = passed[step, position]
            host = schemas[source].field(column).type
            if kettle_type(host) == kind and not pa.types.is_null(host):
                return host.value_type if pa.types.is_dictionary(host) else host
        return host_type(kind, request.bignumber, environment.timezone if zoned else None)

    return BoundTransformation(
        request.document.file,
        plan if isinstance(run, ArrowRun) else None,
        run,
        dict(schemas),
        {
            step: pa.schema((name, output_type(step, position)) for position, name in enumerate(meta.names))
            for step, meta in run.outputs.items()
        },
        environment.timezone,
        partitioning_of(outline, request),
        reason,
        request.settings.secrets,
    )


def _plan_or_reason(request: Request, inputs: Mapping[str, RowMeta], by_position: bool) -> tuple[Plan | None, str]:
    """The plan if there is one, and why the engine is chosen. It raises where neither engine will do."""
    asked = "it was asked for"
    try:
        plan = make_plan(request, inputs, by_position)
    except KettleBridgeError as first:
        if request.engine == "pdi":
            return None, asked
        # Planning stops at a step that fails, while a survey goes on to name all that lies behind it.
        found = survey(request, inputs, by_position)
        try:
            raise_together([*found.problems, *found.refusals] or [first])
        except UnsupportedError as refusal:
            if request.engine == "arrow":
                raise refusal from None
            return None, _fall_back(request, refusal)
        except KettleBridgeError as problem:
            raise problem from None
    return plan, asked if request.engine == "pdi" else "it is exact for every step that runs"


def _fall_back(request: Request, refusal: UnsupportedError) -> str:
    from kettle_bridge.engines import pdi

    try:
        refuse_replacements_on_pdi(request.document, request.settings)
    except UnsupportedError as second:
        raise UnsupportedError(f"{refusal}\n{second}", refusal.feature) from None
    if missing := pdi.why_unavailable(request):
        raise UnsupportedError(f"{refusal}\nIt can run on your own PDI instead. {missing}", refusal.feature) from None
    return str(refusal)


def _passed_through(plan: Plan) -> PassedThrough:
    arrived = {
        column: (name, position)
        for name, source in plan.sources.items()
        for position, column in enumerate(source.columns)
    }
    return {
        (name, position): arrived[field.column]
        for name, stream in plan.outputs.items()
        for position, field in enumerate(stream.fields)
        if field.column in arrived
    }
