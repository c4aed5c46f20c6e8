"""Get File Names and Get Subfolder Names."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from kettle_bridge.connectors.files.reading import CHILDREN, FileFormat
from kettle_bridge.connectors.files.selection import IfMissing
from kettle_bridge.plan.resources import Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common import file_input
from kettle_bridge.steps.common.file_input import ROW_NUMBER, Extra, FileInput, extra
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import RowMeta

_ACCESS = {"ishidden": "hidden", "isreadable": "readable", "iswriteable": "writable", "lastmodifiedtime": "modified"}
_URIS = {"uri": "uri", "rooturi": "root_uri"}
_FILE_FIELDS = {
    **{name: name for name in ("filename", "short_filename", "path", "type", "exists")},
    **_ACCESS,
    "size": "size",
    "extension": "extension",
    **_URIS,
}
_FOLDER_FIELDS = {
    "folderName": "filename",
    "short_folderName": "short_filename",
    "path": "path",
    **_ACCESS,
    **_URIS,
    "childrens": CHILDREN,
}
_LENGTHS = {**dict.fromkeys(("filename", "short_filename", "path", "type"), 500), CHILDREN: 10}
_KINDS = {"all_files": ("file", "folder"), "only_folders": ("folder",)}


def _extras(step: Step, fields: Mapping[str, str]) -> list[Extra]:
    extras = [extra(step, name, fact, _LENGTHS.get(fact, -1)) for name, fact in fields.items()]
    if step.options.flag("rownum"):
        extras.append(extra(step, step.resolve(step.options.text("rownum_field")), ROW_NUMBER, 10))
    return extras


def _limit(step: Step) -> int:
    """Kettle stops one row early."""
    limit = file_input.row_limit(step)
    return limit and max(limit - 1, 1)


def _file_resources(step: Step) -> Iterator[Resource]:
    return file_input.file_resources(step, step.options.text("filename_Field"), step.options.flag("filefield"))


def _folder_resources(step: Step) -> Iterator[Resource]:
    field = step.resolve(step.options.text("foldername_field"))
    return file_input.file_resources(step, field, step.options.flag("foldername_dynamic"), "folder")


@step_type(
    "GetFileNames",
    "Get File Names",
    declared_fields=lambda step: RowMeta(),
    optional_fields=lambda step: file_input.holders_of(_extras(step, _FILE_FIELDS)),
    traits=Trait.FETCHES_ROWS,
    resources=_file_resources,
)
def get_file_names(step: Step) -> Stream:
    options, in_field = step.options, step.options.flag("filefield")
    listed = file_input.listed_files(
        step,
        () if in_field else None,
        kinds=_KINDS.get(options.text("filter/filterfiletype") or "", ("file",)),
        if_missing=IfMissing.IGNORE_IF_NONE_FOUND if options.flag("doNotFailIfNoFile") else IfMissing.FAIL,
    )
    subfolders = options.flag("dynamic_include_subfolders")
    names = [options.text(tag) for tag in ("filename_Field", "wildcard_Field", "exclude_wildcard_Field")]
    read = FileInput.read(
        step,
        file_input.named_files(step, True, selection=listed, expands_folders=subfolders) if in_field else listed,
        FileFormat(),
        _extras(step, _FILE_FIELDS),
        _file_resources(step),
        (step.input, names) if in_field else None,
        limit=_limit(step),
        result_comment="File was read by a Get File Names step" if options.flag("isaddresult") else None,
    )
    return read.with_extras(read.rows)


@step_type(
    "GetSubFolders",
    "Get Subfolder Names",
    declared_fields=lambda step: RowMeta(),
    optional_fields=lambda step: file_input.holders_of(_extras(step, _FOLDER_FIELDS)),
    traits=Trait.FETCHES_ROWS,
    resources=_folder_resources,
)
def get_sub_folders(step: Step) -> Stream:
    in_field = step.options.flag("foldername_dynamic")
    entries = [] if in_field else [replace(entry, subfolders=True) for entry in file_input.file_entries(step)]
    listed = file_input.listed_files(step, entries, kinds=("folder",), only_below=True)
    read = FileInput.read(
        step,
        file_input.named_files(step, True, selection=listed, expands_folders=True) if in_field else listed,
        FileFormat(),
        _extras(step, _FOLDER_FIELDS),
        _folder_resources(step),
        (step.input, [step.resolve(step.options.text("foldername_field"))]) if in_field else None,
        limit=_limit(step),
    )
    return read.with_extras(read.rows)
