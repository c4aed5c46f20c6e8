"""All that a script can learn of where it runs."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from kettle_bridge.documents.database import Connection
from kettle_bridge.errors import UnsupportedError
from kettle_bridge.jdk.environment import Environment


@dataclass(frozen=True)
class Surroundings:
    environment: Environment
    step: str
    variables: Mapping[str, str] = field(repr=False)
    unknowable: str  # a pattern for the variables that only PDI has
    redact: Callable[[str], str] = field(repr=False)
    connections: Mapping[str, Connection] = field(default_factory=dict)  # for `fireToDB`, by name in lower case

    def variable(self, name: str) -> str | None:
        if name not in self.variables and re.match(self.unknowable, name):
            raise UnsupportedError(f"only PDI knows the variable {name}; pass it as a variable", "PDI's own variable")
        return self.variables.get(name)
