"""Finds a step type's definition, importing only what a transformation uses."""

import pkgutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module

from kettle_bridge import steps
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.plan.resources import Resource
from kettle_bridge.plan.session import Session
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Routed, Step
from kettle_bridge.steps.given_file import GivenFile
from kettle_bridge.steps.pdi_only import PDI_ONLY_TRAITS
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import RowMeta

ENTRY_POINTS = "kettle_bridge.steps"
_FORMER_IDS = {"scriptvalue": "scriptvaluemod", "flatterner": "flattener"}

StepPlanner = Callable[[Step], Stream | Routed]
# From the names of the incoming fields to pairs of a field and the name under which it is written.
WrittenFields = Callable[[Step, Sequence[str]], list[tuple[str, str]]]
# What a step touches, from its options alone: it is asked without incoming rows.
Resources = Callable[[Step], Iterable[Resource]]
# For a step that takes no row until its input has ended: the other steps that must have finished too. Else None.
Awaited = Callable[[TransformationDocument, str], Sequence[str] | None]
# In a whole run, what a step does at its start on which other steps' fields can depend. True if that cannot be undone.
Preparation = Callable[[Step, Session], bool]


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
    traits: Trait = Trait.NONE
    resources: Resources | None = None
    waits_for: Awaited | None = None
    given_file: Callable[[Step], GivenFile] | None = None  # for a step that can read a file that the user gives
    before_planning: Preparation | None = None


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
    written_fields: WrittenFields | None = None,
    traits: Trait = Trait.NONE,
    resources: Resources | None = None,
    waits_for: Awaited | None = None,
    given_file: Callable[[Step], GivenFile] | None = None,
    before_planning: Preparation | None = None,
) -> Callable[[StepPlanner], StepType]:
    """Define the step type whose `<type>` is `id` by a function that plans it.

    A type that supports error hops has an `error_code`, possibly empty. `limits` says what is refused, for the table
    of steps. A type that can make rows from nothing has `declared_fields`, for when the host's rows replace it.
    """
    return lambda plan: register(
        StepType(
            id,
            title,
            plan,
            declared_fields,
            error_code,
            limits,
            optional_fields,
            written_fields,
            traits,
            resources,
            waits_for,
            given_file,
            before_planning,
        )
    )


def find_step_type(id: str) -> StepType | None:
    key = _FORMER_IDS.get(id.lower(), id.lower())
    # Trying the module that is named after the type only saves time: any module may define any type.
    for module in (*filter(None, [_modules().get(key)]), *_modules().values()):
        if key in _TYPES:
            break
        import_module(module)
    return _TYPES.get(key) or _from_plugin(key)


def has_trait(type_id: str, trait: Trait) -> bool:
    kind = find_step_type(type_id)
    return trait in (kind.traits if kind else PDI_ONLY_TRAITS.get(type_id.lower(), Trait.NONE))


def built_in_step_types() -> list[StepType]:
    for module in _modules().values():
        import_module(module)
    own = [kind for kind in _TYPES.values() if kind.plan is None or kind.plan.__module__.startswith(steps.__name__)]
    return sorted(own, key=lambda definition: definition.title.lower())


@cache
def _modules() -> dict[str, str]:
    """The modules of all categories, by their name without underscores."""
    packages = [f"{steps.__name__}.{each.name}" for each in pkgutil.iter_modules(steps.__path__) if each.ispkg]
    found: dict[str, str] = {}
    for package in packages:
        for module in pkgutil.iter_modules(import_module(package).__path__):
            key, path = module.name.replace("_", ""), f"{package}.{module.name}"
            found[path if key in found else key] = path
    return found


@cache
def _from_plugin(key: str) -> StepType | None:
    from importlib.metadata import entry_points

    return next((point.load() for point in entry_points(group=ENTRY_POINTS) if point.name.lower() == key), None)
