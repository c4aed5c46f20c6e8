"""Fixed File Input."""

from collections.abc import Iterator

from kettle_bridge.connectors.files.small_formats import FixedRecords
from kettle_bridge.documents.element import to_int
from kettle_bridge.plan.resources import Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.file_input import FileInput, codec_of, file_resources, given_file, one_file
from kettle_bridge.steps.common.stored_fields import stored_fields, with_stored_fields
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.given_file import LineLayout
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait


def _resources(step: Step) -> Iterator[Resource]:
    return file_resources(step, None, from_field=False)


@step_type(
    "FixedInput",
    "Fixed File Input",
    declared_fields=stored_fields,
    limits="Several copies. Binary fields.",
    traits=Trait.FETCHES_ROWS,
    resources=_resources,
    given_file=lambda step: given_file(step, "filename", layout=LineLayout("utf-8", False, None)),
)
def fixed_input(step: Step) -> Stream:
    options = step.options
    widths = tuple(line.integer("width", -1) for line in options.all("fields/field"))
    line_width = to_int(step.resolve(options.text("line_width")), -1)
    if not sum(widths) or min(widths) < 0 or line_width < options.flag("parallel"):
        raise step.error("it needs a line width, and fields that each have a width. Give it those.")
    line_end = {"UNIX": 1, "DOS": 2}.get((options.text("file_type") or "").upper(), 0) * options.flag("line_feed")
    format = FixedRecords(
        widths,
        codec_of(step, step.resolve(options.text("encoding"))),
        options.flag("header"),
        options.flag("line_feed"),
        line_width + line_end if options.flag("parallel") else None,
    )
    comment = "File was read by a Fixed input step" if options.flag("add_to_result_filenames") else None
    read = FileInput.read(step, one_file(step), format, [], _resources(step), result_comment=comment)
    return with_stored_fields(step, read, keeps_length=True)
