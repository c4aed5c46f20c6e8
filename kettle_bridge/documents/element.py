"""A plain XML element, read the way Kettle reads one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass(frozen=True, eq=False)
class Element:
    """Paths are tags joined by `/` and ignore case. An empty tag and a missing one both give None."""

    tag: str  # in lower case
    value: str | None = field(default=None, repr=False)  # may be a password
    children: tuple["Element", ...] = field(default=(), repr=False)

    def all(self, path: str) -> list["Element"]:
        """Every element with the last tag, below the first of each earlier one."""
        above, _, tag = path.lower().rpartition("/")
        parent = self.child(above) if above else self
        return [child for child in parent.children if child.tag == tag]

    def child(self, path: str) -> "Element":
        """The first element at `path`, or an empty one."""
        found = self.all(path)
        return found[0] if found else Element(path)

    def has(self, path: str) -> bool:
        return bool(self.all(path))

    def text(self, path: str) -> str | None:
        return next((element.value for element in self.all(path) if element.value), None)

    def flag(self, path: str, default: bool = False) -> bool:
        """Whether the text is `Y`; `default` where there is none."""
        text = self.text(path)
        return default if text is None else text.upper() == "Y"

    def integer(self, path: str, default: int) -> int:
        return to_int(self.text(path), default)

    def walk(self) -> Iterator["Element"]:
        yield self
        for child in self.children:
            yield from child.walk()


def to_int(text: str | None, default: int, bits: int = 32) -> int:
    """Kettle's reading of a whole number in a setting: anything that Java would not parse is the default."""
    if text is None or not re.fullmatch(r"[+-]?\d{1,40}", text):
        return default
    number = int(text)
    return number if -(2 ** (bits - 1)) <= number < 2 ** (bits - 1) else default
