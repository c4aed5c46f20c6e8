"""Steps that the host's rows can replace, and the fields that they declare."""

from functools import partial
from typing import Any

from kettle_bridge.documents.element import Element
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import StepType, register
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import FieldHolder, RowMeta
from kettle_bridge.values.types import BOOLEAN, DATE, INTEGER, STRING

# Facts about the file that a reader can add to its rows: the tags that name the field, the tag that switches it on,
# and its type. Those of type String need no entry, since any column follows the rows as it is.
_FILE_FACTS = (
    (("rownum_field", "rownumfield", "row_num_field"), "rownum", INTEGER),
    (("sheetrownumfield",), None, INTEGER),
    (("error_count_field",), "error_ignored", INTEGER),
    (("sizeFieldName",), None, INTEGER),
    (("hiddenFieldName",), None, BOOLEAN),
    (("lastModificationTimeFieldName",), None, DATE),
)
_FILE_LISTING = {
    **dict.fromkeys(("filename", "short_filename", "path", "type"), STRING),
    **dict.fromkeys(("exists", "ishidden", "isreadable", "iswriteable"), BOOLEAN),
    "lastmodifiedtime": DATE,
    "size": INTEGER,
    **dict.fromkeys(("extension", "uri", "rooturi"), STRING),
}


def _field(step: Step, element: Element, name: str | None, no_length: int = -1, **formats: Any) -> FieldHolder:
    kind = step.type_named(element.text("type")) or STRING
    length, precision = element.integer("length", no_length), element.integer("precision", no_length)
    return step.new_field(name, kind, length=length, precision=precision, **formats)


def _trim(element: Element) -> str:
    trim = (element.text("trim_type") or "").lower()
    return trim if trim in ("left", "right", "both") else "none"


def _plain_fields(step: Step, no_length: int) -> RowMeta:
    named = [element for element in step.options.all("fields/field") if element.text("name")]
    return RowMeta(_field(step, element, element.text("name"), no_length) for element in named)


def _formatted_fields(step: Step, trims: bool, resolves_names: bool = False, **shared: Any) -> RowMeta:
    return RowMeta(
        _field(
            step,
            element,
            step.resolve(element.text("name")) if resolves_names else element.text("name"),
            mask=element.text("format"),
            decimal_symbol=element.text("decimal"),
            grouping_symbol=element.text("group"),
            currency_symbol=element.text("currency"),
            trim=_trim(element) if trims else "none",
            **shared,
        )
        for element in step.options.all("fields/field")
    )


def _encoded_fields(step: Step) -> RowMeta:
    return _formatted_fields(step, trims=True, encoding=step.resolve(step.options.text("encoding")))


def _text_file_fields(step: Step) -> RowMeta:
    lenient = (step.options.text("date_format_lenient") or "").upper() != "N"
    return _formatted_fields(
        step, trims=True, date_lenient=lenient, date_locale=step.options.text("date_format_locale")
    )


def _cached_query_fields(step: Step) -> RowMeta:
    """A query declares fields only where Spoon was told to keep them in the file."""
    if step.options.text("cached_row_meta_active") != "Y":
        return RowMeta()
    return RowMeta(
        _field(
            step,
            element,
            element.text("name"),
            mask=element.text("conversion_Mask"),
            decimal_symbol=element.text("decimal_symbol"),
            grouping_symbol=element.text("grouping_symbol"),
            currency_symbol=element.text("currency_symbol"),
            trim=_trim(element),
            case_insensitive=element.flag("case_insensitive"),
            output_padding=element.flag("output_padding"),
            date_lenient=element.flag("date_format_lenient"),
            date_locale=element.text("date_format_locale"),
            date_timezone=element.text("date_format_timezone"),
            lenient_number=element.flag("lenient_string_to_number"),
        )
        for element in step.options.all("row-meta/value-meta")
    )


def _file_facts(step: Step) -> RowMeta:
    options = step.options
    return RowMeta(
        step.new_field(step.resolve(options.text(tag)), kind)
        for tags, switch, kind in _FILE_FACTS
        for tag in tags
        if options.text(tag) and (switch is None or options.flag(switch, default=True))
    )


def _file_listing(step: Step) -> RowMeta:
    return RowMeta((*(step.new_field(name, kind) for name, kind in _FILE_LISTING.items()), *_file_facts(step)))


def _no_fields(step: Step) -> RowMeta:
    return RowMeta()


_untrimmed = partial(_formatted_fields, trims=False, resolves_names=True)
_TRAITS = {
    "Injector": Trait.FED_BY_CALLER | Trait.INJECTOR,
    "RowsFromResult": Trait.FED_BY_CALLER,
    "MappingInput": Trait.FED_BY_CALLER | Trait.MAPPING_INPUT,
    "getXMLData": Trait.LOOKUP,
}

for _id, _title, _declared, _optional in (
    ("Injector", "Injector", partial(_plain_fields, no_length=-2), None),
    ("RowsFromResult", "Get Rows from Result", partial(_plain_fields, no_length=-2), None),
    ("MappingInput", "Mapping Input", partial(_plain_fields, no_length=-1), None),
    ("TableInput", "Table Input", _cached_query_fields, None),
    ("CsvInput", "CSV File Input", _encoded_fields, _file_facts),
    ("ParallelGzipCsvInput", "GZIP CSV Input", _encoded_fields, _file_facts),
    ("FixedInput", "Fixed File Input", _encoded_fields, None),
    ("TextFileInput", "Text File Input", _text_file_fields, _file_facts),
    ("OldTextFileInput", "Text File Input (old)", _text_file_fields, _file_facts),
    ("HadoopFileInputPlugin", "Hadoop File Input", _text_file_fields, _file_facts),
    ("ExcelInput", "Microsoft Excel Input", partial(_formatted_fields, trims=False), _file_facts),
    ("getXMLData", "Get Data from XML", _untrimmed, _file_facts),
    ("PropertyInput", "Property Input", _untrimmed, _file_facts),
    ("LoadFileInput", "Load File Content", partial(_formatted_fields, trims=True, resolves_names=True), _file_facts),
    ("GetFileNames", "Get File Names", _no_fields, _file_listing),
):
    register(
        StepType(
            _id,
            _title,
            None,
            _declared,
            optional_fields=_optional,
            traits=_TRAITS.get(_id, Trait.NONE) | Trait.FETCHES_ROWS,
        )
    )
