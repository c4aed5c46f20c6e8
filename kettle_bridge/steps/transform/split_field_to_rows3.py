from kettle_bridge.jdk.regex.pattern import REFUSED_CONSTRUCTS, compile_java
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.expressions import Literal
from kettle_bridge.plan.functions.arithmetic import add
from kettle_bridge.plan.functions.logic import coalesce
from kettle_bridge.plan.functions.regex import split_at_matches
from kettle_bridge.plan.functions.text import split
from kettle_bridge.plan.functions.windows import row_number
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.text_fields import constant, text_field
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.values.types import INTEGER, STRING


@step_type("SplitFieldToRows3", "Split Field to Rows", limits=REFUSED_CONSTRUCTS)
def split_field_to_rows(step: Step) -> Stream:
    options = step.options
    value = coalesce(as_string(text_field(step, step.input, step.resolve(options.text("splitfield")))), constant(""))
    delimiter, flags = step.resolve(options.text("delimiter") or ""), "" if options.flag("delimiter_is_regex") else "L"
    if plain := compile_java(delimiter, flags).plain_text:
        pieces = split(value, delimiter=plain, keep_trailing=True)
    else:
        pieces = split_at_matches(value, pattern=delimiter, flags=flags)
    stream, piece, index = step.input.explode(pieces)
    stream = stream.append(step.new_field(options.text("newfield"), STRING), piece)
    if not options.flag("rownum"):
        return stream
    holder = step.new_field(step.resolve(options.text("rownum_field")), INTEGER, length=10, precision=0)
    if options.flag("resetrownumber"):
        return stream.append(holder, add(index, Literal(1, INTEGER)))
    stream, number = stream.window(row_number())
    return stream.append(holder, number)
