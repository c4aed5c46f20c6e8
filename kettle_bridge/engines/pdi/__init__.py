"""Runs transformations and jobs on the user's own PDI, in a JVM of its own."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kettle_bridge.documents.install import PdiNotFoundError, find_install
from kettle_bridge.planner.request import Request
from kettle_bridge.values.fields import RowMeta

if TYPE_CHECKING:
    from kettle_bridge.engines.pdi.run import PdiRun


def why_unavailable(request: Request) -> str | None:
    """Where we looked for PDI and what was missing, or None if it is there."""
    try:
        find_install(request.kettle_home)
    except PdiNotFoundError as error:
        return str(error)
    return None


def is_available(request: Request) -> bool:
    return why_unavailable(request) is None


def prepare(request: Request, inputs: Mapping[str, RowMeta], by_position: bool = False) -> "PdiRun":
    from kettle_bridge.engines.pdi.preparation import prepare_run  # py4j is slow to import

    return prepare_run(request, inputs, by_position)
