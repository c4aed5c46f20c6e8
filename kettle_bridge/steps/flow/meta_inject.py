"""Metadata Injection: rows fill in the options of a template, which then runs as a file of its own."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any, NamedTuple

import pyarrow as pa

from kettle_bridge.connectors.files.locations import locate
from kettle_bridge.connectors.files.staging import staged_files
from kettle_bridge.documents.transformation import TransformationDocument, transformation_from
from kettle_bridge.errors import Origin, RowError
from kettle_bridge.plan.caller import ChildCall
from kettle_bridge.plan.collecting import batch_of
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.expressions import Literal
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.session import Session
from kettle_bridge.plan.stream import Stream, union
from kettle_bridge.steps.common.calls import call_resources, called_transformation, columns_as_planned
from kettle_bridge.steps.common.job_steps import listed_meta, require_whole_run, rows_at_end, with_fields
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.flow.injection_keys import FLAGS, KEYS, NEW_LINES, REPLACES_TABLES
from kettle_bridge.steps.registry import find_step_type, has_trait, step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import RowMeta
from kettle_bridge.values.types import INTEGER, STRING

_COLLECTOR = "Rows for Metadata Injection"


class _Target(NamedTuple):
    step: str
    type: str
    path: str
    constant: str | None  # None where rows give the values


@dataclass(frozen=True)
class _Injection:
    origin: Origin
    template: TransformationDocument
    targets: tuple[_Target, ...]
    variables: Mapping[str, str] = field(repr=False)
    parameters: Mapping[str, str] = field(repr=False)  # the caller's, with their defaults; they replace the template's
    runs: bool
    read_step: str | None
    fields: RowMeta | None  # of the rows that go on; None if no step takes them
    saved_as: str | None

    def __call__(self, session: Session, batches: list[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Each row has the number of a target, and a value for it."""
        from lxml import etree

        root = etree.fromstring(self.template.source, etree.XMLParser(resolve_entities=False, no_network=True))
        values: list[list[str | None]] = [[] for _ in self.targets]
        for batch in batches:
            for number, value in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                values[number].append(value)
        _inject(root, self.targets, values)
        if self.saved_as:
            writer = staged_files(session).open(self.origin, locate(self.saved_as))
            writer.write(etree.tostring(self._to_save(root), encoding="UTF-8", xml_declaration=True))
            writer.close()
        if not self.runs:
            return
        _collect_rows(root, self.read_step if self.fields is not None else None)
        document = replace(
            transformation_from(etree.tostring(root), self.template.path), directory=self.template.directory
        )
        call = ChildCall(self.origin.step, document, dict(self.variables), passed=tuple(self.parameters))
        child = session.caller.run(call)
        if child.result.errors:
            raise RowError(f"the transformation that it filled in failed: {child.failure}")
        for part in child.result.rows if self.fields is not None else ():
            yield batch_of(columns_as_planned(self.fields or RowMeta(), part), part.batch.num_rows)

    def _to_save(self, root: Any) -> Any:
        """Kettle names the saved transformation after its file, and declares the caller's parameters in it."""
        saved = deepcopy(root)
        _set(saved, "info/name", PurePath(self.saved_as or "").name.replace(".ktr", ""))
        declared = _node(saved, "info/parameters")
        declared[:] = [node for node in declared if node.findtext("name") not in self.parameters]
        for name, default in self.parameters.items():
            declared.append(declared.makeelement("parameter"))
            _set(declared[-1], "name", name)
            _set(declared[-1], "default_value", default)
        return saved


def _resources(step: Step) -> Iterator[Resource]:
    yield from call_resources(step)
    if name := step.resolve(step.options.text("target_file")):
        yield Resource(Access.WRITE, "file", name)


@step_type(
    "MetaInject",
    "ETL Metadata Injection",
    limits=f"Targets other than the main options of {', '.join(KEYS)}. Streaming rows into the template. "
    "Reading rows whose fields or formats differ from those that the step lists.",
    traits=Trait.HAS_EFFECTS | Trait.CALLS_FILE | Trait.OPENS_FOR_FIELDS,
    resources=_resources,
)
def metadata_injection(step: Step) -> Stream:
    require_whole_run(step)
    options, template = step.options, called_transformation(step)
    if step.document.find(options.text("stream_source_step")) and options.text("stream_target_step"):
        raise step.unsupported("streaming rows into the template is not supported", "MetaInject: streaming")
    for each in template.steps.values():
        if template.takes_part(each.name) and not getattr(find_step_type(each.type), "plan", None):
            raise step.unsupported(f"only PDI can run the template's step of type {each.type}", each.type)
    targets, feeds = _mappings(step, template)
    read_step = _read_step(step, template)
    fields = listed_meta(step, options.all("source_output_fields/source_output_field"), prefix="source_output_field_")
    if read_step and not fields:
        raise step.unsupported("reading the template's rows is supported only if the step lists their fields")
    parameters = {**dict.fromkeys(step.settings.passed, ""), **step.document.parameters}
    own = {name: default for name, default in template.parameters.items() if name not in parameters}
    variables = {**step.settings.variables, **own}
    saved_as = step.resolve(options.text("target_file"))
    injection = _Injection(
        step.origin,
        template,
        targets,
        variables,
        parameters,
        not options.flag("no_execution"),
        read_step,
        fields if read_step else None,
        saved_as,
    )
    step.effects += [rows.operator for rows in step.incoming.values()]
    fed = union(feeds or [step.constant_rows([], [])], step.origin, in_turn=True)
    holders = fields if read_step else RowMeta()
    arguments, types = [each.value for each in fed.fields], [holder.type for holder in holders]
    rows, columns = rows_at_end(fed, injection, arguments, types, list(_resources(step)))
    return with_fields(rows, holders, columns)


def _mappings(step: Step, template: TransformationDocument) -> tuple[tuple[_Target, ...], list[Stream]]:
    """As in Kettle, a mapping whose source or target step is missing does nothing."""
    targets: list[_Target] = []
    feeds = []
    for line in step.options.all("mappings/mapping"):
        target, key = template.find(line.text("target_step_name")), line.text("target_attribute_key") or ""
        source, name = line.text("source_step"), line.text("source_field")
        if not target or not template.takes_part(target.name) or not name or (source and source not in step.incoming):
            continue
        path = KEYS.get(target.type, {}).get(key)
        if path is None or (not source and target.type in REPLACES_TABLES):
            raise step.unsupported(
                f"injecting {key} into a {target.type} step is not supported", f"MetaInject: {target.type}"
            )
        if source:
            rows = step.input_from(source)
            if not rows.has(name) and not step.may_have_more_fields:
                continue
            value = as_string(rows[name].changed(mask="0") if rows[name].type is INTEGER else rows[name])
            rows = rows.select(()).append(step.new_field("target", INTEGER), Literal(len(targets), INTEGER))
            feeds.append(rows.append(step.new_field("value", STRING), value))
        targets.append(_Target(target.name, target.type, path, None if source else name))
    return tuple(targets), feeds


def _read_step(step: Step, template: TransformationDocument) -> str | None:
    name = step.options.text("source_step")
    if not name or step.options.flag("no_execution") or not step.document.next(step.name):
        return None
    found = template.find(name)
    if found is None:
        raise step.error(f"{template.file} has no step '{name}' to read from. Correct the name.")
    if has_trait(found.type, Trait.PICKS_HOPS) or (found.distributes and len(template.next(found.name)) > 1):
        raise step.unsupported(f"reading from step '{name}', which divides its rows among hops, is not supported")
    return found.name


def _inject(root: Any, targets: Sequence[_Target], values: Sequence[list[str | None]]) -> None:
    """Constants come last, so that they reach the lines which rows have added."""
    steps, emptied = {node.findtext("name"): node for node in root.findall("step")}, set()
    for target, given in sorted(zip(targets, values, strict=True), key=lambda each: each[0].constant is not None):
        table, is_table, tag = target.path.partition("*")
        step, replaces = steps[target.step], target.type in REPLACES_TABLES
        if not is_table:
            for value in [target.constant] if target.constant else given[:1]:
                _set(step, target.path, value, even_empty=replaces)
            continue
        above, _, line_tag = table.rpartition("/")
        parent = _node(step, above)
        if replaces and given and (target.step, table) not in emptied:
            parent[:] = [node for node in parent if node.tag != line_tag]
            emptied.add((target.step, table))
        lines = parent.findall(line_tag)
        for at, value in enumerate([target.constant] * max(1, len(lines)) if target.constant else given):
            if at == len(lines):
                lines.append(parent.makeelement(line_tag))
                parent.append(lines[at])
                for default in NEW_LINES.get((target.type, table), {}).items():
                    _set(lines[at], *default)
            _set(lines[at], tag, value)


def _node(parent: Any, path: str) -> Any:
    for tag in filter(None, path.split("/")):
        if parent.find(tag) is None:
            parent.append(parent.makeelement(tag))
        parent = parent.find(tag)
    return parent


def _set(parent: Any, path: str, value: str | None, even_empty: bool = False) -> None:
    if not value and not even_empty:
        return
    if path.rpartition("/")[2] in FLAGS:
        value = "Y" if (value or "").lower() in ("y", "yes", "true", "1") else "N"
    try:
        _node(parent, path).text = value
    except ValueError:
        raise RowError(f"the value for {path} holds a control character, which no option can.") from None


def _collect_rows(root: Any, name: str | None) -> None:
    """Makes the rows of that step, and no others, the transformation's result."""
    for step in root.findall("step"):
        if step.findtext("type") == "RowsToResult":
            _set(step, "type", "Dummy")
        if step.findtext("name") == name:
            _set(step, "distribute", "N")
    if name:
        step, hop = root.makeelement("step"), root.makeelement("hop")
        for node, tags in (
            (step, {"name": _COLLECTOR, "type": "RowsToResult"}),
            (hop, {"from": name, "to": _COLLECTOR}),
        ):
            for item in tags.items():
                _set(node, *item)
        root.append(step)
        _node(root, "order").append(hop)
