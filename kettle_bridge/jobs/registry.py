"""Finds an entry type's definition, importing only what a job uses."""

import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module

from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.state import Waiting
from kettle_bridge.plan.resources import Resource

ENTRY_POINTS = "kettle_bridge.entries"
_BUILT_IN = f"{__package__}.entries"

EntryFunction = Callable[[Entry], Waiting[None] | None]


@dataclass(frozen=True)
class EntryType:
    id: str
    title: str
    run: EntryFunction
    resources: Callable[[Entry], Iterable[Resource]] | None = None
    check: Callable[[Entry], object] | None = None
    sets_variables: Callable[[Entry], Iterable[tuple[str | None, str | None]]] | None = None
    evaluates: bool = True
    resets_errors: bool = True
    limits: str = ""


_TYPES: dict[str, EntryType] = {}


def entry_type(
    id: str,
    title: str,
    *,
    resources: Callable[[Entry], Iterable[Resource]] | None = None,
    check: Callable[[Entry], object] | None = None,
    sets_variables: Callable[[Entry], Iterable[tuple[str | None, str | None]]] | None = None,
    evaluates: bool = True,
    resets_errors: bool = True,
    limits: str = "",
) -> Callable[[EntryFunction], EntryType]:
    """Define the entry type whose `<type>` is `id` by a function that runs it.

    Three functions answer from the options alone, before anything runs: `resources` says what it touches, `check`
    raises for what is not supported, and `sets_variables` gives names and values, each None where only a run can tell.
    Only unconditional hops leave an entry that never `evaluates`. One that `resets_errors` starts with none.
    """

    def register(run: EntryFunction) -> EntryType:
        kind = EntryType(id, title, run, resources, check, sets_variables, evaluates, resets_errors, limits)
        _TYPES[id.lower()] = kind
        return kind

    return register


@cache
def find_entry_type(id: str) -> EntryType | None:
    """A built-in type is in the module of its name."""
    key = id.lower()
    if key in _modules():
        import_module(f"{_BUILT_IN}.{key}")
    if key in _TYPES:
        return _TYPES[key]
    from importlib.metadata import entry_points

    return next((point.load() for point in entry_points(group=ENTRY_POINTS) if point.name.lower() == key), None)


def built_in_entry_types() -> list[EntryType]:
    return sorted(filter(None, map(find_entry_type, _modules())), key=lambda kind: kind.title.lower())


@cache
def _modules() -> frozenset[str]:
    return frozenset(module.name for module in pkgutil.iter_modules(import_module(_BUILT_IN).__path__))
