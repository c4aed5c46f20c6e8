"""Finds a step type's definition, importing only what a transformation uses."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module

from kettle_bridge import steps
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Routed, Step
from kettle_bridge.values.fields import RowMeta

ENTRY_POINTS = "kettle_bridge.steps"
# These modules describe many types each.
_SHARED_MODULES = ("sources", "sinks")
_FORMER_IDS = {"scriptvalue": "scriptvaluemod", "flatterner": "flattener"}

StepPlanner = Callable[[Step], Stream | Routed]
# From the names of the incoming fields to pairs of a field and the name under which it is written.
WrittenFields = Callable[[Step, Sequence[str]], list[tuple[str, str]]]


@dataclass(frozen=True)
class StepType:
    id: str
    title: str
    plan: StepPlanner | None
    declared_fields: Callable[[Step], RowMeta] | None = None
    error_code: str | None = None
    limits: str = ""
    optional_fields: Callable[[Step], RowMeta] | None = None  # declared too, but the host may leave them out
    written_fields: WrittenFields | None = None  # for a step that writes its rows somewhere


_TYPES: dict[str, StepType] = {}


def register(definition: StepType) -> StepType:
    _TYPES[definition.id.lower()] = definition
    return definition


def step_type(
    id: str,
    title: str,
    *,
    error_code: str | None = None,
    limits: str = "",
    declared_fields: Callable[[Step], RowMeta] | None = None,
    optional_fields: Callable[[Step], RowMeta] | None = None,
) -> Callable[[StepPlanner], StepType]:
    """Define the step type whose `<type>` is `id` by a function that plans it.

    A type that supports error hops has an `error_code`, possibly empty. `limits` says what is refused, for the table
    of steps. A type that can make rows from nothing has `declared_fields`, for when the host's rows replace it.
    """
    return lambda plan: register(StepType(id, title, plan, declared_fields, error_code, limits, optional_fields))


def find_step_type(id: str) -> StepType | None:
    key = _FORMER_IDS.get(id.lower(), id.lower())
    if key not in _TYPES:
        for name in [_modules()[key]] if key in _modules() else _SHARED_MODULES:
            import_module(f"{steps.__name__}.{name}")
    return _TYPES.get(key) or _from_plugin(key)


def built_in_step_types() -> list[StepType]:
    for name in _modules().values():
        import_module(f"{steps.__name__}.{name}")
    own = [kind for kind in _TYPES.values() if kind.plan is None or kind.plan.__module__.startswith(steps.__name__)]
    return sorted(own, key=lambda definition: definition.title.lower())


@cache
def _modules() -> dict[str, str]:
    return {module.name.replace("_", ""): module.name for module in pkgutil.iter_modules(steps.__path__)}


@cache
def _from_plugin(key: str) -> StepType | None:
    from importlib.metadata import entry_points

    return next((point.load() for point in entry_points(group=ENTRY_POINTS) if point.name.lower() == key), None)
