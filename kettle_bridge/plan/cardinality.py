"""Whether a plan gives exactly one row, in its place, for each row that goes in."""

from kettle_bridge.plan.expressions import Column, Literal
from kettle_bridge.plan.operators import (
    Aggregate,
    Compute,
    External,
    Filter,
    Join,
    Operator,
    Union,
    Values,
    Wait,
    Window,
)
from kettle_bridge.plan.plan import Plan, upstream_of

# The outcomes of the filters that a row has passed. An operator gives a row once for each of its paths that holds.
Path = tuple[tuple[Column, bool], ...]
_MOST_PATHS = 1_000


def one_to_one(plan: Plan, source: Operator | None) -> tuple[bool, str | None]:
    """The answer and, if it is no, the reason."""
    paths: dict[Operator, list[Path]] = {source: [()]} if source else {}
    constants: dict[Column, bool] = {}
    filtered_by: dict[Column, str] = {}
    outputs = [stream.operator for stream in plan.outputs.values()]
    operators = upstream_of(outputs)
    for operator in operators:
        if not any(feeder in paths for feeder in operator.inputs):
            continue
        if isinstance(operator, Compute) and isinstance(operator.expression, Literal):
            constants[operator.column] = operator.expression.value is True
        if isinstance(operator, Filter):
            filtered_by[operator.condition] = operator.origin.step
            paths[operator] = _filtered(paths[operator.input], operator, constants.get(operator.condition))
        elif isinstance(operator, Union) and operator.fork:
            paths[operator] = _rejoined([path for branch in operator.branches for path in paths[branch]])
        elif _keeps_rows(operator) and not any(feeder in paths for feeder in operator.inputs[1:]):
            paths[operator] = paths[operator.inputs[0]]
        if len(paths.get(operator, [()] * (_MOST_PATHS + 1))) > _MOST_PATHS:
            return False, f"step '{operator.origin.step}' can change the number of rows, or their order"
    for output in outputs:
        if paths.get(output) != [()]:
            dropping = next((filtered_by[path[-1][0]] for path in paths.get(output, ()) if path), None)
            return False, f"step '{dropping}' can drop rows" if dropping else "its hops repeat or drop rows"
    return True, None


def _filtered(paths: list[Path], operator: Filter, constant: bool | None) -> list[Path]:
    if constant is None:
        return [(*path, (operator.condition, operator.keep)) for path in paths]
    return paths if constant == operator.keep else []


def _rejoined(paths: list[Path]) -> list[Path]:
    """Both sides of a filter together are the rows that went into it."""
    done: list[Path] = []
    while paths:
        path = paths.pop()
        sibling = (*path[:-1], (path[-1][0], not path[-1][1])) if path else None
        if sibling in done:
            done.remove(sibling)
            paths.append(path[:-1])
        else:
            done.append(path)
    return done


def _keeps_rows(operator: Operator) -> bool:
    if isinstance(operator, External):
        return operator.keeps_rows and not operator.rows_at_end
    return isinstance(operator, (Compute, Window, Wait)) or _is_lookup(operator)


def _is_lookup(operator: Operator) -> bool:
    """A join in which each left row finds exactly one partner, or stays without one."""
    if type(operator) is not Join:
        return False
    right = operator.right
    while isinstance(right, Compute):
        right = right.input
    if isinstance(right, Values):
        return len(right.rows) * right.repeat == 1 and (operator.keep_left or not operator.right_keys)
    unique = isinstance(right, Aggregate) and not right.adjacent and set(right.keys) <= set(operator.right_keys)
    return unique and operator.keep_left
