"""The migration report: what of a project runs whole, what can be embedded, and what stops the rest."""

import argparse
from collections import Counter
from pathlib import Path

from kettle_bridge.cli.check import findings
from kettle_bridge.cli.check.findings import Report
from kettle_bridge.documents.job import load_job
from kettle_bridge.documents.settings import Settings
from kettle_bridge.documents.transformation import TransformationDocument, load_transformation
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.errors.masking import masked, without_secrets
from kettle_bridge.jobs.survey import survey_whole
from kettle_bridge.planner.request import Request
from kettle_bridge.planner.survey import natural_ends, survey

REPORT_VERSION = 1
VERDICTS = ("runs whole", "can be embedded", "needs PDI", "has problems")


def migration_report(folder: Path, arguments: argparse.Namespace) -> Report:
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in (".ktr", ".kjb") and not path.is_dir())
    if not paths:
        raise KettleBridgeError(f"{folder}: holds no .ktr or .kjb file. Check the path.")
    names = {path.resolve(): path.relative_to(folder).as_posix() for path in paths}
    files = [{"file": path.relative_to(folder).as_posix(), **_assess(path, arguments, names)} for path in paths]
    jobs = [file for file in files if file["status"] == "job"]
    transformations = [file for file in files if file["status"] != "job"]
    return {
        "version": REPORT_VERSION,
        "project": folder.resolve().name,
        "transformations": len(transformations),
        "without_pdi": sum(file["status"] == "arrow" for file in files),
        "jobs": len(jobs),
        "verdicts": {"transformations": _verdicts(transformations), "jobs": _verdicts(jobs)},
        "obstacles": _counted([file["obstacles"] for file in transformations]),
        "next_steps": _next_steps(files),
        "files": files,
    }


def _assess(path: Path, arguments: argparse.Namespace, names: dict[Path, str]) -> Report:
    """`status`, `obstacles` and `problems` are about embedding: arrow, pdi or broken; or else it is a job."""
    try:
        document = load_job(path) if path.suffix.lower() == ".kjb" else load_transformation(path)
        # A project-wide value applies wherever a file declares that parameter.
        settings = findings.settings_from(document, arguments, {}, dict(arguments.variable + arguments.parameter))
        with without_secrets(settings.secrets):
            found = survey_whole(document, settings)
            report = {"status": "job", "obstacles": [], "problems": [], "embeddable": False}
            if isinstance(document, TransformationDocument):
                report = _embedding(document, settings)
            is_embedded = findings.is_fed_by_caller(document)
            report["whole"] = found.whole and not is_embedded
            report["whole_run"] = None if is_embedded else findings.whole_run(found)
    except KettleBridgeError as error:
        failure = {"status": "broken", "obstacles": [], "problems": [masked(str(error))]}
        return {**failure, "embeddable": False, "whole": False, "whole_run": None, "calls": [], "verdict": VERDICTS[-1]}
    needs_pdi = report["obstacles"] if is_embedded else found.refusals
    holds = (report["whole"], report["embeddable"], needs_pdi, True)
    verdict = next(verdict for verdict, is_so in zip(VERDICTS, holds, strict=True) if is_so)
    return report | {"calls": [names.get(file.resolve(), str(file)) for file in found.files[1:]], "verdict": verdict}


def _embedding(document: TransformationDocument, settings: Settings) -> Report:
    inputs, outputs = natural_ends(document)
    found = survey(Request(document, settings, inputs, outputs))
    status = "pdi" if found.refusals else "broken" if found.problems else "arrow"
    return {
        "status": status,
        # With only a source and a sink, the host would do all the work.
        "embeddable": status == "arrow" and not {*inputs, *outputs}.issuperset(found.working),
        "inputs": inputs,
        "outputs": outputs,
        "obstacles": findings.obstacles(found.refusals),
        "problems": findings.messages(found.problems),
    }


def obstacles_of(file: Report) -> list[Report]:
    """Those to a whole run or, for a file that has none, to embedding it."""
    return (file["whole_run"] or file)["obstacles"]


def problems_of(file: Report) -> list[str]:
    run = file["whole_run"]
    return [*run["missing_files"], *run["problems"]] if run else file["problems"]


def _verdicts(files: list[Report]) -> dict[str, int]:
    return {verdict: sum(file["verdict"] == verdict for file in files) for verdict in VERDICTS}


def _counted(obstacles: list[list[Report]]) -> list[Report]:
    features = [{obstacle["feature"] for obstacle in found} for found in obstacles]
    in_files = Counter(feature for found in features for feature in sorted(found))
    alone = Counter(feature for found in features if len(found) == 1 for feature in found)
    return [{"feature": name, "files": count, "only_obstacle": alone[name]} for name, count in in_files.most_common()]


def _next_steps(files: list[Report]) -> list[Report]:
    """Each obstacle, with the files that would run without PDI once it is out of the way. The most come first."""
    steps: dict[str, Report] = {}
    for file in files:
        features = {obstacle["feature"]: obstacle["message"] for obstacle in reversed(obstacles_of(file))}
        for feature, message in features.items():
            step = steps.setdefault(feature, {"feature": feature, "files": 0, "frees": [], "example": message})
            step["files"] += 1
            if len(features) == 1 and not problems_of(file):
                step["frees"].append(file["file"])
    return sorted(steps.values(), key=lambda step: (-len(step["frees"]), -step["files"], step["feature"]))


def jobs_with_their_files(report: Report) -> list[tuple[Report | None, list[Report]]]:
    """Each job that no other calls, with all that it calls; then the files of no job."""
    by_name = {file["file"]: file for file in report["files"]}
    called = {name for file in by_name.values() if file["status"] == "job" for name in file["calls"]}
    tops = [file for name, file in by_name.items() if file["status"] == "job" and name not in called]
    groups: list[tuple[Report | None, list[Report]]] = [
        (job, [by_name[name] for name in job["calls"] if name in by_name]) for job in tops
    ]
    shown = {file["file"] for job, files in groups for file in (job, *files) if file}
    others = [file for name, file in by_name.items() if name not in shown]
    return [*groups, (None, others)] if others else groups


def detail_of(file: Report) -> str:
    """In a few words, what keeps a file from running whole."""
    features = dict.fromkeys(obstacle["feature"] for obstacle in obstacles_of(file))
    return "; ".join(features or problems_of(file)[:1])
