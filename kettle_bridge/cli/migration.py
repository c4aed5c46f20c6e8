"""The migration report: which of a project's transformations run without PDI, and what stops the others."""

import argparse
from collections import Counter
from pathlib import Path
from typing import Any

from kettle_bridge.cli.layout import table
from kettle_bridge.cli.options import java_settings
from kettle_bridge.documents.job import load_job
from kettle_bridge.documents.secrets import redact
from kettle_bridge.documents.settings import settings_for
from kettle_bridge.documents.transformation import load_transformation
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.planner.request import Request
from kettle_bridge.planner.survey import natural_ends, survey

REPORT_VERSION = 1


def migration_report(folder: Path, arguments: argparse.Namespace) -> dict[str, Any]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in (".ktr", ".kjb") and not path.is_dir())
    if not paths:
        raise KettleBridgeError(f"{folder}: holds no .ktr or .kjb file. Check the path.")
    files = [{"file": path.relative_to(folder).as_posix(), **_assess(path, arguments)} for path in paths]
    transformations = [file for file in files if file["status"] != "job"]
    features = [{obstacle["feature"] for obstacle in file["obstacles"]} for file in transformations]
    in_files = Counter(feature for found in features for feature in sorted(found))
    alone = Counter(feature for found in features if len(found) == 1 for feature in found)
    return {
        "version": REPORT_VERSION,
        "transformations": len(transformations),
        "without_pdi": sum(file["status"] == "arrow" for file in files),
        "jobs": len(files) - len(transformations),
        "obstacles": [
            {"feature": name, "files": count, "only_obstacle": alone[name]} for name, count in in_files.most_common()
        ],
        "files": files,
    }


def _assess(path: Path, arguments: argparse.Namespace) -> dict[str, Any]:
    """`status` is arrow, pdi, broken or job."""
    try:
        if path.suffix.lower() == ".kjb":
            load_job(path)
            return {"status": "job", "obstacles": [], "problems": []}
        document = load_transformation(path)
        # A project-wide value applies wherever a file declares that parameter.
        variables = dict(arguments.variable + arguments.parameter)
        settings = settings_for(
            document,
            {},
            variables,
            arguments.locale,
            arguments.timezone,
            arguments.kettle_home,
            **java_settings(arguments),
        )
        inputs, outputs = natural_ends(document)
        found = survey(Request(document, settings, inputs, outputs))
    except KettleBridgeError as error:
        return {"status": "broken", "obstacles": [], "problems": [str(error)]}
    return {
        "status": "pdi" if found.refusals else "broken" if found.problems else "arrow",
        "inputs": inputs,
        "outputs": outputs,
        "obstacles": [
            {"feature": redact(refusal.feature, settings.secrets), "message": redact(str(refusal), settings.secrets)}
            for refusal in found.refusals
        ],
        "problems": [redact(str(problem), settings.secrets) for problem in found.problems],
    }


def show_migration(report: dict[str, Any]) -> str:
    def detail(file: dict[str, Any]) -> str:
        features = dict.fromkeys(obstacle["feature"] for obstacle in file["obstacles"])
        return "; ".join(features or file["problems"][:1])

    files = [(file["status"], file["file"], detail(file)) for file in report["files"]]
    obstacles = [(each["files"], each["only_obstacle"], each["feature"]) for each in report["obstacles"]]
    total, ready = report["transformations"], report["without_pdi"]
    sections = [
        table(("Runs on", "File", "In the way"), files),
        table(("Files", "Only obstacle in", "Step or option"), obstacles) if obstacles else "",
        f"{ready} of {total} transformations ({ready / max(total, 1):.0%}) run without PDI, "
        "with the host supplying their sources' rows and taking their sinks'."
        + (f" Jobs ({report['jobs']}) always need PDI." if report["jobs"] else ""),
    ]
    return "\n\n".join(filter(None, sections))
