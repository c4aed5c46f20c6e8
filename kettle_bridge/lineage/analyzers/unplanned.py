"""Stock steps that have no plan, or whose options the plan refuses: the fields that they read and add."""

from dataclasses import dataclass

from kettle_bridge.documents.element import Element
from kettle_bridge.lineage.analysis.output_fields import Link, OutputFields, links_from
from kettle_bridge.lineage.analysis.rows import Rows, merge
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.analyzers.registry import analyzes_steps, analyzes_unplanned_steps


@dataclass(frozen=True)
class _Shape:
    """Paths in the step's XML, with spaces between. A field that is added may have `:Type` after its path."""

    reads: str = ""
    adds: str = ""
    operation: str = ""


_SHAPES = {
    "Abort": _Shape(),
    "BlockUntilStepsFinish": _Shape(),
    "WriteToLog": _Shape("fields/field/name"),
    "FilesToResult": _Shape("filename_field"),
    "ZipFile": _Shape("sourcefilenamefield targetfilenamefield movetofolderfield"),
    "FileLocked": _Shape("filenamefield", "resultfieldname:Boolean", "file locked"),
    "WebServiceAvailable": _Shape("urlField", "resultfieldname:Boolean", "service available"),
    "XSLT": _Shape("fieldname xslfilefield parameters/parameter/field", "resultfieldname", "xslt"),
    "XSDValidator": _Shape("xmlstream xsddefinedfield", "resultfieldname validationmsgfield", "validate"),
    "CreditCardValidator": _Shape("fieldname", "resultfieldname:Boolean cardtype notvalidmsg", "validate"),
    "SystemInfo": _Shape(adds="fields/field/name:", operation="system info"),
    "AddXML": _Shape("fields/field/name", "valuename", "to_xml"),
    "CheckSum": _Shape("fields/field/name", "resultfieldName:", "checksum"),
    "RowGenerator": _Shape(adds="fields/field/name: row_time_field:Date last_time_field:Date", operation="constant"),
    "DataGrid": _Shape(adds="fields/field/name:", operation="constant"),
    "RandomValue": _Shape(adds="fields/field/name:", operation="random"),
}


def _texts(element: Element, path: str) -> list[str]:
    """Every text at a path, through each repeated element on the way."""
    found = [element]
    for tag in path.split("/"):
        found = [child for each in found for child in each.all(tag)]
    return [each.value for each in found if each.value]


@analyzes_steps("FilesToResult")  # outside a run, its plan reads no field
@analyzes_unplanned_steps(*_SHAPES)
def by_shape(step: StepAnalysis) -> None:
    shape = next(shape for type, shape in _SHAPES.items() if type.lower() == step.type.lower())
    read = [name for path in shape.reads.split() for name in _texts(step.options, path)]
    step.use(*read, kind="value")
    for added in shape.adds.split():
        path, colon, type = added.partition(":")
        for name in _texts(step.options, path):
            step.derive(name, read, shape.operation, type=type if colon else "String")


@analyzes_unplanned_steps("Calculator")
def calculator(step: StepAnalysis) -> None:
    """One calculation that is refused leaves the whole step without a plan."""
    made: dict[str, list[Link]] = {}
    for each in step.options.all("calculation"):
        operation = (each.text("calc_type") or "").lower()
        tags = () if operation == "constant" else ("field_a", "field_b", "field_c")
        links = []
        for name in filter(None, map(each.text, tags)):
            own = made.get(name.lower())
            sources = [node for field in step.fields([name]) for node in field.nodes] if own is None else []
            links += [
                Link(node, operation, "transformation") for node in (*sources, *(link.source for link in own or ()))
            ]
        made[(each.text("field_name") or "").lower()] = links
        if not each.flag("remove"):
            step.add(each.text("field_name"), links, each.text("value_type"), operation)


def _apart(step: StepAnalysis, tag: str) -> tuple[Rows, Rows]:
    """The rows of the hop that an option names, and those of the others."""
    named = (step.options.text(tag) or "").lower()
    return (
        merge([rows for name, rows in step.hops.items() if name.lower() == named]),
        merge([rows for name, rows in step.hops.items() if name.lower() != named]),
    )


@analyzes_steps("FuzzyMatch")
def fuzzy_match(step: StepAnalysis) -> None:
    """Its plan has one program, which does not say from which hop each result comes."""
    options = step.options
    lookup, main = _apart(step, "from")
    keys = step.fields([options.text("mainstreamfield")], main), step.fields([options.text("lookupfield")], lookup)
    left, right = ([node for field in fields for node in field.nodes] for fields in keys)
    step.record_use((*left, *right), "join")
    step.join(left, right)
    step.output = OutputFields.passing(main)
    step.add(
        options.text("outputmatchfield"), [Link(node, "fuzzy match", "transformation") for node in right], "String"
    )
    step.add(options.text("outputvaluefield"), [Link(node, "distance", "transformation") for node in (*left, *right)])
    for value in options.all("lookup/value") if options.flag("closervalue") else ():
        links = [link for field in step.fields([value.text("name")], lookup) for link in links_from(field)]
        step.add(value.text("rename") or value.text("name"), links)


@analyzes_unplanned_steps("XMLJoin")
def xml_join(step: StepAnalysis) -> None:
    options = step.options
    source, target = _apart(step, "sourceXMLstep")
    compared = options.text("joinCompareField") if options.flag("complexJoin") else None
    fields = step.fields([options.text("targetXMLfield")], target)
    fields += step.fields([options.text("sourceXMLfield"), compared], source)
    step.output = OutputFields.passing(target)
    links = [link for field in fields for link in links_from(field, "join XML", "aggregation")]
    step.add(options.text("valueXMLfield"), links, "String")
