"""What the steps that read files share: their list of files, their fields, and the fields about the file."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from kettle_bridge.connectors.files.locations import locate
from kettle_bridge.connectors.files.reading import FACTS, FileFormat, FileRows
from kettle_bridge.connectors.files.selection import FileEntry, FileSelection, NamedFiles
from kettle_bridge.connectors.files.text import reading_codec
from kettle_bridge.connectors.web.download import Download
from kettle_bridge.documents.element import Element, to_int
from kettle_bridge.errors import RowError
from kettle_bridge.jdk.regex.pattern import compile_java
from kettle_bridge.plan.conversion import as_string, convert, has_valid_mask
from kettle_bridge.plan.expressions import Column, Expression, Literal, Unavailable, when
from kettle_bridge.plan.functions.aggregates import first
from kettle_bridge.plan.functions.conversion import is_empty
from kettle_bridge.plan.functions.messages import describe_cause
from kettle_bridge.plan.functions.windows import row_number, running_total
from kettle_bridge.plan.operators import Lookup, Write
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.text_fields import constant, formats_in, trim_side, trimmed
from kettle_bridge.steps.common.web import DEFAULT_TIMEOUT, TIMEOUT_VARIABLE
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.given_file import GivenFile
from kettle_bridge.values.fields import FieldHolder, RowMeta, retyped
from kettle_bridge.values.java_messages import READABLE_TYPES
from kettle_bridge.values.types import INTEGER, STRING
from kettle_bridge.values.value_rule import ValueRule

# The row's number among all that the step gives, from 1.
ROW_NUMBER = "row_number"
# The tab "Additional output fields": each tag's fact and length, in the order of the fields.
_ADDITIONAL = {
    "shortFileFieldName": ("short_filename", 100),
    "extensionFieldName": ("extension", 100),
    "pathFieldName": ("path", 100),
    "sizeFieldName": ("size", 9),
    "hiddenFieldName": ("hidden", -1),
    "lastModificationTimeFieldName": ("modified", -1),
    "uriNameFieldName": ("uri", 100),
    "rootUriNameFieldName": ("root_uri", 100),
}


@dataclass(frozen=True)
class Extra:
    """A field about the file or the row's place: one of the reader's facts, or `ROW_NUMBER`."""

    holder: FieldHolder
    fact: str


def extra(step: Step, name: str | None, fact: str, length: int = -1) -> Extra:
    kind = FACTS[fact][0] if fact in FACTS else INTEGER
    return Extra(step.new_field(name, kind, length=length), fact)


def name_and_number(step: Step, length: int = 250, number: str = ROW_NUMBER) -> list[Extra]:
    """The file's name and the row's number, under the tags that most steps use."""
    wanted = (("include", "filename", length), ("rownum", number, 10))
    return [
        extra(step, step.resolve(step.options.text(f"{tag}_field")), fact, size)
        for tag, fact, size in wanted
        if step.options.flag(tag)
    ]


def additional_fields(step: Step, **instead: str | None) -> list[Extra]:
    """`instead` names the facts that this step gives in place of the usual ones, or None for one that it lacks."""
    names = {tag: step.options.text(tag) or "" for tag in _ADDITIONAL}
    facts = {tag: instead.get(fact, fact) for tag, (fact, _) in _ADDITIONAL.items() if names[tag].strip()}
    return [extra(step, step.resolve(names[tag]), fact, _ADDITIONAL[tag][1]) for tag, fact in facts.items() if fact]


def holders_of(extras: Iterable[Extra]) -> RowMeta:
    return RowMeta(each.holder for each in extras)


def listed_fields(step: Step, trims: bool = True, resolves_names: bool = False, **shared: Any) -> RowMeta:
    return RowMeta(
        step.new_field(
            step.resolve(line.text("name")) if resolves_names else line.text("name"),
            step.type_named(line.text("type")) or STRING,
            **formats_in(line),
            trim=trim_side(line.text("trim_type")) if trims else "none",
            **shared,
        )
        for line in step.options.all("fields/field")
    )


def file_entries(step: Step) -> tuple[FileEntry, ...]:
    """The nth of each tag belongs to the nth name."""

    def value(tag: str, at: int) -> str:
        return next((each.value or "" for each in step.options.all(f"file/{tag}")[at : at + 1]), "")

    entries = (
        FileEntry(
            step.resolve(value("name", at)),
            step.resolve(value("filemask", at)),
            step.resolve(value("exclude_filemask", at)),
            required=value("file_required", at).upper() == "Y",
            subfolders=value("include_subfolders", at).upper() == "Y",
        )
        for at in range(len(step.options.all("file/name")))
    )
    return tuple(entry for entry in entries if entry.name)


def listed_files(step: Step, entries: Sequence[FileEntry] | None = None, **rules: Any) -> FileSelection:
    """`rules` are those of `FileSelection`."""
    entries = file_entries(step) if entries is None else entries
    for entry in entries:
        try:
            locate(entry.name)
            for mask in filter(None, (entry.mask, entry.exclude)):
                compile_java(mask)
        except RowError:
            pass  # It counts as a file that is missing.
    return FileSelection(tuple(entries), os.getcwd(), **rules)


def one_file(step: Step) -> FileSelection:
    name = step.resolve(step.options.text("filename"))
    if not name:
        raise step.error("it names no file. Give it one.")
    return listed_files(step, [FileEntry(name, required=True)], kinds=())


def named_files(step: Step, resolves: bool = False, **rules: Any) -> NamedFiles:
    """`rules` are those of `NamedFiles`."""
    return NamedFiles(os.getcwd(), dict(step.settings.variables) if resolves else None, **rules)


def download(step: Step) -> Download | None:
    """For a step that takes its documents from URLs in a field; else None."""
    options = step.options
    if not options.flag("readurl") or options.flag("IsAFile"):
        return None
    return Download((max(to_int(step.settings.variables.get(TIMEOUT_VARIABLE), 0), 0) or DEFAULT_TIMEOUT) / 1000)


def document_resources(step: Step, field: str | None) -> Iterator[Resource]:
    """For a step that takes files, or from a field the documents, their file names or their URLs."""
    options = step.options
    if not options.flag("IsInFields") or options.flag("IsAFile"):
        yield from file_resources(step, field, options.flag("IsInFields"))
    elif options.flag("readurl"):
        yield Resource(Access.CALL, "url", field or "", from_field=True)


def file_resources(step: Step, field: str | None, from_field: bool, kind: str = "file") -> Iterator[Resource]:
    if from_field:
        yield Resource(Access.READ, kind, field or "", from_field=True)
        return
    single = step.resolve(step.options.text("filename"))
    for entry in [FileEntry(single)] if single else file_entries(step):
        yield Resource(Access.READ, kind, f"{entry.name.rstrip('/')}/{entry.mask}" if entry.mask else entry.name)


def given_file(
    step: Step, name_tag: str = "file/name", options: Mapping[str, str] | None = None, **kind: Any
) -> GivenFile:
    """`kind` has the suffixes or the layout of the step's own files."""
    alone = {
        "file/filemask": "",
        "file/exclude_filemask": "",
        "file/file_required": "Y",
        "file/include_subfolders": "N",
    }
    from_fields = dict.fromkeys(("accept_filenames", "passing_through_fields", "IsInFields", "filefield"), "N")
    changes = {tag: value for tag, value in from_fields.items() if step.options.flag(tag)}
    rules = {
        (line.text("name") or "").lower(): ValueRule(
            trim_side(line.text("trim_type")),
            line.text("nullif"),
            line.text("ifnull"),
            line.flag("repeat"),
            step.definition.type.lower() != "oldtextfileinput",
            step.environment,
        )
        for line in step.options.all("fields/field")
    }
    return GivenFile(
        name_tag, {**(alone if "/" in name_tag else {}), **changes, **(options or {})}, rules=rules, **kind
    )


def codec_of(step: Step, encoding: str | None) -> str:
    return reading_codec(encoding or step.environment.get("file.encoding"))


def row_limit(step: Step) -> int:
    return max(to_int(step.options.text("limit"), 0, bits=64), 0)


@dataclass(frozen=True)
class FileInput:
    """The rows of a step's files, before it has made fields of them."""

    rows: Stream  # with the fields that came in, if any
    columns: Sequence[Column]  # the format's
    extras: Sequence[Extra]
    facts: Mapping[str, Expression]

    @classmethod
    def read(
        cls,
        step: Step,
        source: FileSelection | NamedFiles,
        format: FileFormat,
        extras: Sequence[Extra],
        resources: Iterable[Resource],
        names: tuple[Stream, Sequence[str | None]] | None = None,
        constants: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> "FileInput":
        """For `NamedFiles`, `names` has the rows and their fields. `options` are those of `FileRows`."""
        known = {fact: Literal(value, FACTS[fact][0]) for fact, value in (constants or {}).items()}
        if step.environment.flag("KETTLE_RETURN_ESCAPED_URI_STRINGS"):
            extras = [replace(each, fact="escaped_uri") if each.fact == "uri" else each for each in extras]
        facts = tuple({each.fact: None for each in extras if each.fact != ROW_NUMBER and each.fact not in known})
        reader = FileRows(step.origin, source, format, facts, step.environment.timezone, **options)
        # Rows that it does not read still have to be made, for what the steps before it do.
        unread = [each.operator for each in step.incoming.values()]
        step.effects += unread if names is None or len(unread) > 1 else []
        if names is None:
            holders = [step.new_field("value", kind) for kind in reader.types]
            rows = Stream.scan(step.origin, reader, holders, resources)
            rows, columns = rows.select(()), [field.column for field in rows.fields]
        else:
            rows = replace(names[0], problems=None)
            arguments = [
                constant(None) if at and not name else as_string(rows[name]) for at, name in enumerate(names[1])
            ]
            # As for the steps that call the web, each request is made once, and in order.
            kind = Write if getattr(source, "download", None) else Lookup
            rows, columns = rows.external(
                kind, reader, arguments, reader.types, keeps_rows=False, resources=tuple(resources)
            )
        width = len(format.types)
        return cls(rows, columns[:width], extras, {**known, **dict(zip(facts, columns[width:], strict=True))})

    def with_extras(self, rows: Stream) -> Stream:
        for each in self.extras:
            value = self.facts.get(each.fact)
            if value is None:
                rows, value = rows.window(row_number())
            rows = rows.append(each.holder, value)
        return rows


def with_converted(rows: Stream, holders: RowMeta, texts: Sequence[Expression]) -> Stream:
    """Kettle's `convertData` from text with the field's own formats."""
    for holder, text in zip(holders, texts, strict=True):
        rows = rows.append(holder, convert(Field(retyped(holder, STRING), text), holder), blame=holder.name)
    return rows


def conversion_failure(text: Expression, source: FieldHolder, target: FieldHolder) -> Expression:
    """Java's message for text that is not of the target's type."""
    if target.type in READABLE_TYPES and has_valid_mask(target, target.type):
        return describe_cause(text, source=source, target=target)
    return Unavailable("the error hop's description field holds Java's own messages", STRING)


def trimmed_texts(step: Step, columns: Sequence[Expression]) -> list[Expression]:
    lines = step.options.all("fields/field")
    return [trimmed(text, trim_side(line.text("trim_type"))) for line, text in zip(lines, columns, strict=True)]


def repeating(rows: Stream, position: int, is_gap: Expression) -> Stream:
    """A gap takes the latest value before it: each other row starts a run of rows."""
    field = rows.fields[position]
    rows, starts = rows.compute(when(is_gap, Literal(0, INTEGER), Literal(1, INTEGER)))
    rows, run = rows.window(running_total(starts))
    rows, latest = rows.window(first(field.value), keys=[run])
    return rows.put(position, field.holder, latest)


def repeating_if_empty(step: Step, rows: Stream, texts: Sequence[Expression], by_default: bool) -> Stream:
    """For the last fields of the rows, which were made from `texts`."""
    lines: list[Element] = step.options.all("fields/field")
    for position, (line, text) in enumerate(zip(lines, texts, strict=True), len(rows.fields) - len(lines)):
        if (line.text("repeat") or "").upper() != "N" if by_default else line.flag("repeat"):
            rows = repeating(rows, position, is_empty(text))
    return rows
