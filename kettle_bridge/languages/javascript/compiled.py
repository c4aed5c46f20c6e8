"""A step's scripts, rewritten for QuickJS, with the layout of their arguments and results."""

from dataclasses import dataclass, field
from typing import Any

from kettle_bridge.languages.javascript.context import Surroundings
from kettle_bridge.values.types import KettleType


@dataclass(frozen=True)
class CompiledScripts:
    # The start, main and end scripts, then those that they load: each as rewritten, with the names that it declares.
    scripts: tuple[tuple[str, list[str]], ...] = field(repr=False)
    # Constants for the runtime, which say how fields become variables and variables become results.
    layout: dict[str, Any] = field(repr=False)
    argument_types: tuple[KettleType, ...]
    result_types: tuple[KettleType, ...]
    surroundings: Surroundings
    row_by_row: bool
    writes_to_log: bool
