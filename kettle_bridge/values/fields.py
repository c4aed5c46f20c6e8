"""A field's name, type and formats, and a row's list of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from kettle_bridge.errors import KettleBridgeError, quoted
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.values.types import (
    BIGNUMBER,
    BINARY,
    BOOLEAN,
    DATE,
    INTEGER,
    NUMBER,
    STRING,
    TIMESTAMP,
    Foreign,
    KettleType,
)


@dataclass(frozen=True)
class FieldHolder:
    """One field's metadata: Kettle's ValueMeta. The type may be given by name, as in `FieldHolder("id", "Integer")`."""

    name: str
    type: KettleType | Foreign
    length: int = -1
    precision: int = -1
    mask: str | None = None
    decimal_symbol: str | None = None  # None: the locale's, as for the next two
    grouping_symbol: str | None = None
    currency_symbol: str | None = None
    trim: str = "none"  # or left, right, both
    encoding: str | None = None
    date_lenient: bool = False
    date_locale: str | None = None  # None: the environment's
    date_timezone: str | None = None
    lenient_number: bool = False
    output_padding: bool = False
    case_insensitive: bool = False
    sorted_descending: bool = False
    # A Date made from a Timestamp. Kettle may still hold its microseconds, which are lost here.
    was_timestamp: bool = field(default=False, repr=False)
    # A Date as a database gave it. Kettle holds a java.sql.Timestamp, which Java writes in another way.
    from_database: bool = field(default=False, repr=False)
    environment: Environment = field(default=Environment(), repr=False)
    # Under lazy conversion, the String field whose formats read the file's text.
    storage: "FieldHolder | None" = field(default=None, repr=False)
    # The mask, or "", of a reader that can be lazy, even if it is not. Kettle rounds a Number by no other mask.
    stored_mask: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.type, (KettleType, Foreign)):
            kind = KettleType.named(str(self.type))
            if kind is None:
                raise KettleBridgeError(f"field '{self.name}': no type '{self.type}'; use one of {quoted(KettleType)}")
            object.__setattr__(self, "type", kind)

    def changed(self, **changes: Any) -> "FieldHolder":
        return replace(self, **changes)


_DEFAULT_MASKS: dict[KettleType | Foreign, str] = {
    INTEGER: "####0;-####0",
    NUMBER: "####0.0#########;-####0.0#########",
    BIGNUMBER: "######0.0###################;-######0.0###################",
    DATE: "yyyy/MM/dd HH:mm:ss.SSS",
    TIMESTAMP: "yyyy/MM/dd HH:mm:ss.SSSSSSSSS",
}


def default_mask(kind: KettleType | Foreign, environment: Environment) -> str:
    """For a type of numbers or dates."""
    return environment.get(f"KETTLE_DEFAULT_{str(kind).upper()}_FORMAT") or _DEFAULT_MASKS[kind]


def new_field(name: str, kind: KettleType | Foreign, environment: Environment, **changes: Any) -> FieldHolder:
    """A field with the formats that Kettle gives a newly made one, then `changes`."""
    defaults = {
        "mask": default_mask(kind, environment) if kind in (INTEGER, NUMBER, BIGNUMBER) else None,
        "decimal_symbol": "." if kind is BIGNUMBER else None,
        "lenient_number": environment.flag("KETTLE_LENIENT_STRING_TO_NUMBER_CONVERSION"),
    }
    return FieldHolder(name, kind, environment=environment, **{**defaults, **changes})


def precision_of(holder: FieldHolder) -> int:
    """The precision that a field passes on. For these types Kettle ignores the one that was set."""
    return 0 if holder.type in (INTEGER, BINARY) else -1 if holder.type in (STRING, BOOLEAN) else holder.precision


def retyped(holder: FieldHolder, kind: KettleType) -> FieldHolder:
    """Kettle's `cloneValueMeta` to another type, which keeps most formats."""
    if holder.type is kind:
        return holder
    return holder.changed(
        type=kind,
        precision=precision_of(holder),
        currency_symbol=None,
        output_padding=False,
        sorted_descending=False,
        was_timestamp=False,
        from_database=False,
        storage=None,
    )


class RowMeta(tuple[FieldHolder, ...]):
    """The fields of a row, in order. Names are matched ignoring case."""

    @property
    def names(self) -> list[str]:
        return [holder.name for holder in self]

    def position(self, name: str | None) -> int | None:
        return position_of(name, self.names)


def position_of(name: str | None, names: Iterable[str]) -> int | None:
    wanted = (name or "").lower()
    return next((at for at, other in enumerate(names) if other.lower() == wanted), None)


def unused_name(name: str, names: Iterable[str]) -> str:
    """Kettle's name for a field that joins these: `name`, else `name_1`, `name_2` and so on."""
    taken = {other.lower() for other in names}
    candidate, number = name, 0
    while candidate.lower() in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate
