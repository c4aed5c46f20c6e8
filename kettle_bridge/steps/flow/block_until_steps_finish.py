from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type


@step_type("BlockUntilStepsFinish", "Block Until Steps Finish")
def block_until_steps_finish(step: Step) -> Stream:
    """Waiting changes no row, since no step of a plan writes anything that another reads."""
    names = [entry.text("name") for entry in step.options.all("steps/step")]
    if not names:
        raise step.error("it names no step to wait for. Add one.")
    for name in names:
        if name == step.name or name in step.document.next(step.name):
            raise step.error(f"it waits for step '{name}', which cannot finish before it. Remove that from its list.")
        if step.document.find(name) is None:
            raise step.error(f"it waits for step '{name or ''}', which does not exist. Correct the name.")
    return step.input
