"""`kettle-bridge check`: one file's steps, fields and problems, or a report on a folder."""

import argparse
import json
from pathlib import Path
from typing import Any

from kettle_bridge.cli.layout import table
from kettle_bridge.cli.migration import migration_report, show_migration
from kettle_bridge.cli.options import add_load_options, load_from
from kettle_bridge.documents.job import load_job
from kettle_bridge.documents.secrets import redact
from kettle_bridge.documents.transformation import load_transformation
from kettle_bridge.errors import KettleBridgeError, quoted
from kettle_bridge.planner.partitioning import partitioning_of
from kettle_bridge.planner.request import Request
from kettle_bridge.planner.selection import find_ends
from kettle_bridge.planner.survey import Survey, natural_ends, survey


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("transformation", metavar="PATH", help="a .ktr, a .kjb, or a folder of them")
    parser.add_argument("--format", choices=("table", "json"), default="table")
    parser.add_argument("--json", dest="format", action="store_const", const="json", help="the same as --format json")
    add_load_options(parser)


def run(arguments: argparse.Namespace) -> int:
    path = Path(arguments.transformation)
    if path.is_dir():
        report, show = migration_report(path, arguments), show_migration
    elif path.suffix.lower() == ".kjb":
        report, show = _describe_job(path), _show_job
    else:
        report, show = _describe(arguments), _show
    print(json.dumps(report, indent=2, ensure_ascii=False) if arguments.format == "json" else show(report))
    return 1 if report.get("problems") else 0


def _describe(arguments: argparse.Namespace) -> dict[str, Any]:
    document = load_transformation(arguments.transformation)
    missing: list[KettleBridgeError] = []
    inputs = find_ends(document, [arguments.input_step], "input", missing)
    outputs = find_ends(document, [arguments.output_step], "output", missing)
    sources, last_steps = natural_ends(document)
    if not document.steps:
        raise KettleBridgeError(f"{document.file}: has no steps.")
    request = load_from(
        arguments, input_step=inputs or sources, output_step=outputs or last_steps or list(document.steps)
    ).request
    found = survey(request)
    engine, reason = _engine(request, found)
    problems = [*missing, *found.problems, *(found.refusals if engine is None else [])]

    def fields(name: str) -> list[dict[str, str]]:
        planned = found.outline.planned.get(name)
        return [{"name": f.name, "type": str(f.type)} for f in (planned.written.fields if planned else ())]

    def role(name: str) -> str:
        if name in request.input_steps or name in request.output_steps:
            return "input" if name in request.input_steps else "output"
        return "runs" if name in found.outline.running else "side branch" if name in found.idle else "does not run"

    secrets = request.settings.secrets
    return {
        "file": str(arguments.transformation),
        "name": document.name,
        "parameters": list(document.parameters),
        "steps": [
            {
                "name": name,
                "type": step.type,
                "role": role(name),
                "fields": fields(name),
                "fields_complete": name in found.outline.planned and name not in found.outline.incomplete,
            }
            for name, step in document.steps.items()
        ],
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
        "needs_pdi_for": [redact(str(refusal), secrets) for refusal in found.refusals],
        "partitioning": None if found.problems else _partitioning(request, found),
        "problems": [redact(str(problem), secrets) for problem in problems],
    }


def _engine(request: Request, found: Survey) -> tuple[str | None, str]:
    if request.engine != "pdi" and not found.refusals:
        return "arrow", "it is exact for every step that runs"
    if request.engine == "arrow":
        return None, "the Arrow engine was asked for, and refuses it"
    from kettle_bridge.engines import pdi

    reason = "it was asked for" if request.engine == "pdi" else "the Arrow engine refuses it"
    missing = pdi.why_unavailable(request)
    if missing and not found.refusals:
        found.problems.append(KettleBridgeError(missing))
    return (None, f"it needs PDI. {missing}") if missing else ("pdi", reason)


def _partitioning(request: Request, found: Survey) -> dict[str, Any]:
    spread = partitioning_of(found.outline.plan(), request)
    return {
        "scope": spread.scope.value,
        "keys": spread.keys,
        "one_to_one": spread.one_to_one,
        "reasons": spread.reasons,
    }


def _show(report: dict[str, Any]) -> str:
    steps = {step["name"]: step for step in report["steps"]}
    sections = [
        f"{report['file']}: transformation '{report['name']}'",
        table(("Step", "Type", "Role"), [(step["name"], step["type"], step["role"]) for step in steps.values()]),
        _listed("Hops", [_hop(hop, "error hop" if hop["error"] else "") for hop in report["hops"]]),
        _listed("Parameters", report["parameters"]),
    ]
    for side, names in (("in", report["inputs"]), ("out", report["outputs"])):
        for name in names:
            fields = [f"{field['name']}: {field['type']}" for field in steps[name]["fields"]]
            more = [] if steps[name]["fields_complete"] else ["(and any others that the rows bring)"]
            sections.append(_listed(f"Fields {side}, at '{name}'", fields + more))
    sections.append(f"Engine: {report['engine'] or 'none'}, because {report['engine_reason']}")
    if report["engine"] == "pdi":
        sections.append(_listed("Needs PDI for", report["needs_pdi_for"]))
    if spread := report["partitioning"]:
        keys = f" by {quoted(spread['keys'])}" if spread["keys"] else ""
        one_to_one = "; one row in, one row out" if spread["one_to_one"] else ""
        sections.append("\n  ".join([f"Partitioning: {spread['scope']}{keys}{one_to_one}", *spread["reasons"]]))
    sections.append(_listed("Problems", report["problems"]) or "No problems.")
    return "\n\n".join(filter(None, sections))


def _describe_job(path: Path) -> dict[str, Any]:
    job = load_job(path)
    starts = [entry for entry in job.entries.values() if entry.type == "SPECIAL" and entry.options.flag("start")]
    strangers = {end for hop in job.hops for end in (hop.source, hop.target)} - set(job.entries)
    problems = [f"{job.file}: a hop names '{name}', but there is no such entry." for name in sorted(strangers)]
    return {
        "file": str(path),
        "name": job.name,
        "parameters": list(job.parameters),
        "entries": [{"name": entry.name, "type": entry.type} for entry in job.entries.values()],
        "hops": [{"from": h.source, "to": h.target, "enabled": h.enabled, "condition": h.condition} for h in job.hops],
        "engine": "pdi",
        "problems": problems if starts else [f"{job.file}: has no Start entry. Add one.", *problems],
    }


def _show_job(report: dict[str, Any]) -> str:
    sections = [
        f"{report['file']}: job '{report['name']}'",
        table(("Entry", "Type"), [(entry["name"], entry["type"]) for entry in report["entries"]]),
        _listed("Hops", [_hop(hop, hop["condition"]) for hop in report["hops"]]),
        _listed("Parameters", report["parameters"]),
        "Engine: pdi, because jobs run only there",
        _listed("Problems", report["problems"]) or "No problems.",
    ]
    return "\n\n".join(filter(None, sections))


def _hop(hop: dict[str, Any], kind: str) -> str:
    notes = ", ".join(filter(None, (kind, "" if hop["enabled"] else "disabled")))
    return f"{hop['from']} -> {hop['to']}" + (f" ({notes})" if notes else "")


def _listed(title: str, lines: list[str]) -> str:
    return "\n  ".join([f"{title}:", *lines]) if lines else ""
