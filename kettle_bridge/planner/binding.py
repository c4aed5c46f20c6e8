"""Matches a host's columns to the fields that an input step declares."""

from dataclasses import dataclass

from kettle_bridge.errors import Origin, quoted
from kettle_bridge.values.fields import FieldHolder, RowMeta, unused_name
from kettle_bridge.values.types import Foreign


@dataclass(frozen=True)
class Binding:
    column: int  # in the host's rows
    holder: FieldHolder  # where its type is not the column's, the value is converted with its formats


def bind(origin: Origin, declared: RowMeta, host: RowMeta, by_position: bool) -> list[Binding]:
    """The fields that leave the input step: the declared ones, then the host's other columns."""
    columns = _by_position(origin, declared, host) if by_position else _by_name(origin, declared, host)
    bindings = [Binding(column, holder) for column, holder in zip(columns, declared, strict=True)]
    for binding in bindings:
        if isinstance(host[binding.column].type, Foreign):
            raise origin.error(
                f"field '{binding.holder.name}' must be a {binding.holder.type}, but its column is a "
                f"{host[binding.column].type}, for which Kettle has no type. Convert it in the host first."
            )
    for column, holder in enumerate(host):
        if column not in columns:
            name = unused_name(holder.name, (binding.holder.name for binding in bindings))
            bindings.append(Binding(column, holder.changed(name=name)))
    return bindings


def _by_position(origin: Origin, declared: RowMeta, host: RowMeta) -> list[int]:
    if declared and len(host) != len(declared):
        raise origin.error(
            f"it takes {len(declared)} fields, {quoted(declared.names)}, but got {len(host)} columns. "
            "Pass one for each, in that order."
        )
    return list(range(len(declared)))


def _by_name(origin: Origin, declared: RowMeta, host: RowMeta) -> list[int]:
    columns, missing = [], []
    for name in declared.names:
        alike = [at for at, other in enumerate(host.names) if other.lower() == name.lower()]
        matches = [at for at in alike if host[at].name == name] or alike
        if len(matches) > 1:
            raise origin.error(f"several columns match field '{name}': {quoted(host[at].name for at in matches)}.")
        columns += matches
        missing += [] if matches else [name]
    if missing:
        raise origin.error(
            f"the input has no column for {quoted(missing)}; its columns are {quoted(host.names)}. Add or rename them."
        )
    return columns
