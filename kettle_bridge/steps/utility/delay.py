import time
from collections.abc import Callable
from dataclasses import dataclass

from kettle_bridge.documents.element import to_int
from kettle_bridge.plan.operators import Write
from kettle_bridge.plan.row_program import for_each_row
from kettle_bridge.plan.session import Session
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait

_SECONDS = {"milliseconds": 0.001, "minutes": 60, "hours": 3600}


@dataclass(frozen=True)
class _Pause:
    seconds: float

    def start(self, session: Session) -> Callable[[], tuple[()]]:
        def pause() -> tuple[()]:
            time.sleep(self.seconds)
            return ()

        return pause


@step_type("Delay", "Delay Row", traits=Trait.KEEPS_VALUES | Trait.LOOKUP)
def delay(step: Step) -> Stream:
    """It mostly paces calls to a service, so the rows wait one after another, on Spark too."""
    seconds = to_int(step.resolve(step.options.text("timeout")), 0) * _SECONDS.get(
        step.options.text("scaletime") or "", 1
    )
    return for_each_row(step.input, Write, _Pause(seconds), (), (), ())[0] if seconds > 0 else step.input
