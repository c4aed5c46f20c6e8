"""The protocol between the executor and an operator at work."""

from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

from kettle_bridge.engines.arrow.batch import Batch
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import Operator
from kettle_bridge.plan.session import Session

OperatorT = TypeVar("OperatorT", bound=Operator)


class Runner(Generic[OperatorT]):
    """Gets each input's batches in order, never an empty one. Inputs, called ports, may interleave in any way.

    What it gives must hold the `live` columns, apart from the operator's `position`; others are dropped for it.
    """

    # Ports whose rows it holds back until another port has ended. The executor feeds those last where it can.
    waiting_ports: tuple[int, ...] = ()

    def __init__(self, operator: OperatorT, live: frozenset[Column]) -> None:
        self.operator = operator
        self.live = live - {operator.position}

    def open(self, session: Session) -> None:
        """Called on every runner, inputs first, before any row flows."""

    def push(self, port: int, batch: Batch) -> Iterable[Batch]:
        raise NotImplementedError

    def finish(self, port: int) -> Iterable[Batch]:
        """That port has no more rows."""
        return ()


_RUNNERS: dict[type[Operator], type[Runner[Any]]] = {}


def runs(operator_type: type[Operator]) -> Callable[[Any], Any]:
    def register(runner: Any) -> Any:
        _RUNNERS[operator_type] = runner
        return runner

    return register


def runner_for(operator: Operator, live: frozenset[Column]) -> Runner[Any]:
    return next(_RUNNERS[kind] for kind in type(operator).__mro__ if kind in _RUNNERS)(operator, live)
