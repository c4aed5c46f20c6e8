"""Values looked up in a constant table."""

from dataclasses import dataclass
from functools import cached_property

from kettle_bridge.plan.expressions import function
from kettle_bridge.values.types import STRING


@dataclass(frozen=True)
class TextTable:
    pairs: tuple[tuple[str, str | None], ...]  # no key twice

    def __repr__(self) -> str:
        return repr(self.entries)

    @cached_property
    def entries(self) -> dict[str, str | None]:
        return dict(self.pairs)


@function(STRING, takes_nulls=True, can_fail=False)
def map_text(text: str | None, *, table: TextTable, default: str | None) -> str | None:
    """Null is looked up as empty text."""
    return table.entries.get(text or "", default)
