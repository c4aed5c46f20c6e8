"""Compares the identities of datasources, which may hold variables that have no value."""

import re
from dataclasses import dataclass

from kettle_bridge.lineage.graph import FILE, TABLE, Node

_VARIABLE = re.compile(r"\$\{[^}]*\}|%%.*?%%")
_SCOPE = re.compile(r"(?is) \(in (?:(?! \(in ).)*\.k(?:tr|jb)(?:, call \d+)?\)$")
_ANY = "\0"  # stands for any text
# In a file's name: a date that the step adds, or the part of a mask from its first special character to its last.
_OPEN_IN_A_FILE_NAME = re.compile(r"\{(?:date|time|number)\}|(?:\.[*+]|[\[(^*?]|\\[dws])(?:.*[*+?\])}$|])?")
_NAMED_ELSEWHERE = ("jndi://", "connection://")
_THIS_MACHINE = re.compile(r"(?<=://)(?:localhost|127\.0\.0\.1)(?=[:;]|$)")


def scoped(identity: str, scope: str) -> str:
    """An identity that holds only within one call of one file."""
    return f"{identity} (in {scope})"


def unscoped(identity: str) -> str:
    return _SCOPE.sub("", identity)


def is_name_known(identity: str, is_table: bool) -> bool:
    """Whether any variable is only in the server, database, schema or folder."""
    return _ANY not in re.split(r"[/.]" if is_table else "/", _VARIABLE.sub(_ANY, identity))[-1]


@dataclass(frozen=True)
class Pattern:
    """What is known of an identity. Each part is the pieces of text between those that are unknown."""

    name: tuple[str, ...]
    place: tuple[tuple[str, ...], ...] = ()

    def may_match(self, other: "Pattern") -> bool:
        return _may_match(self.name, other.name) and all(map(_may_match, self.place, other.place))


def pattern_of(datasource: Node) -> Pattern:
    identity = unscoped(datasource.properties["identity"])
    text = _VARIABLE.sub(_ANY, identity) or _ANY
    if datasource.type == TABLE:
        server, _, qualified = text.replace("*", _ANY).rpartition("/")
        schema, _, name = qualified.rpartition(".")
        if server.startswith(_NAMED_ELSEWHERE):
            schema = _ANY + schema
        elif name.startswith(_ANY) and "." in schema:  # the variable may hold a schema too
            schema = f"{schema.rpartition('.')[0]}.{_ANY}"
        return Pattern(_pieces(name or _ANY), (_server(server), _pieces(schema)))
    if datasource.type == FILE:
        folder, slash, name = text.replace("\\.", ".").rpartition("/")
        text = folder + slash + _OPEN_IN_A_FILE_NAME.sub(_ANY, name)
        if not re.match(rf"/|[\w.+-]+:|{_ANY}", text):  # relative to wherever the run starts
            text = f"{_ANY}/{text.lstrip('./')}"
    return Pattern(_pieces(text))


def may_hold(connection: Node, table: Pattern) -> bool:
    """Whether SQL on a connection may reach a table."""
    address = _VARIABLE.sub(_ANY, connection.properties.get("address") or _ANY)
    server = re.sub(r"(?s)(://[^/]+)/.*", r"\1", address)
    return _may_match(_server(server), table.place[0])


def _server(text: str) -> tuple[str, ...]:
    return _pieces(_ANY if text.startswith(_NAMED_ELSEWHERE) or "://" not in text else _THIS_MACHINE.sub(_ANY, text))


def _pieces(text: str) -> tuple[str, ...]:
    return tuple(text.split(_ANY))


def _may_match(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    if len(one) > len(other):
        one, other = other, one
    if len(other) == 1:
        return one == other
    if len(one) > 1:
        starts_agree = one[0].startswith(other[0]) or other[0].startswith(one[0])
        return starts_agree and (one[-1].endswith(other[-1]) or other[-1].endswith(one[-1]))
    (text,), (first, *middle, last) = one, other
    if not text.startswith(first):
        return False
    rest = text[len(first) :]
    for piece in middle:
        if piece not in rest:
            return False
        rest = rest[rest.index(piece) + len(piece) :]
    return rest.endswith(last)
