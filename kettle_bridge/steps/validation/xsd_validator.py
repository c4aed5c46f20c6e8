"""XSD Validator."""

from kettle_bridge.connectors.files.xsd_check import XsdCheck
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.expressions import Unavailable, when
from kettle_bridge.plan.operators import Lookup
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.row_program import for_each_row
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.text_fields import constant
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import BOOLEAN, STRING


def _resources(step: Step) -> list[Resource]:
    options, from_field = step.options, step.options.text("xsdsource") == "fieldname"
    name = options.text("xsddefinedfield") if from_field else step.resolve(options.text("xdsfilename"))
    xml = [Resource(Access.READ, "file", options.text("xmlstream") or "", from_field=True)]
    return [Resource(Access.READ, "file", name or "", from_field=from_field), *xml * options.flag("xmlsourcefile")]


@step_type(
    "XSDValidator",
    "XSD Validator",
    error_code="XSD001",
    limits="Using the message field, which holds Xerces's own words. A schema that the XML names itself. A DOCTYPE.",
    traits=Trait.LOOKUP,
    resources=_resources,
)
def xsd_validator(step: Step) -> Stream:
    options, rows, resources = step.options, step.input, _resources(step)
    if options.text("xsdsource") not in ("filename", "fieldname"):
        raise step.unsupported("a schema that the XML names itself is not supported", "schema named by the XML")
    schema = as_string(rows[resources[0].name]) if resources[0].from_field else constant(resources[0].name)
    check = XsdCheck(step.origin, options.flag("xmlsourcefile"), not resources[0].from_field)
    arguments = [as_string(rows[options.text("xmlstream")]), schema]
    rows, (is_valid,) = for_each_row(rows, Lookup, check, arguments, [BOOLEAN], resources, ("lxml",))
    name = step.resolve(options.text("resultfieldname"))
    if options.flag("outputstringfield"):
        texts = (constant(step.resolve(options.text(tag))) for tag in ("ifxmlvalid", "ifxmlunvalid"))
        rows = rows.append(step.new_field(name, STRING), when(is_valid, *texts))
    else:
        rows = rows.append(step.new_field(name, BOOLEAN), is_valid)
    if options.flag("addvalidationmsg") and (name := step.resolve(options.text("validationmsgfield"))):
        rows = rows.append(step.new_field(name, STRING), Unavailable("it holds Xerces's own messages", STRING))
    return rows
