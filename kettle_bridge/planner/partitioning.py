"""Works out from a plan how its rows may be shared out between processes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from kettle_bridge.plan.cardinality import one_to_one
from kettle_bridge.plan.expressions import Call, Column, Expression, Function, is_deterministic
from kettle_bridge.plan.functions.conversion import empty_to_null
from kettle_bridge.plan.functions.ordering import binary_key, caseless_key, scaled_key, text_key
from kettle_bridge.plan.operators import (
    Aggregate,
    Compute,
    External,
    Grouped,
    Join,
    Operator,
    Sort,
    Source,
    Union,
    Window,
    Write,
)
from kettle_bridge.plan.partitioning import Partitioning, Scope
from kettle_bridge.plan.plan import Plan, upstream_of
from kettle_bridge.plan.stream import row_parent
from kettle_bridge.planner.outline import StandIn
from kettle_bridge.planner.request import Request
from kettle_bridge.steps.registry import has_trait
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import position_of

# Two rows with the same key have the same value, but for empty text and null.
_FAITHFUL_KEYS = (text_key, empty_to_null, binary_key, scaled_key)


def partitioning_of(plan: Plan, request: Request) -> Partitioning:
    """It is the first input that is shared out. Every process must get all rows of the others."""
    main = plan.sources.get(request.input_steps[0]) if request.input_steps else None
    operators = upstream_of([*(stream.operator for stream in plan.outputs.values()), *plan.effects])
    analysis = _Analysis(plan, request, main)
    for operator in operators:
        analysis.visit(operator)
    for stream in plan.outputs.values():
        if stream.operator not in analysis.shared_out:
            analysis.whole(stream.operator, "does not take its rows from the input")
    for sort in analysis.sorts_for_their_own_sake:
        analysis.whole(sort, "sorts all rows")
    keys = [name for name in analysis.host_names.values() if all(name in each for each in analysis.key_sets)]
    caseless = [name for name in analysis.host_names.values() if all(name in each for each in analysis.caseless_sets)]
    scope = Scope.ROW if not analysis.key_sets else Scope.KEYED if keys else Scope.WHOLE
    matched, mismatch = one_to_one(plan, main)
    opaque = any(isinstance(each, External) and isinstance(each.program, StandIn) for each in operators)
    return Partitioning(
        scope,
        tuple(keys) if scope is Scope.KEYED else (),
        None if matched and opaque else matched,
        tuple(dict.fromkeys(analysis.reasons or filter(None, [mismatch]))),
        tuple(dict.fromkeys(analysis.unknown_steps)),
        tuple(caseless) if scope is Scope.WHOLE else (),
    )


@dataclass
class _Analysis:
    plan: Plan
    request: Request
    main: Source | None
    shared_out: set[Operator] = field(default_factory=set)
    definitions: dict[Column, Expression] = field(default_factory=dict)
    last_sort: dict[Operator, Sort | None] = field(default_factory=dict)
    sorts_for_their_own_sake: dict[Sort, None] = field(default_factory=dict)
    # For each operator that spans rows, the input columns on which all rows that it joins up agree.
    key_sets: list[set[str]] = field(default_factory=list)
    caseless_sets: list[set[str]] = field(default_factory=list)  # the same, if case is ignored
    reasons: list[str] = field(default_factory=list)
    unknown_steps: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.host_names = {column: column.label for column in (self.main.columns if self.main else ())}

    def visit(self, operator: Operator) -> None:
        feeding = [feeder in self.shared_out for feeder in operator.inputs]
        if operator is not self.main and not any(feeding):
            self.visit_repeated(operator)
            return
        self.shared_out.add(operator)
        keeps_order = row_parent(operator) or (operator.input if isinstance(operator, Grouped) else None)
        self.last_sort[operator] = self.last_sort.get(keeps_order) if keeps_order else None
        if isinstance(operator, Compute):
            self.definitions[operator.column] = operator.expression
        elif isinstance(operator, Sort):
            self.last_sort[operator] = operator
            self.sorts_for_their_own_sake[operator] = None
        elif isinstance(operator, (Aggregate, Window)):
            self.visit_grouped(operator)
        elif isinstance(operator, External):
            self.visit_script(operator)
        elif isinstance(operator, Union) and not operator.fork:
            self.whole(operator, "takes one stream after another" if type(operator) is Union else "merges streams")
        elif isinstance(operator, Join) and (type(operator) is not Join or feeding[1]):
            self.whole(operator, "joins whole streams")

    def visit_repeated(self, operator: Operator) -> None:
        """Each process makes these rows for itself, so they must come out the same in all."""
        if isinstance(operator, Compute) and not is_deterministic(operator.expression):
            self.whole(operator, "makes a value that all rows must share")
        elif isinstance(operator, External) and operator.origin.step not in self.request.declared_keys:
            self.visit_script(operator)

    def visit_grouped(self, operator: Grouped) -> None:
        sort = self.last_sort[operator]
        # A run of equal keys cannot cross a change in the leading sort keys that those keys determine.
        sorted_by = [key.column for key in sort.keys] if sort else []
        leading = list(takewhile(lambda key: any(self.determines(own, key) for own in operator.keys), sorted_by))
        if not operator.keys or getattr(operator, "row_if_empty", False):
            self.whole(operator, "depends on all rows, in their order")
        elif operator.adjacent and not leading:
            self.whole(operator, "compares each row with its neighbours")
        else:
            if sort and operator.adjacent:
                self.sorts_for_their_own_sake.pop(sort, None)
            self.keyed(operator, leading if operator.adjacent else operator.keys)

    def determines(self, key: Column, other: Column) -> bool:
        """Whether rows that agree on `key` also agree on `other`."""
        call, other_call = self.definitions.get(key), self.definitions.get(other)
        if key is other or not (isinstance(call, Call) and isinstance(other_call, Call)):
            return key is other
        is_case_only = (call.function, other_call.function) == (text_key, caseless_key)
        return is_case_only and _same_text(call.arguments[0], other_call.arguments[0])

    def visit_script(self, script: External) -> None:
        step = script.origin.step
        declared = self.request.declared_keys.get(step)
        # A call to the web must happen once, yet it keeps nothing for the next row.
        kind = self.request.document.steps[step].type
        is_plain_call = isinstance(script, Write) and has_trait(kind, Trait.ROW_BY_ROW)
        if script.program.row_by_row or is_plain_call or declared == ():
            return
        if declared is None:
            self.unknown_steps.append(step)
            self.whole(script, "may keep something from one row for the next")
            return
        fields = self.plan.steps[step].fields_in
        positions = [position_of(key, (each.name for each in fields)) for key in declared]
        self.keyed(script, [fields[at].column for at in positions if at is not None])

    def keyed(self, operator: Operator, keys: Sequence[Column]) -> None:
        names = {self.host_names[source] for source in map(self.source_of, keys) if source in self.host_names}
        self.key_sets.append(names)
        sources = (self.source_of(key, (*_FAITHFUL_KEYS, caseless_key)) for key in keys)
        caseless = {self.host_names[source] for source in sources if source in self.host_names}
        self.caseless_sets.append(caseless)
        how = f"by {', '.join(sorted(names))}" if names else "by values that are not input columns"
        if caseless and not names:
            how = f"by {', '.join(sorted(caseless))}, ignoring case"
        self.reasons.append(f"step '{operator.origin.step}' groups rows {how}")

    def whole(self, operator: Operator, why: str) -> None:
        self.key_sets.append(set())
        self.caseless_sets.append(set())
        self.reasons.append(f"step '{operator.origin.step}' {why}")

    def source_of(self, key: Expression, through: Sequence[Function] = _FAITHFUL_KEYS) -> Expression:
        while True:
            if isinstance(key, Column) and key in self.definitions:
                key = self.definitions[key]
            elif isinstance(key, Call) and key.function in through:
                key = key.arguments[0]
            else:
                return key


def _same_text(one: Expression, other: Expression) -> bool:
    if isinstance(one, Call) and isinstance(other, Call) and one.function is other.function is empty_to_null:
        return one.arguments[0] is other.arguments[0]
    return one is other
