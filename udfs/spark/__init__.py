"""Kettle transformations in Spark."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kettle_bridge.udfs.spark.function import RunKettleTrans

__all__ = ["RunKettleTrans"]


def __getattr__(name: str) -> Any:
    # Imported on first use: workers import this package too, and lack the libraries that loading a file needs.
    if name != "RunKettleTrans":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from kettle_bridge.udfs.spark.function import RunKettleTrans

    return RunKettleTrans
