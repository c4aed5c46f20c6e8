"""A `.ktr` file: steps, hops and parameters."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path

from kettle_bridge.documents.element import Element
from kettle_bridge.documents.xml import parse, read_source
from kettle_bridge.errors import KettleBridgeError, quoted

MAX_STEPS = 5_000


@dataclass(frozen=True, eq=False)
class StepDocument:
    name: str
    type: str
    options: Element
    error_handling: Element | None = None  # its <error> element, where enabled

    @property
    def distributes(self) -> bool:
        """Whether several hops take turns, rather than each getting every row."""
        return self.options.flag("distribute", default=True)


@dataclass(frozen=True)
class Hop:
    source: str
    target: str
    enabled: bool = True


@dataclass(frozen=True)
class Remote:
    """Where a file lies that was loaded from a URI, and the way to load the files that it calls."""

    folder: str  # a URI without a last slash
    load: Callable[[str], "TransformationDocument"]


@dataclass(frozen=True, eq=False)
class TransformationDocument:
    path: Path
    name: str
    steps: Mapping[str, StepDocument]
    hops: tuple[Hop, ...]
    parameters: Mapping[str, str] = field(repr=False)  # with their defaults
    root: Element = field(repr=False)
    source: bytes = field(repr=False)
    directory: str | None = None  # its folder in the repository that it was loaded from
    remote: Remote | None = None

    @property
    def file(self) -> str:
        """The file's name, for messages."""
        return self.path.name

    def find(self, name: str | None) -> StepDocument | None:
        """The step of that name; as in Kettle, case matters only between twins."""
        return _find(self.steps, name)

    def previous(self, name: str) -> list[str]:
        """The steps with an enabled hop to this one, in the order of the hops."""
        return self._neighbours[0].get(name, [])

    def next(self, name: str) -> list[str]:
        return self._neighbours[1].get(name, [])

    def takes_part(self, name: str) -> bool:
        """Whether Kettle starts the step: it has an enabled hop, or is on the canvas with no hop at all."""
        if self.previous(name) or self.next(name):
            return True
        return self.steps[name].options.flag("GUI/draw") and not any(name in (h.source, h.target) for h in self.hops)

    def error_target(self, name: str) -> str | None:
        handling = self.steps[name].error_handling
        target = self.find(handling.text("target_step")) if handling else None
        return target.name if target else None

    @cached_property
    def _neighbours(self) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        before, after = defaultdict(list), defaultdict(list)
        for hop in self.hops:
            if hop.enabled:
                before[hop.target].append(hop.source)
                after[hop.source].append(hop.target)
        return before, after


def load_transformation(path: str | PathLike[str]) -> TransformationDocument:
    return transformation_from(read_source(Path(path)), Path(path))


def transformation_from(source: bytes, path: Path) -> TransformationDocument:
    root = parse(source, str(path), "transformation")
    steps = _steps(root, path)
    ends = [(_find(steps, hop.text("from")), _find(steps, hop.text("to")), hop) for hop in root.all("order/hop")]
    hops = [Hop(start.name, end.name, hop.flag("enabled", default=True)) for start, end, hop in ends if start and end]
    return TransformationDocument(
        path=path.absolute(),
        name=root.text("info/name") or "",
        steps=steps,
        hops=tuple(dict.fromkeys(hops)),
        parameters=read_parameters(root.child("info")),
        root=root,
        source=source,
    )


def read_parameters(parent: Element) -> dict[str, str]:
    return {
        parameter.text("name") or "": parameter.text("default_value") or ""
        for parameter in parent.all("parameters/parameter")
    }


def _steps(root: Element, path: Path) -> dict[str, StepDocument]:
    elements = root.all("step")
    if len(elements) > MAX_STEPS:
        raise KettleBridgeError(f"{path}: has {len(elements):,} steps; the limit is {MAX_STEPS:,}. Split it in Spoon.")
    names = [element.text("name") or "" for element in elements]
    twins = [name for name, count in Counter(names).items() if count > 1]
    if twins:
        raise KettleBridgeError(f"{path}: several steps are called {quoted(twins)}. Give each its own name.")
    handling = {
        (error.text("source_step") or "").lower(): error
        for error in root.all("step_error_handling/error")
        if error.flag("is_enabled")
    }
    return {
        name: StepDocument(name, element.text("type") or "", element, handling.get(name.lower()))
        for name, element in zip(names, elements, strict=True)
    }


def _find(steps: Mapping[str, StepDocument], name: str | None) -> StepDocument | None:
    if name is None:
        return None
    return steps.get(name) or next((step for step in steps.values() if step.name.lower() == name.lower()), None)
