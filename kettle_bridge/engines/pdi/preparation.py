"""Cuts a transformation down to what runs, and asks PDI for the fields at its ends. No step is started."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from kettle_bridge.documents.element import Element
from kettle_bridge.documents.install import find_install
from kettle_bridge.documents.variables import substitute
from kettle_bridge.engines.pdi.configuration import Configuration
from kettle_bridge.engines.pdi.jvm import JavaError
from kettle_bridge.engines.pdi.messages import condense
from kettle_bridge.engines.pdi.metadata import decode_fields
from kettle_bridge.engines.pdi.plugins import missing_plugins
from kettle_bridge.engines.pdi.referenced_files import Document, find_referenced_files
from kettle_bridge.engines.pdi.run import InputStep, OutputStep, PdiRun, Subgraph
from kettle_bridge.engines.pdi.runtime import Runtime
from kettle_bridge.engines.pdi.subgraph import cut
from kettle_bridge.errors import KettleBridgeError, Origin, UnsupportedError, quoted, raise_together
from kettle_bridge.planner.binding import Binding, bind
from kettle_bridge.planner.inputs import bind_input
from kettle_bridge.planner.request import Request
from kettle_bridge.planner.selection import select_steps
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import find_step_type, has_trait
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import FieldHolder, RowMeta, unused_name
from kettle_bridge.values.types import Foreign

_SINK_ID = re.compile(r"(Output|Writer|BulkLoader)(Plugin|Enhanced)?$", re.IGNORECASE)


def prepare_run(request: Request, inputs: Mapping[str, RowMeta], by_position: bool) -> PdiRun:
    if request.document.remote and b"Internal." in request.document.source:
        raise UnsupportedError(
            f"{request.document.file}: on PDI, a file that names its own folder must be local. Copy the folder first.",
            "remote file on PDI",
        )
    configuration = Configuration(
        request.settings, find_install(request.kettle_home), request.java, request.java_options
    )
    with configuration.runtime() as runtime:
        return _Preparation(request, configuration, runtime).finish(inputs, by_position)


class _Preparation:
    def __init__(self, request: Request, configuration: Configuration, runtime: Runtime) -> None:
        self.request, self.configuration, self.runtime = request, configuration, runtime
        self.document = document = request.document
        selection = select_steps(document, request.input_steps, request.output_steps)
        self.running = tuple(dict.fromkeys((*request.input_steps, *selection.running)))
        self.sinks = [name for name in request.output_steps if name not in request.input_steps and self._writes(name)]
        self.blank = {
            *self.sinks,
            *(name for name in request.input_steps if not self._pdi_knows_fields(name)),
            *(name for name in self.running if has_trait(document.steps[name].type, Trait.MAPPING_OUTPUT)),
        }
        self.working = [
            document.steps[name] for name in self.running if name not in {*self.blank, *request.input_steps}
        ]
        options = [step.options for step in self.working]
        referenced_files, self.inner = find_referenced_files(document, options, request.settings.variables)
        unfed = [
            Origin(document.file, step.name).error("it gets its rows from outside. Name it as an input step too.")
            for step in self.working
            if has_trait(step.type, Trait.FED_BY_CALLER) and not document.previous(step.name)
        ]
        raise_together([*selection.problems, *unfed, *missing_plugins(runtime, document, self.working, self.inner)])
        xml = cut(document, self.running, self.blank, request.input_steps)
        self.subgraph = Subgraph(xml, configuration.variables(document), referenced_files)

    def finish(self, inputs: Mapping[str, RowMeta], by_position: bool) -> PdiRun:
        foreign = [holder.type for meta in inputs.values() for holder in meta if isinstance(holder.type, Foreign)]
        try:
            with self.subgraph.loaded(self.runtime) as run:
                input_steps = {
                    name: self._input_step(run, name, inputs[name], by_position) for name in self.request.input_steps
                }
                written = {name: self._written(run, name, foreign) for name in self.request.output_steps}
        except JavaError as error:
            raise self._load_error(error) from None
        output_steps = {
            name: self._output_step(name, RowMeta(holder for holder, _ in written[name])) for name in written
        }
        untouched = self._untouched(input_steps)
        passed_through = {
            (name, at): untouched[key]
            for name, output_step in output_steps.items()
            for at, (holder, maker) in enumerate(written[name][column] for column in output_step.columns)
            if (key := (maker, holder.name, holder.type)) in untouched
        }
        pure_steps = tuple(name for name in self.running if name not in output_steps and self._only_feeds_others(name))
        return PdiRun(
            self.document.file,
            self.configuration,
            self.subgraph,
            self.running,
            pure_steps,
            input_steps,
            output_steps,
            passed_through,
        )

    def _only_feeds_others(self, name: str) -> bool:
        kind = find_step_type(self.document.steps[name].type)
        is_pure = kind is not None and not kind.written_fields and Trait.HAS_EFFECTS not in kind.traits
        return (is_pure and bool(self.request.output_steps)) or name in self.request.input_steps

    def _pdi_knows_fields(self, name: str) -> bool:
        """Whether PDI can say what an input step declares, from the file alone."""
        step = self.document.steps[name]
        kind = find_step_type(step.type)
        is_source = not self.document.previous(name) or bool(kind and kind.declared_fields)
        looks_outside = has_trait(step.type, Trait.OPENS_FOR_FIELDS) or step.options.has("connection")
        return is_source and not looks_outside and bool(self.runtime.plugin("step", step.type))

    def _writes(self, name: str) -> bool:
        step = self.document.steps[name]
        kind, plugin = find_step_type(step.type), self.runtime.plugin("step", step.type)
        if step.type == "JsonOutput" and step.options.text("operation_type") == "outputvalue":
            return False
        if kind and (kind.written_fields or Trait.HAS_EFFECTS not in kind.traits):
            return bool(kind.written_fields)
        return bool((plugin and plugin.writes) or _SINK_ID.search(step.type))

    def _bindings(self, run: Any, name: str, host: RowMeta, by_position: bool) -> list[Binding]:
        """Columns bind as on the Arrow engine. For a source that it does not know, PDI names the fields."""
        step, origin, settings = self.document.steps[name], Origin(self.document.file, name), self.request.settings
        with suppress(UnsupportedError):
            return bind_input(self.document, name, settings, host, by_position)
        if name in self.blank:
            raise origin.unsupported(
                f"your PDI cannot say offline which fields a {step.type} step declares. "
                "Install its plugin, or name the next step as the input.",
                step.type,
            )
        fields = decode_fields(self._ask(run.declaredBy, name), origin, settings.environment)
        # A source's own additions, such as the file's name or a row number, are not asked of the host.
        listed = {part.value for part in step.options.child("fields").walk() if part.value}
        listed |= {substitute(text, settings.variables) for text in listed}
        return bind(origin, RowMeta(holder for holder, _ in fields if holder.name in listed), host, by_position)

    def _input_step(self, run: Any, name: str, host: RowMeta, by_position: bool) -> InputStep:
        bindings = self._bindings(run, name, host, by_position)
        input_step = InputStep(
            RowMeta(binding.holder for binding in bindings),
            tuple(binding.column for binding in bindings),
            RowMeta(host[binding.column].changed(name=binding.holder.name) for binding in bindings),
        )
        input_step.attach(run, name)
        return input_step

    def _written(self, run: Any, name: str, foreign: list[Foreign]) -> list[tuple[FieldHolder, str | None]]:
        try:
            with self.runtime.jvm.calling():
                table = run.fieldsOf(name)
        except JavaError:
            for step in self.running:  # The first that cannot name its fields is to blame.
                self._ask(run.fieldsOf, step)
            raise
        return decode_fields(table, Origin(self.document.file, name), self.request.settings.environment, foreign)

    def _output_step(self, name: str, written: RowMeta) -> OutputStep:
        definition, origin = self.document.steps[name], Origin(self.document.file, name)
        kind = find_step_type(definition.type)
        if name not in self.sinks or kind is None or kind.written_fields is None:
            return OutputStep(written, written, tuple(range(len(written))))
        step = Step(origin, self.document, definition, self.request.settings, {})
        columns: dict[str, int] = {}
        for source, label in kind.written_fields(step, written.names):
            column = written.position(source)
            if column is None:
                raise origin.error(f"there is no field '{source}'; its rows have {quoted(written.names)}.")
            columns[unused_name(label, columns)] = column
        fields = RowMeta(written[column].changed(name=label) for label, column in columns.items())
        return OutputStep(written, fields, tuple(columns.values()))

    def _untouched(self, input_steps: Mapping[str, InputStep]) -> dict[tuple[object, ...], tuple[str, int]]:
        """The host's columns that no step which could change them mentions, by input step, field name and type."""
        elements = [
            step.options.child("fields/meta") if step.type == "SelectValues" else step.options
            for step in self.working
            if not has_trait(step.type, Trait.KEEPS_VALUES)
        ]
        words = _all_text(elements, self.inner)
        return {
            (name, holder.name, holder.type): (name, column)
            for name, input_step in input_steps.items()
            for holder, column, arriving in zip(input_step.fields, input_step.columns, input_step.arriving, strict=True)
            if holder.type == arriving.type and not re.search(rf"(?<!\w){re.escape(holder.name.lower())}(?!\w)", words)
        }

    def _ask(self, method: Any, step: str) -> str:
        try:
            with self.runtime.jvm.calling():
                return str(method(step))
        except JavaError as error:
            raise Origin(self.document.file, step).error(condense(str(error))) from None

    def _load_error(self, error: JavaError) -> KettleBridgeError:
        """PDI does not say which step it could not read, so each is tried alone."""
        for name in (None, *self.running):
            alone = replace(self.subgraph, xml=cut(self.document, [name] if name else [], self.blank))
            try:
                with alone.loaded(self.runtime):
                    pass
            except JavaError as own:
                if name is None:
                    break
                return Origin(self.document.file, name).error(f"PDI cannot load it: {condense(str(own))}")
        return KettleBridgeError(f"{self.document.file}: PDI cannot load it: {condense(str(error))}")


def _all_text(elements: Iterable[Element], documents: Iterable[Document]) -> str:
    roots = [*elements, *(document.root for document in documents)]
    return "\n".join(part.value for root in roots for part in root.walk() if part.value).lower()
