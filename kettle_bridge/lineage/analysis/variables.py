"""The values of variables, as far as they are known without a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from kettle_bridge.documents.secrets import is_secret_name
from kettle_bridge.documents.variables import names_in, substitute
from kettle_bridge.lineage.graph import Node


@dataclass(frozen=True)
class RunTimeValue:
    """The value of a variable that only a run decides, perhaps from these fields."""

    fields: tuple[Node, ...] = ()


Value = str | RunTimeValue


@dataclass(frozen=True)
class Assignment:
    value: Value
    levels: int  # how many jobs, from the nearest outwards, see it


@dataclass(frozen=True, eq=False)
class Variables:
    """A secret one is never among the `known`, so it stays `${NAME}` wherever it is used."""

    known: Mapping[str, str] = field(default_factory=dict, repr=False)
    at_run_time: Mapping[str, RunTimeValue] = field(default_factory=dict)

    def get(self, name: str) -> Value | None:
        return self.known.get(name, self.at_run_time.get(name))

    def resolve(self, text: str) -> str:
        return substitute(text, self.known) if "$" in text or "%%" in text else text

    def value_of(self, text: str) -> Value:
        resolved = self.resolve(text)
        return RunTimeValue(self.fields_in(resolved)) if names_in(resolved) else resolved

    def fields_in(self, text: str) -> tuple[Node, ...]:
        """The fields that the variables in a text were set from."""
        return tuple(node for name in names_in(text) for node in self.at_run_time.get(name, RunTimeValue()).fields)

    def updated(self, values: Mapping[str, Value]) -> "Variables":
        known, at_run_time = dict(self.known), dict(self.at_run_time)
        for name, value in values.items():
            known.pop(name, None)
            at_run_time.pop(name, None)
            if isinstance(value, RunTimeValue):
                at_run_time[name] = value
            elif not is_secret_name(name):
                known[name] = value
        return Variables(known, at_run_time)

    def agreed_with(self, other: "Variables") -> "Variables":
        """What holds whichever of two ways a job took."""
        disputed: dict[str, Value] = {}
        for name in {**self.known, **other.known, **self.at_run_time, **other.at_run_time}:
            values = (self.get(name), other.get(name))
            if values[0] != values[1]:
                fields = (node for value in values if isinstance(value, RunTimeValue) for node in value.fields)
                disputed[name] = RunTimeValue(tuple(dict.fromkeys(fields)))
        return self.updated(disputed)
