"""What the user asked to run."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from kettle_bridge.documents.settings import Settings
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.plan.session import Session


@dataclass(frozen=True)
class Request:
    document: TransformationDocument
    settings: Settings
    input_steps: tuple[str, ...]  # spelled as in the document
    output_steps: tuple[str, ...]  # none: the whole file runs
    engine: str = "auto"
    bignumber: tuple[int, int] | str = (38, 18)
    kettle_home: str | None = None
    java: str | None = None
    java_options: tuple[str, ...] = ()
    # For steps whose behaviour cannot be known: the fields that they are keyed by, or none if they go row by row.
    declared_keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    session: Session | None = None  # of a whole run, if its steps may start before they are planned
