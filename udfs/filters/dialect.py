"""A host's language: its types, its schemas, and the script that calls the filter."""

import argparse
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import pyarrow as pa

from kettle_bridge.engines.host_columns import kettle_type
from kettle_bridge.errors import KettleBridgeError, UnsupportedError, quoted
from kettle_bridge.plan.partitioning import Partitioning
from kettle_bridge.udfs.filters.formats import Format
from kettle_bridge.udfs.filters.shipping import ShippedFile
from kettle_bridge.values.fields import unused_name
from kettle_bridge.values.types import DATE, TIMESTAMP, KettleType

_PLAIN_WORD = re.compile(r"[\w./=:,+@%-]+")
_QUOTABLE = re.compile(r"[\w./=:,+@%()<>\[\]{} ~-]+")


@dataclass(frozen=True)
class Call:
    """The columns, grouping, command and files that a printed script names."""

    sent: pa.Schema
    returned: pa.Schema
    partitioning: Partitioning
    command: Sequence[str]
    files: Sequence[ShippedFile]


# Texts that differ only in case agree in their other ASCII letters and digits. I, K and S also have forms beyond ASCII.
NOT_IN_CASELESS_KEY = "[^0-9A-HJL-RT-Za-hjl-rt-z]"


class Dialect(ABC):
    program: ClassVar[str]
    summary: ClassVar[str]
    schema_example: ClassVar[str]
    field_pattern: ClassVar[re.Pattern[str]]  # gives a field's name and type
    # By name, the usual one first.
    types: Mapping[str, pa.DataType]
    # What the host sends for a field that the input step declares.
    declared_types: Mapping[KettleType, pa.DataType]
    format: Format
    unpacks_local_archives: ClassVar[
        bool
    ]  # whether the host puts a local file into the distributed cache as an archive
    has_offsets: bool  # whether dates are instants, rather than the wall clock

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.order = [term.strip() for term in arguments.order_by.split(",")] if arguments.order_by else []
        if not all(re.fullmatch(r"(?i)(\w+(::\w+)*|`\w+`)( +(asc|desc))?", term) for term in self.order):
            raise KettleBridgeError("--order-by takes column names, as in 'day, amount DESC'.")

    @staticmethod
    @abstractmethod
    def add_options(parser: argparse.ArgumentParser) -> None: ...

    @abstractmethod
    def further_type(self, text: str) -> pa.DataType | None:
        """A type with parameters or parts, which `types` cannot list."""

    @abstractmethod
    def returns_nested(self, text: str) -> bool:
        """Whether a value of this array, map or struct type comes back as it was sent."""

    @abstractmethod
    def key(self, name: str, host: pa.DataType) -> str:
        """An expression that is equal wherever Kettle's values of the column are."""

    @abstractmethod
    def caseless_key(self, text: str) -> str:
        """An expression that is equal wherever texts differ only in case."""

    def keys(self, call: Call, names: Sequence[str]) -> list[str]:
        """What to group the rows by, given the script's name for each column; nothing if all must meet."""
        exact, caseless = call.partitioning.keys, call.partitioning.caseless_keys
        places = [call.sent.names.index(key) for key in exact or caseless]
        keys = [self.key(names[at], call.sent.types[at]) for at in places]
        return keys if exact else list(map(self.caseless_key, keys))

    @abstractmethod
    def script(self, call: Call) -> str: ...

    def parse_schema(self, text: str) -> pa.Schema:
        text = text.strip()
        columns = []
        for part in _outer_parts(text[1:-1] if text.startswith("(") and text.endswith(")") else text):
            field = self.field_pattern.fullmatch(part.strip())
            if field is None:
                raise KettleBridgeError(f"--schema: cannot read '{part}'. Write it as in '{self.schema_example}'.")
            name, kind = field["name"].strip("`"), " ".join((field["type"] or "").split())
            host = self.types.get(kind.lower()) or self.further_type(kind)
            if host is None:
                raise KettleBridgeError(f"--schema: '{name}' has no type '{kind}'; use one of {quoted(self.types)}.")
            columns.append((name, host))
        return pa.schema(columns)

    def returned_type(self, column: pa.Field) -> pa.DataType:
        """The type in which the host gets an output field."""
        kind = kettle_type(column.type)
        if isinstance(kind, KettleType):
            usual = self.declared_types[TIMESTAMP if kind is DATE else kind]
            return column.type if column.type in self.types.values() else usual
        text = column.type.field(0).name if pa.types.is_struct(column.type) else str(column.type)
        if column.type != nested_type(text) or not self.returns_nested(text):
            raise UnsupportedError(
                f"field '{column.name}' is a {text}, which {self.format.host} would not read back as it was. "
                "Send its parts as columns, or remove it with a Select Values step.",
                "nested column",
            )
        return column.type

    def type_name(self, host: pa.DataType) -> str:
        if pa.types.is_struct(host):
            return str(host.field(0).name)
        return next(name for name, listed in self.types.items() if listed == host)


def nested_type(text: str) -> pa.DataType:
    """A type that Kettle lacks. Its values follow the rows as the host wrote them."""
    return pa.struct([(text, pa.binary())])


def distinct_names(names: Iterable[str]) -> list[str]:
    distinct: list[str] = []
    for name in names:
        distinct.append(unused_name(name, distinct))
    return distinct


def command_line(words: Iterable[str], quote: str) -> str:
    """Each host takes a command apart by rules of its own, and none can escape a character."""
    return " ".join(word if _PLAIN_WORD.fullmatch(word) else quote + quotable(word) + quote for word in words)


def checked_name(name: str, option: str) -> str:
    if not re.fullmatch(r"[A-Za-z][\w.]*", name, re.ASCII):
        raise KettleBridgeError(f"{option} is {name!r}. Give a name of letters, digits and underscores.")
    return name


def quotable(text: str) -> str:
    if not _QUOTABLE.fullmatch(text):
        raise KettleBridgeError(
            f"{text!r} cannot be quoted in a script. Pass --build with a plain path: its file holds all the options."
        )
    return text


def _outer_parts(text: str) -> Iterator[str]:
    """What stands between the commas that are outside all brackets."""
    depth = start = 0
    for mark in re.finditer(r"`[^`]*`|[][(){}<>,]", text):
        depth += (mark[0] in "([{<") - (mark[0] in ")]}>")
        if mark[0] == "," and depth == 0:
            yield text[start : mark.start()]
            start = mark.end()
    if depth:
        raise KettleBridgeError(f"--schema: the brackets in '{text}' do not match.")
    yield text[start:]
