"""Makes a `Project` that can analyse both transformations and jobs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from kettle_bridge.documents.job import JobDocument
from kettle_bridge.lineage.analysis.instance import Instance
from kettle_bridge.lineage.analysis.project import Project
from kettle_bridge.lineage.builder.jobs import analyze_job
from kettle_bridge.lineage.builder.transformations import analyze_transformation
from kettle_bridge.lineage.definitions import Definitions


def new_project(paths: Sequence[Path], definitions: Definitions, variables: Mapping[str, str]) -> Project:
    return Project(paths, definitions, variables, _analyze)


def _analyze(project: Project, instance: Instance) -> None:
    (analyze_job if isinstance(instance.document, JobDocument) else analyze_transformation)(project, instance)
