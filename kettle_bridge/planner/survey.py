"""What can be said of a transformation without any rows: its fields, and what keeps it off the Arrow engine."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.documents.variables import names_in, substitute
from kettle_bridge.errors import KettleBridgeError, Origin, UnsupportedError
from kettle_bridge.plan.plan import upstream_of
from kettle_bridge.plan.resources import Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.planner.inputs import declared_fields, input_stream, optional_fields
from kettle_bridge.planner.outline import Outliner
from kettle_bridge.planner.planner import unavailable_values
from kettle_bridge.planner.request import Request
from kettle_bridge.planner.selection import select_all, select_steps
from kettle_bridge.planner.single_step import PlannedStep
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import find_step_type, has_trait
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import RowMeta

# Other text between the same marks is more likely part of a script or a LIKE pattern.
_VARIABLE_NAME = re.compile(r"(?!Internal\.Step\.)[^\W\d][\w.-]*")


@dataclass(frozen=True)
class Survey:
    outline: Outliner
    idle: tuple[str, ...]
    refusals: list[UnsupportedError]
    problems: list[KettleBridgeError]
    working: tuple[str, ...]  # the steps that run, less those that the host replaces

    @property
    def resources(self) -> list[tuple[str, Resource]]:
        """All that a run would read, write, call or start, with the step that does so."""
        document, found = self.outline.document, []
        for name in self.working:
            kind = find_step_type(document.steps[name].type)
            step = Step(
                Origin(document.file, name), document, document.steps[name], self.outline.settings, {}, offline=True
            )
            with suppress(KettleBridgeError):  # it is among the problems already
                found += [(name, each) for each in (kind.resources(step) if kind and kind.resources else ())]
        # Only the plan shows what the steps of a Mapping touch.
        ends = [end for planned in self.outline.planned.values() for end in planned.ends]
        inner = [each for each in upstream_of(ends) if each.origin.inner]
        found += [(each.origin.step, resource) for each in inner for resource in getattr(each, "resources", ())]
        return list(dict.fromkeys(found))

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(each for planned in self.outline.planned.values() for each in planned.warnings))

    @property
    def unset_variables(self) -> list[str]:
        """The variables without a value in the options and connections of the steps that run."""
        document = self.outline.document
        options = [document.steps[name].options for name in self.working]
        used = {each.text("connection") for each in options}
        connections = [
            each
            for each in document.root.all("connection")
            if each.text("name") in used and each.text("name") not in self.outline.settings.connections
        ]
        names = set()
        for element in (part for each in (*options, *connections) for part in each.walk()):
            if element.value and element.tag != "description":
                with suppress(KettleBridgeError):
                    names.update(names_in(substitute(element.value, self.outline.settings.variables)))
        return sorted(name for name in names if _VARIABLE_NAME.fullmatch(name))


def survey(request: Request, hosts: Mapping[str, RowMeta] | None = None, by_position: bool = False) -> Survey:
    """Without `hosts`, each input step gives its declared fields, or unknown ones if it declares none."""
    document, settings = request.document, request.settings
    selection = select_steps(document, request.input_steps, request.output_steps)
    outline = Outliner(
        document,
        settings,
        selection.running,
        request.output_steps,
        problems=list(selection.problems),
        declared_keys=request.declared_keys,
    )
    for name in request.input_steps:
        origin = Origin(document.file, name)
        try:
            declared = declared_fields(document, name, settings)
            if hosts is not None:
                rows = input_stream(document, name, settings, hosts[name], by_position)
            else:
                rows = Stream.from_host(origin, name, RowMeta((*declared, *optional_fields(document, name, settings))))
                # Only an Injector's list is the whole story: readers add file names, and Mappings pass on all fields.
                if not declared or not has_trait(document.steps[name].type, Trait.INJECTOR):
                    outline.add_incomplete(name)
            outline.add(name, PlannedStep({}, rows))
        except KettleBridgeError as failure:
            outline.problems.append(failure)
            rows = Stream.from_host(origin, name, (hosts or {}).get(name, RowMeta()))
            outline.add_incomplete(name)
            outline.planned[name] = PlannedStep({}, rows)
            outline.hops[name] = dict.fromkeys(document.next(name), rows)
    outline.plan_others(request.input_steps)
    found = list({str(problem): problem for problem in outline.problems}.values())
    if set(outline.planned) >= set(selection.running):
        found += unavailable_values(outline.plan())
    refusals = [problem for problem in found if isinstance(problem, UnsupportedError)]
    sinks = [
        name
        for name in request.output_steps
        if getattr(find_step_type(document.steps[name].type), "written_fields", None)
    ]
    working = tuple(name for name in selection.running if name not in (*request.input_steps, *sinks))
    return Survey(outline, selection.idle, refusals, [problem for problem in found if problem not in refusals], working)


def natural_ends(document: TransformationDocument) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The inputs and outputs for running a whole file: the steps that fetch rows from outside, and the last steps."""

    def fetches(name: str) -> bool:
        kind = find_step_type(document.steps[name].type)
        if kind is None:
            return not document.previous(name) and bool(document.next(name))
        return not document.previous(name) and Trait.FETCHES_ROWS in kind.traits

    selection = select_all(document)
    sources = tuple(name for name in selection.running if fetches(name))
    # A loop may have no last step.
    return sources, tuple(name for name in selection.running if selection.problems or not document.next(name))
