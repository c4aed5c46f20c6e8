"""A physical plan in words."""

from kettle_bridge.engines.spark.physical_plan import Method, PhysicalPlan


def explain(plan: PhysicalPlan) -> list[str]:
    """A line for each stage: where it runs, its steps, and why."""
    lines = []
    for stage in plan.stages:
        operators = stage.operators or [each.operator for each in stage.outputs if stage.reason]
        steps = ", ".join(dict.fromkeys(f"'{operator.origin.step}'" for operator in operators))
        if steps and stage.method is not Method.INPUT:
            lines.append(f"{stage.method.value}: {steps}" + (f" ({stage.reason})" if stage.reason else ""))
    return list(dict.fromkeys(lines))
