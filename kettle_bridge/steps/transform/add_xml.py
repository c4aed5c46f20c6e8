import re

from kettle_bridge.documents.element import Element
from kettle_bridge.jdk.number_format import GENERAL_MASK
from kettle_bridge.plan.conversion import as_date, as_string, is_missing
from kettle_bridge.plan.expressions import Expression, when
from kettle_bridge.plan.functions.logic import coalesce
from kettle_bridge.plan.functions.xml_rows import LAST_CHARACTERS, Place, xml_element
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.text_fields import constant, formats_in, joined
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.conversion import NUMERIC
from kettle_bridge.values.types import BINARY, DATE, STRING, TIMESTAMP

_LETTER = "A-Za-z_\xc0-\xd6\xd8-\xf6\xf8-\u0131\u0134-\u013e\u0141-\u0148\u014a-\u017e\u0410-\u044f\u4e00-\u9fa5"
_NAME = re.compile(rf"[{_LETTER}][-.0-9{_LETTER}]*")


@step_type(
    "AddXML",
    "Add XML",
    limits=f"Encodings other than {', '.join(LAST_CHARACTERS)}. Namespaces, but for prefixes that the root declares. "
    "Names in letters other than Latin, Russian or Chinese. A root named html. The XML is spelt as by Java's own "
    "serializer; a PDI that has Saxon spells the same XML otherwise, such as `<a></a>` for `<a/>`.",
    traits=Trait.ROW_BY_ROW,
)
def add_xml(step: Step) -> Stream:
    options, stream = step.options, step.input
    encoding = options.text("encoding") or "UTF-8"
    if encoding.upper() not in LAST_CHARACTERS:
        raise step.unsupported(f"the encoding {encoding} is not supported")
    if (options.text("xml_repeat_element") or "").lower() == "html":
        raise step.unsupported("a root named html, which makes Java write HTML, is not supported")
    lines = options.all("fields/field")
    element = xml_element(
        *(_text(step, stream[line.text("name")], line) for line in lines),
        root=_name(step, options.text("xml_repeat_element")),
        places=tuple(_place(step, line) for line in lines),
        last_character=LAST_CHARACTERS[encoding.upper()],
    )
    header = (
        "" if options.flag("file/omitXMLheader") else f'<?xml version="1.0" encoding="{encoding}" standalone="no"?>'
    )
    return stream.append(step.new_field(options.text("valueName"), STRING), joined(header, element))


def _declares(line: Element) -> bool:
    name = line.text("element") or line.text("name") or ""
    return name.startswith("xmlns:") and line.flag("attribute") and not line.text("attributeParentName")


def _prefixes(step: Step) -> set[str]:
    lines = filter(_declares, step.options.all("fields/field"))
    return {(line.text("element") or line.text("name") or "").removeprefix("xmlns:") for line in lines} - {""}


def _place(step: Step, line: Element) -> Place:
    """Both of PDI's XML libraries agree on prefixes that the root declares, and on no other use of namespaces."""
    name = line.text("element") or line.text("name") or ""
    prefix, _, local = name.rpartition(":")
    if prefix in _prefixes(step) or (prefix == "xmlns" and _declares(line)):
        name = f"{prefix}:{_name(step, local)}"
    else:
        name = _name(step, name)
    return Place(name, line.flag("attribute"), line.text("attributeParentName"))


def _name(step: Step, name: str | None) -> str:
    if name and _NAME.fullmatch(name) and not name.startswith("xmlns"):
        return name
    if name and (":" in name or name.startswith("xmlns")):
        message = f"'{name}' is not supported: what becomes of a namespace depends on the XML library that PDI finds"
        raise step.unsupported(message, "XML namespace")
    if name and not name.isascii():
        raise step.unsupported(f"the XML name '{name}' is not supported", "XML name")
    raise step.error(f"'{name or ''}' cannot be a name in XML. Use letters, digits and _ only.")


def _text(step: Step, field: Field, line: Element) -> Expression:
    """Numbers, and dates that are given a format, ignore the formats of their fields."""
    value = field
    if field.type in NUMERIC:
        formats = {**formats_in(line), "mask": line.text("format") or GENERAL_MASK}
        value = Field(step.new_field(field.name, field.type, **formats), field.value)
    elif field.type in (DATE, TIMESTAMP) and line.text("format"):
        value = Field(step.new_field(field.name, DATE, mask=line.text("format")), as_date(field))
    elif field.type is BINARY:
        value = Field(step.new_field(field.name, BINARY), field.value)
    for_null = None if step.options.flag("file/omitNullValues") else line.text("nullif") or ""
    return when(is_missing(field), constant(for_null), coalesce(as_string(value), constant("")))
