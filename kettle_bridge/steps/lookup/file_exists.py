"""File Exists."""

import os
from collections.abc import Iterator

from kettle_bridge.connectors.files.existence import FileKinds
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.expressions import when
from kettle_bridge.plan.functions.logic import fail, is_not_null, is_null
from kettle_bridge.plan.operators import Lookup
from kettle_bridge.plan.resources import Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.file_input import file_resources
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import BOOLEAN, STRING


def _resources(step: Step) -> Iterator[Resource]:
    return file_resources(step, step.options.text("filenamefield"), from_field=True)


@step_type("FileExists", "File Exists", error_code="FileExistsO01", traits=Trait.LOOKUP, resources=_resources)
def file_exists(step: Step) -> Stream:
    options, rows = step.options, step.input
    result = step.new_field(step.resolve(options.text("resultfieldname")), BOOLEAN)
    program = FileKinds(step.origin, os.getcwd(), options.flag("addresultfilenames"))
    name = as_string(rows[options.text("filenamefield")])
    rows, (kind, problem) = rows.external(Lookup, program, [name], [STRING, STRING], resources=tuple(_resources(step)))
    exists = when(is_null(problem), is_not_null(kind), fail(problem, message="", returns=BOOLEAN))
    rows = rows.append(result, exists, blame=options.text("resultfieldname"))
    if options.flag("includefiletype") and options.text("filetypefieldname"):
        rows = rows.append(step.new_field(step.resolve(options.text("filetypefieldname")), STRING), kind)
    return rows
