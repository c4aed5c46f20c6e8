"""The calculations that read the file which field A names."""

from dataclasses import replace

from kettle_bridge.connectors.files.file_digest import FileDigest
from kettle_bridge.documents.element import Element
from kettle_bridge.languages.java_text import java_text_of
from kettle_bridge.plan.operators import Lookup
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.row_program import for_each_row
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.transform.calculations.operands import Calculation, Operands
from kettle_bridge.values.types import BINARY, INTEGER, STRING

_TYPES = {"CRC32": INTEGER, "ADLER32": INTEGER, "MD5": STRING, "SHA1": STRING, "LOAD_FILE_CONTENT_BINARY": BINARY}
# By then `with_file_read` has put the result in the place of A.
CALCULATIONS = {code: Calculation(lambda operands: operands.a.value, kind) for code, kind in _TYPES.items()}


def files_read(step: Step) -> list[Resource]:
    return [_resource(line) for line in step.options.all("calculation") if _code(line) in _TYPES]


def with_file_read(rows: Stream, line: Element, operands: Operands) -> tuple[Stream, Operands]:
    if (kind := _TYPES.get(_code(line))) is None:
        return rows, operands
    digest = FileDigest(_code(line), operands.step.options.flag("failIfNoFile"))
    rows, (value,) = for_each_row(rows, Lookup, digest, [java_text_of(operands.a)], [kind], [_resource(line)])
    return rows, replace(operands, a=Field(operands.step.new_field(operands.target.name, kind), value))


def _code(line: Element) -> str:
    return (line.text("calc_type") or "").upper()


def _resource(line: Element) -> Resource:
    return Resource(Access.READ, "file", line.text("field_a") or "", from_field=True)
