"""JSON Output."""

from dataclasses import replace
from functools import partial

from kettle_bridge.connectors.files.json_writer import JsonBlocks
from kettle_bridge.connectors.files.output import FileOutput
from kettle_bridge.documents.element import to_int
from kettle_bridge.jdk.hash_order import hash_map_order
from kettle_bridge.languages.java_text import java_text_of
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.expressions import Expression, when
from kettle_bridge.plan.functions import text
from kettle_bridge.plan.functions.logic import any_of, coalesce
from kettle_bridge.plan.functions.serializing import json_string
from kettle_bridge.plan.operators import External, Write
from kettle_bridge.plan.resources import Resource
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.file_sinks import check_name, file_output, listed_fields, rows_as_written, written_file
from kettle_bridge.steps.common.text_fields import constant, joined
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.conversion import NUMERIC, codec_for
from kettle_bridge.values.json_text import write_json
from kettle_bridge.values.types import BOOLEAN, NUMBER, STRING


def _operation(step: Step) -> str:
    return (step.options.text("operation_type") or "").lower()


def _output(step: Step) -> FileOutput | None:
    if _operation(step) not in ("writetofile", "both"):
        return None
    options = step.options
    output = file_output(
        step,
        suffix="_0" * options.flag("file/split") + "_null" * options.flag("file/haspartno"),
        numbering="_{}" if options.integer("nrRowsInBloc", 1) > 0 else "",
        appends=options.flag("file/append"),
        result_comment="This file was created with a Json Output step" if options.flag("AddToResult") else None,
    )
    is_one_file = (step.environment.get("KETTLE_JSON_OUTPUT_FORCE_SAME_OUTPUT_FILE") or "").upper() == "Y"
    return replace(output, suffix="", numbering="") if is_one_file else output


def _resources(step: Step) -> list[Resource]:
    output = None if step.options.flag("file/servlet_output") else _output(step)
    return [written_file(step, output)] if output else []


@step_type(
    "JsonOutput",
    "JSON Output",
    limits="Output to a servlet.",
    written_fields=partial(listed_fields, name_tag="element"),
    traits=Trait.HAS_EFFECTS | Trait.ONLY_ADDS_FIELDS,
    resources=_resources,
)
def json_output(step: Step) -> Stream:
    if step.is_output:
        return rows_as_written(step, "element")
    options, rows, output = step.options, step.input, _output(step)
    if output:
        check_name(step, output)
    gives_value = _operation(step) != "writetofile"
    holder = step.new_field(step.resolve(options.text("outputValue")), STRING) if gives_value else None
    name = step.resolve(options.text("jsonBloc"))
    opening, closing = (f"{{{write_json(name)}:[", "]}") if name else ("[", "]")
    size = max(to_int(step.resolve(options.text("nrRowsInBloc")), 0), 0)
    row = constant("") if rows.never_has_rows else _row(step, rows)
    if holder and size == 1 and not output:
        return rows.append(holder, joined(opening, row, closing))
    codec = codec_for(step.resolve(options.text("encoding"))) if output else "utf-8"
    opens = not options.flag("file/DoNotOpenNewFileInit")
    rows, values = rows.external(
        Write if output else External,
        JsonBlocks(step.origin, opening, closing, size, gives_value, output, codec, opens),
        [row],
        [STRING] * gives_value,
        keeps_rows=not gives_value or size == 1,
        deciding=(),
        rows_at_end=gives_value and size != 1,
        resources=tuple(_resources(step)),
    )
    return rows.append(holder, values[0]) if holder else rows


def _row(step: Step, rows: Stream) -> Expression:
    """One object, in the order of a Java hash map; in compatibility mode, an object for each field."""
    lines = step.options.all("fields/field")
    if not all(line.text("element") for line in lines):
        raise step.unsupported("a field without an element name is not supported; give it one", "JSON element name")
    members = [(step.resolve(line.text("element") or ""), _value(rows[line.text("name")])) for line in lines]
    if step.options.flag("compatibility_mode"):
        return joined(*[part for name, value in members for part in (",", f"{{{write_json(name)}:", value, "}")][1:])
    values = dict(members)
    parts = [part for name in hash_map_order(values) for part in (",", f"{write_json(name)}:", values[name])]
    return joined("{", *parts[1:], "}")


def _value(field: Field) -> Expression:
    value = java_text_of(field) if field.type in (*NUMERIC, BOOLEAN) else json_string(as_string(field))
    if field.type is NUMBER:
        value = when(any_of(*(text.contains(value, part=part) for part in ("NaN", "Inf"))), constant(None), value)
    return coalesce(value, constant("null"))
