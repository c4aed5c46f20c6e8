"""Get Data from XML."""

import re
from collections.abc import Iterator
from dataclasses import replace

from kettle_bridge.connectors.files.reading import FACTS
from kettle_bridge.connectors.files.xml_format import TOKEN, XmlField, XmlFormat, compiled_path
from kettle_bridge.documents.element import Element
from kettle_bridge.plan.expressions import Case, Expression, Literal, when
from kettle_bridge.plan.functions.logic import any_of, is_not_null
from kettle_bridge.plan.resources import Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common import file_input
from kettle_bridge.steps.common.file_input import Extra, FileInput
from kettle_bridge.steps.common.text_fields import NULL_TEXT, constant, joined, trim_side
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import RowMeta, retyped
from kettle_bridge.values.types import INTEGER, STRING

_CODE = "GetXMLData001"
# Jaxen has these beside XPath's own.
_EXTRA_FUNCTION = re.compile(r"\b(upper-case|lower-case|ends-with|document|evaluate|matrix-concat)\s*\(")


def _fields(step: Step) -> RowMeta:
    return file_input.listed_fields(step, trims=False, resolves_names=True)


def _extras(step: Step) -> list[Extra]:
    return file_input.name_and_number(step) + file_input.additional_fields(step, uri="escaped_uri")


def _resources(step: Step) -> Iterator[Resource]:
    return file_input.document_resources(step, step.options.text("XmlField"))


@step_type(
    "getXMLData",
    "Get Data from XML",
    error_code=_CODE,
    declared_fields=_fields,
    optional_fields=lambda step: file_input.holders_of(_extras(step)),
    limits="Validation. Functions beyond XPath 1.0. A single node with namespaces. With a prune path, paths that "
    "look outside the element. A row limit or Repeat together with an error hop.",
    traits=Trait.LOOKUP | Trait.FETCHES_ROWS,
    resources=_resources,
    given_file=lambda step: file_input.given_file(step, suffixes=(".xml",)),
)
def get_xml_data(step: Step) -> Stream:
    options = step.options
    in_field, is_file = options.flag("IsInFields"), options.flag("IsAFile")
    if options.flag("validating"):
        raise step.unsupported("validating the XML is not supported")
    repeats = any((line.text("repeat") or "").upper() != "N" for line in options.all("fields/field"))
    if step.has_error_hop and (repeats or file_input.row_limit(step)):
        raise step.unsupported("a row limit or Repeat is not supported together with an error hop")
    download = file_input.download(step)
    # Kettle knows nothing about a file that a field names, and never finds a file hidden.
    unknown = {**dict.fromkeys(FACTS), "size": 0} if in_field else {}
    read = FileInput.read(
        step,
        file_input.named_files(step, is_file, holds_content=not (is_file or download), download=download)
        if in_field
        else file_input.listed_files(step, needs_files=not options.flag("doNotFailIfNoFile")),
        _format(step),
        _extras(step),
        _resources(step),
        (step.input, [options.text("XmlField")]) if in_field else None,
        constants={**unknown, "hidden": False},
        limit=file_input.row_limit(step),
        result_comment="File was read by a get XML Data step"
        if options.flag("addresultfile") and (is_file or not in_field)
        else None,
    )
    rows = replace(read.rows, problems=() if step.has_error_hop else None)
    rows = file_input.with_converted(rows, _fields(step), read.columns)
    if step.has_error_hop:
        rows = _without_rejected(step, rows, read)
    return read.with_extras(file_input.repeating_if_empty(step, rows, read.columns, by_default=True))


def _without_rejected(step: Step, rows: Stream, read: FileInput) -> Stream:
    """A rejected row is filled up to the field that failed."""
    failed = {problem.field: is_not_null(problem.message) for problem in rows.problems or ()}
    bad, good = replace(rows, problems=None).split(any_of(*failed.values()))
    so_far: list[Expression] = []
    for position, holder in enumerate(_fields(step), len(rows.fields) - len(_fields(step))):
        so_far += [failed[holder.name]] if holder.name in failed else []
        field = bad.fields[position]
        bad = bad.put(position, field.holder, when(any_of(*so_far), Literal(None, field.type), field.value))
    for each in read.extras:
        bad = bad.append(each.holder, Literal(None, each.holder.type))
    causes = (
        (failed[holder.name], file_input.conversion_failure(text, retyped(holder, STRING), holder))
        for holder, text in zip(_fields(step), read.columns, strict=True)
        if holder.name in failed
    )
    description = joined("org.pentaho.di.core.exception.KettleValueException: ", Case(tuple(causes), NULL_TEXT))
    step.reject(bad, count=Literal(1, INTEGER), description=description, fields=NULL_TEXT, codes=constant(_CODE))
    return good


def _format(step: Step) -> XmlFormat:
    options = step.options
    loop, prune = (step.resolve(options.text(tag) or "") for tag in ("loopxpath", "prunePath"))
    if not loop:
        raise step.error("it has no loop XPath. Give it one.")
    loop, prune = (path if path.startswith("/") or not path.strip() else f"/{path}" for path in (loop, prune))
    prune = "" if options.flag("IsInFields") else prune.strip()
    fields = tuple(_field(step, line) for line in options.all("fields/field"))
    uses_tokens, knows_namespaces = options.flag("usetoken"), options.flag("namespaceaware")
    for path in (loop, *(field.path for field in fields)):
        _check_path(step, path, uses_tokens)
    if loop in ("/", "/."):
        raise step.unsupported("looping over the document itself is not supported; name its root element")
    looks_outside = any(re.search(r"(^|[\s(\[,=|])/|::|\.\.(?!(/\.\.)*/@)", field.path) for field in fields)
    is_simple = re.fullmatch(r"(/[\w.-]+)+", prune) and (loop + "/").startswith(prune + "/")
    if prune and (looks_outside or knows_namespaces or not is_simple):
        raise step.unsupported("a prune path is supported only where the loop and all fields stay within it")
    return XmlFormat(
        loop,
        fields,
        prune or None,
        options.flag("ignorecomments"),
        knows_namespaces,
        uses_tokens,
        step.environment.flag("KETTLE_XML_MISSING_TAG_YIELDS_NULL_VALUE"),
        options.flag("IsIgnoreEmptyFile"),
    )


def _field(step: Step, line: Element) -> XmlField:
    path = step.resolve(line.text("xpath"))
    if not path:
        raise step.error(f"field '{line.text('name')}' has no XPath. Give it one.")
    above, slash, last = path.rpartition("/")
    if (line.text("element_type") or "").lower() in ("attribut", "attribute") and not last.startswith("@"):
        path = f"{above}{slash}@{last}"
    as_xml = (line.text("result_type") or "").lower() == "singlenode"
    return XmlField(line.text("name") or "", path, as_xml, trim_side(line.text("trim_type")))


def _check_path(step: Step, path: str, uses_tokens: bool) -> None:
    if uses_tokens and (token := TOKEN.search(path)):
        at = _fields(step).position(token[1])
        if "-" in path[token.end() :] or (at is not None and _fields(step)[at].type is not STRING):
            raise step.unsupported(f"in {path}, only one token is supported, for a String, with no '-' after it")
        path = TOKEN.sub("''", path)
    if found := _EXTRA_FUNCTION.search(path):
        raise step.unsupported(f"the XPath function {found[1]} is not supported", "XPath")
    compiled_path(path)
