"""`execute`: run a `.ktr` or `.kjb` whole, as Pan or Kitchen does."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from kettle_bridge.api.given_tables import given_tables
from kettle_bridge.documents.job import load_job
from kettle_bridge.documents.repository import EXTENSIONS, Document, load_from_repository
from kettle_bridge.documents.settings import settings_for
from kettle_bridge.documents.transformation import load_transformation
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.jobs.execution import ExecutionResult, run_from_start
from kettle_bridge.jobs.records import Observer
from kettle_bridge.jobs.state import WholeRun
from kettle_bridge.planner.replacements import check_replacements

__all__ = ["ExecutionResult", "execute", "load_whole"]


def execute(
    path: str | PathLike[str] | Document,
    parameters: Mapping[str, object] | None = None,
    variables: Mapping[str, object] | None = None,
    *,
    arguments: Sequence[str] = (),
    locale: str | None = None,
    timezone: str | None = None,
    engine: str = "auto",
    spark: Any = None,
    connections: Mapping[str, Any] | None = None,
    tables: Mapping[str, Any] | None = None,
    repository: str | PathLike[str] | None = None,
    profile: str | PathLike[str] | None = None,
    observer: Observer | None = None,
    kettle_home: str | PathLike[str] | None = None,
    java: str | PathLike[str] | None = None,
    java_options: Sequence[str] = (),
    rhino: str | None = None,
    memory_limit: int | str | None = None,
) -> ExecutionResult:
    """Raises `KettleBridgeError` on failure; its `result` says how far the run came. docs/jobs.md has each option."""
    if engine not in ("auto", "arrow", "pdi"):
        raise KettleBridgeError(f"engine is '{engine}'; use 'auto', 'arrow' or 'pdi'.")
    if engine == "pdi" and spark is not None:
        raise KettleBridgeError("a whole run on PDI does not use Spark. Leave out one of them.")
    document = path if isinstance(path, Document) else load_whole(path, repository)
    home = fspath(kettle_home) if kettle_home else None
    settings = settings_for(
        document,
        parameters,
        variables,
        locale,
        timezone,
        home,
        connections=connections,
        tables=given_tables(tables),
        repository=repository,
        java_options=java_options,
        rhino=rhino,
        memory_limit=memory_limit,
    )
    if spark is not None:
        from kettle_bridge.engines.spark.catalog import with_spark_tables

        settings = with_spark_tables(settings)
    check_replacements(document, settings)
    observers = [observer] if observer else []
    run = WholeRun(
        document, settings, engine, spark, home, fspath(java) if java else None, tuple(java_options), observers
    )
    with ExitStack() as profiling:
        if profile is not None:
            from kettle_bridge.lineage.profile import profiled

            profiling.enter_context(profiled(profile, document, settings)).runs = run.files
        return run_from_start(run, [str(each) for each in arguments])


def load_whole(path: str | PathLike[str], repository: str | PathLike[str] | None = None) -> Document:
    """A `.kjb` or `.ktr`; or, where there is no such file, the job or transformation at that path in the repository."""
    file = Path(path)
    if repository and not file.is_file():
        kinds = [kind for kind, ending in EXTENSIONS.items() if file.suffix == ending] or ["job", "transformation"]
        for kind in kinds:
            if stored := load_from_repository(fspath(repository), fspath(path), kind):
                return stored
        raise KettleBridgeError(f"{path}: is neither a file nor in the repository {repository}. Check the path.")
    return load_job(file) if file.suffix.lower() == ".kjb" else load_transformation(file)
