from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type


def listed_steps(document: TransformationDocument, name: str) -> list[str]:
    return [entry.text("name") or "" for entry in document.steps[name].options.all("steps/step")]


@step_type("BlockUntilStepsFinish", "Block Until Steps Finish", waits_for=listed_steps)
def block_until_steps_finish(step: Step) -> Stream:
    names = listed_steps(step.document, step.name)
    if not names:
        raise step.error("it names no step to wait for. Add one.")
    for name in names:
        if name == step.name or name in step.document.next(step.name):
            raise step.error(f"it waits for step '{name}', which cannot finish before it. Remove that from its list.")
        if step.document.find(name) is None:
            raise step.error(f"it waits for step '{name}', which does not exist. Correct the name.")
    return step.input
