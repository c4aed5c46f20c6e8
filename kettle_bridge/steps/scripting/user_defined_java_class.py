"""User Defined Java Class. Only the class of the library's own normalizer runs without PDI."""

import re

from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.expressions import Expression, Literal
from kettle_bridge.plan.functions.choice import pick
from kettle_bridge.plan.functions.logic import make_list
from kettle_bridge.plan.functions.windows import row_number
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.text_fields import NULL_TEXT, constant
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.values.types import INTEGER, STRING

# As in transforms/normalizer.ktr, of which users keep copies beside their own files.
_NORMALIZER = """
long seen = 0;
public boolean processRow(StepMetaInterface meta, StepDataInterface d) throws KettleException {
  Object[] in = getRow();
  if (in == null) { setOutputDone(); return false; }
  seen++;
  RowMetaInterface layout = getInputRowMeta();
  for (int at = 0; at < layout.size(); at++) {
    ValueMetaInterface field = layout.getValueMeta(at);
    putRow(data.outputRowMeta, new Object[] {
      Long.valueOf(seen), Long.valueOf(at + 1), field.getTypeDesc(), field.getName(), layout.getString(in, at) });
  }
  return true;
}
"""
_TYPES = [INTEGER, INTEGER, STRING, STRING, STRING]


@step_type("UserDefinedJavaClass", "User Defined Java Class", limits="Every class but that of the generic normalizer.")
def user_defined_java_class(step: Step) -> Stream:
    options, lines = step.options, step.options.all("fields/field")
    sources = [_tokens(each.text("class_source") or "") for each in options.all("definitions/definition")]
    is_plain = options.flag("clear_result_fields") and not options.child("info_steps").children
    if (
        sources != [_tokens(_NORMALIZER)]
        or not is_plain
        or [step.type_named(e.text("field_type")) for e in lines] != _TYPES
    ):
        raise step.unsupported("the Arrow engine cannot run steps of type UserDefinedJavaClass", "UserDefinedJavaClass")
    fields = [step.input[name] for name in step.input.names]
    rows, number = step.input.window(row_number())
    if not fields:
        rows = rows.repeat(0)[0]
    rows, value, index = rows.explode(make_list(*[*map(as_string, fields)] or [NULL_TEXT]))
    described = [
        (Literal(at, INTEGER), constant(str(field.type)), constant(field.name)) for at, field in enumerate(fields, 1)
    ]
    about = [
        pick(index, *each) for each in zip(*described or [(Literal(0, INTEGER), NULL_TEXT, NULL_TEXT)], strict=True)
    ]
    rows = rows.select(())
    columns: list[Expression] = [number, *about, value]
    for line, kind, column in zip(lines, _TYPES, columns, strict=True):
        size = {"length": line.integer("field_length", -1), "precision": line.integer("field_precision", -1)}
        rows = rows.append(step.new_field(line.text("field_name"), kind, **size), column)
    return rows


def _tokens(source: str) -> list[str]:
    return re.findall(r"\w+|\S", source)
