from typing import Any

from kettle_bridge.plan.conversion import convert, is_missing
from kettle_bridge.plan.expressions import Case, Expression, Literal
from kettle_bridge.plan.field_comparison import hash_key
from kettle_bridge.plan.functions.logic import any_of, greater_integer, is_not_null, is_null
from kettle_bridge.plan.functions.ordering import is_same
from kettle_bridge.plan.functions.predicates import contains
from kettle_bridge.plan.stream import Field, Stream, union
from kettle_bridge.steps.common.conditions import required_target
from kettle_bridge.steps.context import Routed, Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.conversion import from_text
from kettle_bridge.values.fields import FieldHolder, retyped
from kettle_bridge.values.types import DATE, INTEGER, STRING, TIMESTAMP

# The steps that get a row.
Targets = tuple[str, ...]


@step_type("SwitchCase", "Switch / Case", traits=Trait.ROW_BY_ROW | Trait.PICKS_HOPS | Trait.KEEPS_VALUES)
def switch_case(step: Step) -> Routed:
    options = step.options
    source, kind = step.input[options.text("fieldname")], step.type_named(options.text("case_value_type"))
    holder = step.new_field(
        source.name,
        kind or STRING,
        mask=options.text("case_value_format"),
        decimal_symbol=options.text("case_value_decimal"),
        grouping_symbol=options.text("case_value_group"),
    )
    by_part = options.flag("use_contains")
    if by_part and holder.type is not STRING:
        raise step.error(f"it can look for parts only in text, but its cases are of type {kind}. Change the type.")
    rows, value = step.input.compute(convert(source, holder), source.name)
    switched, (cases, if_null) = Field(holder, value), _cases(step, holder)
    default = tuple(filter(None, [step.target(options.text("default_target_step"))]))
    # Without a type, empty text is a value like any other.
    branches = [(is_missing(switched) if kind else is_null(value), if_null or default)]
    # Java's Timestamp equals no Date.
    if (source.type, kind) != (TIMESTAMP, DATE):
        branches += _branches(switched, cases, by_part)
    return _route(step, rows, branches, default)


def _cases(step: Step, holder: FieldHolder) -> tuple[list[tuple[Any, Targets]], Targets]:
    """The targets of each value, and those of null."""
    found: dict[str, tuple[Any, dict[str, None]]] = {repr(None): (None, {})}
    for case in step.options.all("cases/case"):
        value = from_text(case.text("value"), holder, retyped(holder, STRING))
        if value == "" and (
            holder.environment.empty_is_null or not step.type_named(step.options.text("case_value_type"))
        ):
            value = None
        # By their spelling, since Java's `equals` tells 1.0 from 1.00, and 0.0 from -0.0.
        found.setdefault(repr(value), (value, {}))[1][required_target(step, case.text("target_step"))] = None
    (_, if_null), *cases = ((value, tuple(targets)) for value, targets in found.values())
    return cases, if_null


def _branches(switched: Field, cases: list[tuple[Any, Targets]], by_part: bool) -> list[tuple[Expression, Targets]]:
    if by_part:
        return [(contains(switched.value, Literal(part, STRING)), targets) for part, targets in cases]
    key, tests = hash_key(switched), dict[Targets, list[Expression]]()
    for value, targets in cases:
        constant = hash_key(Field(switched.holder, Literal(value, switched.type)))
        tests.setdefault(targets, []).append(is_same(key, constant))
    return [(any_of(*matches), targets) for targets, matches in tests.items()]


def _route(step: Step, rows: Stream, branches: list[tuple[Expression, Targets]], default: Targets) -> Routed:
    """Each split halves the routes that are left, so that branches which rejoin are known to have every row once."""
    routes = list(filter(None, dict.fromkeys([*(targets for _, targets in branches), default])))

    def number_of(targets: Targets) -> Literal:
        return Literal(routes.index(targets) if targets else None, INTEGER)

    choice = Case(tuple((test, number_of(targets)) for test, targets in branches), number_of(default))
    rows, route = rows.compute(choice)
    sent = rows if default else rows.where(is_not_null(route))
    shares: dict[str, list[Stream]] = {}

    def share_out(share: Stream, numbers: range) -> None:
        if len(numbers) > 1:
            middle = len(numbers) // 2
            lower, upper = share.split(greater_integer(Literal(numbers[middle], INTEGER), route))
            share_out(lower, numbers[:middle])
            share_out(upper, numbers[middle:])
        for target in routes[numbers[0]] if len(numbers) == 1 else ():
            shares.setdefault(target, []).append(share)

    share_out(sent, range(len(routes)))
    if any(len(targets) > 1 for targets in routes):
        sent = union([share for streams in shares.values() for share in streams], step.origin)
    return Routed(sent, {target: union(streams, step.origin) for target, streams in shares.items()})
