"""Reads a command line as PDI's scripts do: -file=X, -file:X, -file X, and each with / for -."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from kettle_bridge.errors import KettleBridgeError


@dataclass
class PdiFlags:
    values: dict[str, str] = field(default_factory=dict)
    parameters: dict[str, str] = field(default_factory=dict)
    rest: list[str] = field(default_factory=list)

    def is_on(self, name: str) -> bool:
        return self.values.get(name, "").upper() in ("Y", "TRUE")


def read_flags(words: Sequence[str], with_values: Collection[str], switches: Collection[str]) -> PdiFlags:
    flags, pending = PdiFlags(), [word for word in words if word]
    while pending:
        word = pending.pop(0)
        name, value = _flag_in(word.strip(), {*with_values, *switches})
        if name is None:
            flags.rest.append(word)
            continue
        if value is None and name not in switches and not pending:
            raise KettleBridgeError(f"-{name} needs a value. Write -{name}=VALUE.")
        value = value if value is not None else "Y" if name in switches else pending.pop(0)
        if name == "param":
            key, equals, text = value.partition("=")
            if not key or not equals:
                raise KettleBridgeError("-param needs a name and a value. Write -param:NAME=VALUE.")
            flags.parameters.setdefault(key.strip(), text)
        else:
            flags.values[name] = value
    return flags


def _flag_in(word: str, names: Collection[str]) -> tuple[str | None, str | None]:
    if word[:1] in ("-", "/"):
        for separator in "=:":
            name, found, value = word[1:].partition(separator)
            if name in names:
                return name, value if found else None
    return None, None
