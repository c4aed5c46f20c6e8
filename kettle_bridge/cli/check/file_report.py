"""The report on one transformation or job."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kettle_bridge.cli.check import findings
from kettle_bridge.cli.check.findings import Report, messages
from kettle_bridge.cli.options import load_from
from kettle_bridge.documents.job import load_job
from kettle_bridge.documents.transformation import load_transformation
from kettle_bridge.errors import KettleBridgeError, Origin
from kettle_bridge.errors.masking import without_secrets
from kettle_bridge.jobs.survey import survey_whole
from kettle_bridge.plan.expressions import Column
from kettle_bridge.planner.outline import Outliner
from kettle_bridge.planner.partitioning import partitioning_of
from kettle_bridge.planner.request import Request
from kettle_bridge.planner.selection import find_ends
from kettle_bridge.planner.survey import Survey, natural_ends, survey


def transformation_report(path: Path, arguments: argparse.Namespace) -> Report:
    """About the stretch between the input and output steps, if there is one by name, and else about a whole run."""
    document = load_transformation(path)
    if not document.steps:
        raise KettleBridgeError(f"{document.file}: has no steps.")
    missing: list[KettleBridgeError] = []
    named = {"input": arguments.input_step or "INPUT", "output": arguments.output_step or "OUTPUT"}
    inputs, outputs = (find_ends(document, [name], side, missing) for side, name in named.items())
    sources, last_steps = natural_ends(document)
    ends = {"input_step": inputs or sources, "output_step": outputs or last_steps or list(document.steps)}
    request = load_from(arguments, **ends).request
    is_embedded = findings.is_fed_by_caller(document)
    is_stretch = is_embedded or any(name != side.upper() or document.find(name) for side, name in named.items())
    with without_secrets(request.settings.secrets):
        stretch, whole = survey(request), survey_whole(document, request.settings)
        found = stretch if is_stretch else survey(replace(request, input_steps=(), output_steps=()))
        refusals = stretch.refusals if is_stretch else whole.refusals
        problems = [*missing, *stretch.problems] if is_stretch else [*whole.missing_files, *whole.problems]
        engine, reason = _engine(arguments, bool(refusals))
        guessed = _guessed(found.outline)
        used = [(str(Origin(document.file, name)), each) for name, each in found.resources]
        return {
            "file": str(path),
            "name": document.name,
            "parameters": list(document.parameters),
            "mode": "stretch" if is_stretch else "whole",
            "whole": whole.whole and not is_embedded,
            "steps": [_step(name, request if is_stretch else None, found, guessed) for name in document.steps],
            "hops": [
                {
                    "from": hop.source,
                    "to": hop.target,
                    "enabled": hop.enabled,
                    "error": document.error_target(hop.source) == hop.target,
                }
                for hop in document.hops
            ],
            "inputs": list(request.input_steps),
            "outputs": list(request.output_steps),
            "engine": engine,
            "engine_reason": reason,
            "needs_pdi_for": messages(refusals),
            "partitioning": None if stretch.problems else _partitioning(request, stretch),
            "resources": findings.resources(used if is_stretch else whole.resources),
            "unset_variables": found.unset_variables if is_stretch else sorted(whole.unset_variables),
            "warnings": messages(found.warnings if is_stretch else whole.warnings),
            "problems": messages([*problems, *_without_engine(engine, reason, refusals)]),
        }


def job_report(path: Path, arguments: argparse.Namespace) -> Report:
    job = load_job(path)
    settings = findings.settings_from(job, arguments, dict(arguments.parameter), dict(arguments.variable))
    strangers = {end for hop in job.hops for end in (hop.source, hop.target)} - set(job.entries)
    loose = [f"{job.file}: a hop names '{name}', but there is no such entry." for name in sorted(strangers)]
    with without_secrets(settings.secrets):
        found = survey_whole(job, settings)
        engine, reason = _engine(arguments, bool(found.refusals))
        return {
            "file": str(path),
            "name": job.name,
            "parameters": list(job.parameters),
            "whole": found.whole and not loose,
            "entries": [{"name": entry.name, "type": entry.type} for entry in job.entries.values()],
            "hops": [
                {"from": hop.source, "to": hop.target, "enabled": hop.enabled, "condition": hop.condition}
                for hop in job.hops
            ],
            "calls": [str(file) for file in found.files[1:]],
            "engine": engine,
            "engine_reason": reason,
            "needs_pdi_for": messages(found.refusals),
            "resources": findings.resources(found.resources),
            "unset_variables": sorted(found.unset_variables),
            "warnings": messages(found.warnings),
            "problems": messages(
                [*loose, *found.missing_files, *found.problems, *_without_engine(engine, reason, found.refusals)]
            ),
        }


def _engine(arguments: argparse.Namespace, is_refused: bool) -> tuple[str | None, str]:
    if arguments.engine != "pdi" and not is_refused:
        return "arrow", "it is exact for every step that runs"
    if arguments.engine == "arrow":
        return None, "the Arrow engine was asked for, and refuses it"
    from kettle_bridge.documents.install import PdiNotFoundError, find_install

    try:
        find_install(arguments.kettle_home)
    except PdiNotFoundError as missing:
        return None, f"it needs PDI. {missing}"
    return "pdi", "it was asked for" if arguments.engine == "pdi" else "the Arrow engine refuses it"


def _without_engine(engine: str | None, reason: str, refusals: Sequence[object]) -> Sequence[object]:
    return () if engine else refusals or [reason]


def _step(name: str, stretch: Request | None, found: Survey, guessed: set[Column]) -> Report:
    outline = found.outline
    if stretch and name in (*stretch.input_steps, *stretch.output_steps):
        role = "input" if name in stretch.input_steps else "output"
    else:
        role = "runs" if name in outline.running else "side branch" if name in found.idle else "does not run"
    planned = outline.planned.get(name)
    return {
        "name": name,
        "type": outline.document.steps[name].type,
        "role": role,
        "fields": [
            {"name": field.name, "type": str(field.type), **({"guessed": True} if field.value in guessed else {})}
            for field in (planned.written.fields if planned else ())
        ],
        "fields_complete": planned is not None and name not in outline.incomplete,
    }


def _guessed(outline: Outliner) -> set[Column]:
    """The columns whose type only a run can tell."""
    unknown = [planned for planned in outline.planned.values() if planned.fields_unknown]
    made = {field.column for planned in unknown for field in planned.written.fields}
    arrived = {field.column for planned in unknown for rows in planned.incoming.values() for field in rows.fields}
    return outline.guessed | (made - arrived)


def _partitioning(request: Request, found: Survey) -> Report:
    spread = partitioning_of(found.outline.plan(), request)
    return {
        "scope": spread.scope.value,
        "keys": spread.keys,
        "one_to_one": spread.one_to_one,
        "reasons": spread.reasons,
    }
