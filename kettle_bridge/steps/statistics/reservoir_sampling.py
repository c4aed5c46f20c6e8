"""Reservoir Sampling."""

from kettle_bridge.jdk.numbers import parse_long
from kettle_bridge.plan.grouping import Measures
from kettle_bridge.plan.operators import External
from kettle_bridge.plan.reservoir import Reservoir
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import INTEGER


@step_type("ReservoirSampling", "Reservoir Sampling", traits=Trait.KEEPS_VALUES)
def reservoir_sampling(step: Step) -> Stream:
    options = step.options.child("reservoir_sampling")
    size, seed = (parse_long(step.resolve(options.text(tag) or ""), bits=32) for tag in ("sample_size", "seed"))
    if size <= 0:
        return step.input if size == 0 else step.input.repeat(0)[0]
    rows, place = step.input.external(External, Reservoir(size, seed), (), [INTEGER], keeps_rows=False)
    return Measures(rows, place, adjacent=False).aggregate(last_row=True)
