"""Which steps run, for given input and output steps."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.errors import KettleBridgeError, quoted
from kettle_bridge.steps.registry import find_step_type, has_trait
from kettle_bridge.steps.traits import Trait


@dataclass(frozen=True)
class Selection:
    running: tuple[str, ...]  # each after those that feed it; the input steps are among them, unless nothing reads one
    idle: tuple[str, ...]  # side branches: they take their share of the rows, but do not run
    problems: tuple[KettleBridgeError, ...] = ()


def select_steps(document: TransformationDocument, inputs: Sequence[str], outputs: Sequence[str]) -> Selection:
    """Hops into an input step are cut, and so are hops out of an output step that lead to no other output.

    With no output, the whole file runs.
    """
    if not outputs:
        return select_all(document)

    def feeders(name: str) -> list[str]:
        return [] if name in inputs else document.previous(name)

    needed = reachable(outputs, feeders)
    beyond = reachable(outputs, document.next) - needed
    branching = needed - set(outputs)
    decided = needed | beyond
    extra = {
        target
        for name in branching
        for target in document.next(name)
        if target not in decided and has_trait(document.steps[target].type, Trait.STOPS_RUN)
    }
    injectors = [name for name in inputs if has_trait(document.steps[name].type, Trait.INJECTOR)]
    side = reachable(injectors, lambda name: [to for to in document.next(name) if to not in inputs]) - beyond
    running = needed | extra | reachable(side, feeders)
    graph = {name: [step for step in feeders(name) if step in running] for name in document.steps if name in running}
    idle = reachable([to for name in branching for to in document.next(name)], document.next) - running - beyond
    problems: list[KettleBridgeError] = []
    return Selection(
        in_order(graph, document.file, problems),
        tuple(name for name in document.steps if name in idle),
        tuple(problems),
    )


def select_all(document: TransformationDocument) -> Selection:
    """Every step that Kettle itself would start."""
    problems: list[KettleBridgeError] = []
    graph = {name: document.previous(name) for name in document.steps if document.takes_part(name)}
    return Selection(in_order(graph, document.file, problems), (), tuple(problems))


def in_order(graph: dict[str, list[str]], file: str, problems: list[KettleBridgeError]) -> tuple[str, ...]:
    """Steps after their feeders. Each loop is added to `problems`, and broken."""
    while True:
        try:
            return tuple(TopologicalSorter(graph).static_order())
        except CycleError as error:
            loop = error.args[1]
            path = " -> ".join(f"'{name}'" for name in loop)
            problems.append(KettleBridgeError(f"{file}: the hops form a loop: {path}. Remove one of them."))
            graph = {**graph, loop[1]: [name for name in graph[loop[1]] if name != loop[0]]}


def reachable(starts: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    found, pending = set(starts), list(starts)
    while pending:
        fresh = set(neighbours(pending.pop())) - found
        found |= fresh
        pending += fresh
    return found


def likely_inputs(document: TransformationDocument) -> list[str]:
    return [name for name in document.steps if document.next(name) and not document.previous(name)]


def likely_outputs(document: TransformationDocument) -> list[str]:
    return [name for name in document.steps if document.previous(name) and not document.next(name)]


def find_ends(
    document: TransformationDocument, names: Sequence[str], side: str, problems: list[KettleBridgeError]
) -> tuple[str, ...]:
    """The document's spelling of the steps named for a `side`, input or output.

    A file with exactly one possible input or output step needs no step called INPUT or OUTPUT.
    """
    found = []
    for name in names:
        step = document.find(name)
        if step is None and name == side.upper():
            step = document.find(_only_possible_end(document, side))
        if step:
            found.append(step.name)
            continue
        likely = (likely_inputs if side == "input" else likely_outputs)(document) or list(document.steps)
        problems.append(
            KettleBridgeError(
                f"{document.file}: there is no step '{name}'. Name the {side} with {side}_step (--{side}-step); "
                f"likely steps: {quoted(likely)}."
            )
        )
    return tuple(found)


def _only_possible_end(document: TransformationDocument, side: str) -> str | None:
    def having(trait: Trait, names: Iterable[str]) -> list[str]:
        return [name for name in names if has_trait(document.steps[name].type, trait)]

    if side == "input":
        first = likely_inputs(document)
        possible = (
            having(Trait.MAPPING_INPUT, document.steps)
            or [
                name
                for name in first
                if not find_step_type(document.steps[name].type) or having(Trait.FETCHES_ROWS, [name])
            ]
            or first
        )
    else:
        last = likely_outputs(document)
        possible = having(Trait.MAPPING_OUTPUT, document.steps) or [n for n in last if not having(Trait.STOPS_RUN, [n])]
    return possible[0] if len(possible) == 1 else None
