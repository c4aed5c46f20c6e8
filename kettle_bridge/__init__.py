"""Run Pentaho Data Integration (Kettle) transformations inside Spark, Pig and Hive."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kettle_bridge.errors import KettleBridgeError, StepError, UnsupportedError

if TYPE_CHECKING:
    from kettle_bridge.api.bridge import KettleBridge
    from kettle_bridge.api.execution import execute
    from kettle_bridge.api.transformation import Transformation
    from kettle_bridge.values.fields import FieldHolder, RowMeta

__all__ = [
    "FieldHolder",
    "KettleBridge",
    "KettleBridgeError",
    "RowMeta",
    "StepError",
    "Transformation",
    "UnsupportedError",
    "execute",
]

# Imported on first use: a worker that only runs a plan should load nothing else.
_MODULES = {
    "FieldHolder": "values.fields",
    "KettleBridge": "api.bridge",
    "RowMeta": "values.fields",
    "Transformation": "api.transformation",
    "execute": "api.execution",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
