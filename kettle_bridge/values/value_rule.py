"""What a step that reads files does to a field's text before it converts it."""

from dataclasses import dataclass, field

from kettle_bridge.jdk.environment import Environment
from kettle_bridge.values.conversion import from_text
from kettle_bridge.values.fields import new_field
from kettle_bridge.values.types import STRING


@dataclass(frozen=True)
class ValueRule:
    trim: str = "none"
    null_if: str | None = None
    default: str | None = None
    repeats: bool = False
    # Text File Input's own, since its second generation: text that is exactly `null_if` is null even in a String.
    nulls_text: bool = False
    environment: Environment = field(default_factory=Environment)

    @property
    def changes_text(self) -> bool:
        return self.trim != "none" or bool(self.null_if or self.default)

    def apply(self, text: str | None) -> str | None:
        holder = new_field("text", STRING, self.environment, trim=self.trim)
        text = None if self.nulls_text and text == self.null_if else text
        return from_text(text, holder, holder, self.null_if, self.default, self.trim)
