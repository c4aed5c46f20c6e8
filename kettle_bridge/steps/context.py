"""What a step's definition gets to work with."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, overload

from kettle_bridge.documents.element import Element
from kettle_bridge.documents.settings import Settings
from kettle_bridge.documents.transformation import StepDocument, TransformationDocument
from kettle_bridge.documents.variables import names_in, substitute
from kettle_bridge.errors import KettleBridgeError, MixedLayoutsError, Origin, StepError, UnsupportedError
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.plan.expressions import Column, Expression
from kettle_bridge.plan.operators import Operator, Values
from kettle_bridge.plan.session import Session
from kettle_bridge.plan.stream import Field, Stream, union
from kettle_bridge.values.fields import FieldHolder, new_field
from kettle_bridge.values.types import KettleType

# Variables that a running PDI always has, with values that only it knows.
PDI_ONLY_VARIABLE = re.compile(r"Internal\.(Kettle|Cluster|Slave)\.|(java|os|sun|user|file)\.")


@dataclass(frozen=True)
class Routed:
    """The result of a step that picks the hop for each row. A target that is not named gets no rows."""

    written: Stream  # every row sent to any target, in order
    targets: Mapping[str, Stream]


@dataclass(frozen=True)
class Rejection:
    """Rows for the error hop, and the values of its four extra fields."""

    rows: Stream
    count: Expression
    description: Expression
    fields: Expression
    codes: Expression


@dataclass
class Step:
    origin: Origin
    document: TransformationDocument
    definition: StepDocument
    settings: Settings
    incoming: Mapping[str, Stream]  # by the step that they come from, in the order of the hops
    has_error_hop: bool = False
    is_output: bool = False
    nested_planner: Callable[..., dict[str, Stream]] | None = None
    running: Collection[str] = ()  # the names of all steps that run
    may_have_more_fields: bool = False  # in analysis, where asking for a field that nobody declared assumes it
    offline: bool = False  # in analysis, where no connection or data file may be opened
    session: Session | None = None  # in a whole run, the one that it will run in
    fields_unknown: bool = False  # set by a step that cannot name or type all its fields offline
    started: int = 0  # when planning began, in milliseconds since 1970
    rejection: Rejection | None = None
    effects: list[Operator] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # offline: what this machine would need for a run
    _merged: dict[tuple[str, ...], Stream] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def options(self) -> Element:
        """The step's `<step>` element."""
        return self.definition.options

    @property
    def environment(self) -> Environment:
        return self.settings.environment

    @property
    def input(self) -> Stream:
        """The rows of all incoming hops. Where there is an error hop, failures on this stream are caught for it."""
        return self.input_except()

    def input_except(self, *info_steps: str | None) -> Stream:
        """The rows of all hops but those from the named steps."""
        skipped = {(name or "").lower() for name in info_steps}
        names = tuple(name for name in self.incoming if name.lower() not in skipped)
        if names not in self._merged:
            self._merged[names] = replace(self._merge(names), problems=() if self.has_error_hop else None)
        return self._merged[names]

    def input_from(self, name: str | None) -> Stream:
        for source, stream in self.incoming.items():
            if source.lower() == (name or "").lower():
                return Stream(stream.operator, stream.fields, self.origin)
        raise self.error(f"it reads from step '{name or ''}', but no enabled hop comes from there. Add the hop.")

    def constant_rows(self, holders: list[FieldHolder], rows: list[tuple[Any, ...]], repeat: int = 1) -> Stream:
        fields = tuple(Field(holder, Column(holder.type, holder.name)) for holder in holders)
        values = Values(self.origin, tuple(field.column for field in fields), tuple(rows), repeat)
        return Stream(values, fields, self.origin)

    def target(self, name: str | None) -> str | None:
        """The document's spelling of a step that an enabled hop leads to; None if no hop does."""
        return next((to for to in self.document.next(self.name) if to.lower() == (name or "").lower()), None)

    def reject(
        self, rows: Stream, *, count: Expression, description: Expression, fields: Expression, codes: Expression
    ) -> None:
        """Send these rows down the error hop, in place of the caught failures. Call it at most once."""
        self.rejection = Rejection(rows, count, description, fields, codes)

    def plan_nested(
        self, document: TransformationDocument, settings: Settings, inputs: Mapping[str, Stream], outputs: list[str]
    ) -> dict[str, Stream]:
        """Plan all steps of a sub-transformation, with these rows for its input steps, and give its outputs."""
        assert self.nested_planner
        return self.nested_planner(self, document, settings, inputs, outputs)

    def new_field(self, name: str | None, kind: KettleType, **changes: Any) -> FieldHolder:
        if not name:
            raise self.error("a new field has no name. Give it one.")
        return new_field(name, kind, self.environment, **changes)

    def type_named(self, name: str | None) -> KettleType | None:
        """The type that an option names; None if it names none."""
        if (name or "").lower() in ("internet address", "serializable"):
            raise self.unsupported(f"the type {name} is not supported")
        return KettleType.named(name)

    @overload
    def resolve(self, text: str, hex_bytes: bool = True) -> str: ...
    @overload
    def resolve(self, text: str | None, hex_bytes: bool = True) -> str | None: ...
    def resolve(self, text: str | None, hex_bytes: bool = True) -> str | None:
        """Replace variables. Use it on exactly those options where Kettle does."""
        if not text or not ("$" in text or "%%" in text):
            return text
        own = {"Internal.Step.Name": self.name, "Internal.Step.CopyNr": "0", "Internal.Step.Partition.ID": ""}
        if self.options.text("copies") not in (None, "1") and "Internal.Step." in text:
            raise self.unsupported("step variables in a step with several copies are not supported")
        try:
            resolved = substitute(text, {**self.settings.variables, **own}, hex_bytes)
        except KettleBridgeError as error:
            raise self.error(str(error)) from None
        for name in names_in(resolved):
            if PDI_ONLY_VARIABLE.match(name) or name.startswith("Internal.Step."):
                raise self.unsupported(f"only PDI knows the variable {name}; pass it as a variable")
        return resolved

    def error(self, message: str) -> StepError:
        """For settings on which Kettle fails too."""
        return self.origin.error(message)

    def unsupported(self, message: str, feature: str = "") -> UnsupportedError:
        """For settings that Kettle runs and the Arrow engine cannot reproduce."""
        return self.origin.unsupported(message, feature)

    def _merge(self, names: tuple[str, ...]) -> Stream:
        if not names:
            return self.constant_rows([], [])
        names = tuple(name for name in names if not self.incoming[name].never_has_rows) or names[:1]
        layouts = {name: [(f.name.lower(), f.type) for f in self.incoming[name].fields] for name in names}
        for name in names[1:]:
            if layouts[name] != layouts[names[0]]:
                first, other = (_layout(self.incoming[source]) for source in (names[0], name))
                raise MixedLayoutsError(
                    f"{self.origin}: mixed row layouts: '{names[0]}' sends ({first}) but '{name}' sends ({other}). "
                    "Make them alike with Select Values.",
                    self.origin.step,
                    (names[0], name),
                )
        return union([self.incoming[name] for name in names], self.origin)


def _layout(stream: Stream) -> str:
    return ", ".join(f"{field.name} {field.type}" for field in stream.fields)
