"""What the steps with two named input streams share."""

from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step


def named_inputs(step: Step, first_tag: str, second_tag: str) -> tuple[Stream, Stream]:
    first, second = step.options.text(first_tag), step.options.text(second_tag)
    if first and first.lower() == (second or "").lower():
        raise step.unsupported(f"reading both of its streams from step '{first}' is not supported")
    return step.input_from(first), step.input_from(second)


def require_same_layout(step: Step, first: Stream, second: Stream) -> None:
    layouts = [", ".join(f"{field.name} {field.type}" for field in rows.fields) for rows in (first, second)]
    if layouts[0].lower() != layouts[1].lower():
        raise step.error(
            f"mixed row layouts: one stream has ({layouts[0]}) but the other has ({layouts[1]}). "
            "Make them alike with Select Values."
        )
