"""`execute`: run a `.ktr` or `.kjb` whole, as Pan or Kitchen does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Any

from kettle_bridge.documents.secrets import without_secrets
from kettle_bridge.documents.settings import settings_for
from kettle_bridge.documents.transformation import load_transformation
from kettle_bridge.engines.base import StepCounts
from kettle_bridge.plan.session import Session
from kettle_bridge.planner.request import Request
from kettle_bridge.runtime.whole_run import run_whole


@dataclass
class ExecutionResult:
    steps: dict[str, StepCounts] = field(default_factory=dict)


def execute(
    path: str | PathLike[str],
    parameters: Mapping[str, object] | None = None,
    variables: Mapping[str, object] | None = None,
    *,
    locale: str | None = None,
    timezone: str | None = None,
    engine: str = "auto",
    connections: Mapping[str, Any] | None = None,
    tables: Mapping[str, Any] | None = None,
    repository: str | PathLike[str] | None = None,
    kettle_home: str | PathLike[str] | None = None,
    java: str | PathLike[str] | None = None,
    java_options: Sequence[str] = (),
    rhino: str | None = None,
) -> ExecutionResult:
    """Raises `KettleBridgeError` on failure. docs/python.md describes each option."""
    document, home = load_transformation(path), fspath(kettle_home) if kettle_home else None
    settings = settings_for(
        document,
        parameters,
        variables,
        locale,
        timezone,
        home,
        connections=connections,
        tables=tables,
        repository=repository,
        java_options=java_options,
        rhino=rhino,
    )
    request = Request(
        document,
        settings,
        (),
        (),
        engine,
        kettle_home=home,
        java=fspath(java) if java else None,
        java_options=tuple(java_options),
    )
    result = ExecutionResult()
    with without_secrets(settings.secrets), Session() as session:
        run_whole(request, session, result.steps)
    return result
