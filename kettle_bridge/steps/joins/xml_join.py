"""XML Join."""

from kettle_bridge.languages.java_text import java_text_of
from kettle_bridge.plan.expressions import Column, Expression, Literal
from kettle_bridge.plan.functions.xml_rows import LAST_CHARACTERS
from kettle_bridge.plan.grouping import Measures
from kettle_bridge.plan.operators import External, Join
from kettle_bridge.plan.stream import Stream, union
from kettle_bridge.plan.xml_assembly import XmlAssembly
from kettle_bridge.steps.common.text_fields import NULL_TEXT, text_field
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.joins.two_streams import named_inputs
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import BOOLEAN, STRING


@step_type(
    "XMLJoin",
    "XML Join",
    limits=f"Namespaces and CDATA. Encodings other than {', '.join(LAST_CHARACTERS)}. The XML is spelt as by Add XML.",
    traits=Trait.ORDERS_INPUTS,
)
def xml_join(step: Step) -> Stream:
    options, encoding = step.options, step.options.text("encoding") or "UTF-8"
    if encoding.upper() not in LAST_CHARACTERS:
        raise step.unsupported(f"the encoding {encoding} is not supported")
    targets, sources = named_inputs(step, "targetXMLstep", "sourceXMLstep")
    target, is_complex = Measures(targets).aggregate(), options.flag("complexJoin")
    compared = java_text_of(sources[options.text("joinCompareField")]) if is_complex else NULL_TEXT
    parts = [_parts(step, target, "targetXMLfield", NULL_TEXT), _parts(step, sources, "sourceXMLfield", compared)]
    both = union(parts, step.origin, in_turn=True)
    path, omits_empty = options.text("targetXPath") or "", options.flag("omitNullValues")
    assembly = XmlAssembly(path, is_complex, omits_empty, options.flag("omitXMLHeader"), encoding)
    arguments = [field.value for field in both.fields]
    whole, (xml,) = both.external(External, assembly, arguments, [STRING], keeps_rows=False, rows_at_end=True)
    joined = Column(STRING)
    rows = target.on(Join(step.origin, target.operator, whole.operator, (), (), {joined: xml}))
    return rows.append(step.new_field(options.text("valueXMLfield"), STRING), joined)


def _parts(step: Step, rows: Stream, tag: str, compared: Expression) -> Stream:
    rows = rows.select([text_field(step, rows, step.options.text(tag))])
    rows = rows.append(step.new_field("compared", STRING), compared)
    return rows.append(step.new_field("is target", BOOLEAN), Literal(tag == "targetXMLfield", BOOLEAN))
