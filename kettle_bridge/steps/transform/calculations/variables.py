"""Replacing the variables in a field's value."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from kettle_bridge.documents.variables import names_in, substitute
from kettle_bridge.errors import KettleBridgeError, RowError, UnsupportedError
from kettle_bridge.plan.expressions import function
from kettle_bridge.values.types import STRING


@dataclass(frozen=True, eq=False)
class Variables:
    values: Mapping[str, str] = field(repr=False)  # may hold passwords


@function(STRING)
def substitute_variables(text: str, *, variables: Variables) -> str:
    try:
        resolved = substitute(text, variables.values, True)
    except KettleBridgeError as error:
        raise RowError(str(error)) from None
    for name in names_in(resolved):
        if name.startswith(("Internal.", "java.", "os.", "sun.", "user.", "file.")):
            raise UnsupportedError(f"only PDI knows the variable {name}; pass it as a variable")
    return resolved
