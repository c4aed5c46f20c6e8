"""How a step's rows leave by its hops."""

from dataclasses import replace

from kettle_bridge.documents.settings import Settings
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.plan.expressions import Expression, Literal
from kettle_bridge.plan.functions.logic import any_of, has_turn
from kettle_bridge.plan.functions.windows import row_number
from kettle_bridge.plan.stream import Stream
from kettle_bridge.planner.copies import copies_of
from kettle_bridge.planner.single_step import PlannedStep
from kettle_bridge.values.types import BOOLEAN


def streams_by_hop(
    document: TransformationDocument, name: str, settings: Settings, planned: PlannedStep
) -> dict[str, Stream]:
    """The rows that each following step gets."""
    definition, written = document.steps[name], replace(planned.written, problems=None)
    error_target = document.error_target(name) if planned.rejected else None
    copies = copies_of(document, name, settings) if planned.incoming else 1
    # How many queues lead from one copy of this step to each target.
    queues = {target: copies_of(document, target, settings) for target in document.next(name)}
    queues = {target: 1 if count == copies else count for target, count in queues.items()}
    if queues.pop(error_target or "", 1) > 1 or (planned.targets is not None and max(queues.values(), default=1) > 1):
        raise written.origin.unsupported("it picks the target for each row, and a target runs in several copies")
    if planned.targets is not None:
        nothing = written.where(Literal(False, BOOLEAN))
        streams = {target: planned.targets.get(target, nothing) for target in queues}
    elif not definition.distributes:
        streams = {target: written.repeat(count)[0] if count > 1 else written for target, count in queues.items()}
    elif len(queues) <= 1:
        streams = dict.fromkeys(queues, written)
    elif copies > 1 or definition.options.text("custom_distribution"):
        raise written.origin.unsupported("which hop gets a row depends on timing, with its copies or load balancing")
    else:
        streams = _round_robin(written, queues)
    if error_target and planned.rejected:
        streams[error_target] = planned.rejected
    return streams


def _round_robin(rows: Stream, queues: dict[str, int]) -> dict[str, Stream]:
    numbered, number = rows.window(row_number())
    streams, first, turns = {}, 0, sum(queues.values())
    for target, count in queues.items():
        its_turns: list[Expression] = [has_turn(number, turn=turn, turns=turns) for turn in range(first, first + count)]
        streams[target] = numbered.where(any_of(*its_turns))
        first += count
    return streams
