from kettle_bridge.documents.element import to_int
from kettle_bridge.jdk.charsets import east_asian_codec
from kettle_bridge.jdk.strings import java_trim
from kettle_bridge.languages.java_text import java_text_of
from kettle_bridge.plan.expressions import Expression, Literal
from kettle_bridge.plan.functions import text
from kettle_bridge.plan.functions.logic import coalesce, same_integer
from kettle_bridge.plan.functions.windows import row_number
from kettle_bridge.plan.lazy import stored_text
from kettle_bridge.plan.stream import Stream, union
from kettle_bridge.steps.common.text_fields import NULL_TEXT, constant, joined
from kettle_bridge.steps.common.text_line import Cell, LineFormat, listed_cells
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import INTEGER, STRING


@step_type(
    "ConcatFields",
    "Concat Fields",
    limits="UTF-16 and UTF-32. A footer after every so many rows. A header or footer when fields are removed. "
    "An enclosure that can overlap itself. A new field named like one that is not a String.",
    traits=Trait.ROW_BY_ROW,
)
def concat_fields(step: Step) -> Stream:
    """Kettle makes the value by writing the fields as it would a line of a text file, and reading that back."""
    options, stream, encoding = step.options, step.input, step.options.text("encoding")
    cells = listed_cells(step, stream, encoding)
    format = LineFormat.of(step, cells)
    if format.encoded("a") != b"a" or east_asian_codec(encoding):
        raise step.unsupported(f"the encoding {encoding} is not supported")
    if options.flag("file/fast_dump") and any(stored_text(stream, cell.field) for cell in cells):
        raise step.unsupported(
            "under lazy conversion, a fast dump gives Java's addresses of the values. Switch one off"
        )
    target = step.new_field(
        options.text("ConcatFields/targetFieldName"),
        STRING,
        length=options.integer("ConcatFields/targetFieldLength", 0),
        precision=0,
        encoding=encoding,
    )
    if options.flag("ConcatFields/removeSelectedFields"):
        used = [stream[cell.heading] for cell in cells]
        stream = stream.select(field for field in stream.fields if field not in used)
    value = _dumped(format, cells) if options.flag("file/fast_dump") else format.line(cells)
    if not options.flag("file/fast_dump") and format.line_codec != "utf-8":
        value = text.recode(value, written_as=format.line_codec, read_as=format.codec)
    if stream.has(target.name):
        # Kettle finds the place for the value by its name, and leaves the new field null.
        taken = stream[target.name]
        if taken.type is not STRING:
            raise step.unsupported(f"the new field has the name of '{target.name}', which is not a String")
        stream = stream.put(stream.position(target.name), taken.holder, value).append(target, NULL_TEXT)
    else:
        stream = stream.append(target, value)
    return _with_header_and_footer(step, stream, target.name, format, cells)


def _dumped(format: LineFormat, cells: list[Cell]) -> Expression:
    mark = format.enclosure if format.forced else ""
    parts: list[Expression | str] = []
    for cell in cells:
        parts += [format.separator, mark, coalesce(java_text_of(cell.field), constant(cell.null_text or "")), mark]
    return joined(*parts[1:])


def _with_header_and_footer(step: Step, stream: Stream, target: str, format: LineFormat, cells: list[Cell]) -> Stream:
    """Each is a row of its own, null but for the new field, and comes only if there are other rows."""
    options = step.options
    has_header, has_footer = options.flag("header") and not options.flag("file/append"), options.flag("footer")
    ending = step.resolve(options.text("endedLine") or "")
    if not (has_header or has_footer or java_trim(ending)):
        return stream
    if (has_header or has_footer) and options.flag("ConcatFields/removeSelectedFields"):
        raise step.unsupported("a header or footer is not supported when the selected fields are removed")
    if has_footer and to_int(options.text("file/splitevery"), 0) > 0:
        raise step.unsupported("a footer after every so many rows is not supported")
    numbered, number = stream.window(row_number())
    once = numbered.where(same_integer(number, Literal(1, INTEGER)))

    def extra_row(value: Expression) -> Stream:
        row = once.select(())
        for field in stream.fields:
            row = row.append(field.holder, value if field is stream[target] else Literal(None, field.type))
        return row

    names = constant(format.headings(cells).decode(format.codec))
    after = [names] * has_footer + [constant(format.encoded(ending).decode(format.codec))] * bool(java_trim(ending))
    return union([*map(extra_row, [names] * has_header), numbered, *map(extra_row, after)], step.origin, in_turn=True)
