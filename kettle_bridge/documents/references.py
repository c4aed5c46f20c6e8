"""Finds the transformation or job that an entry or step calls: in a file, or at a path in a repository."""

import re
from collections.abc import Callable
from pathlib import Path

from kettle_bridge.documents.element import Element
from kettle_bridge.documents.job import JobDocument
from kettle_bridge.documents.repository import EXTENSIONS, Document, document_from, load_from_repository
from kettle_bridge.documents.variables import internal_variables, local_path, names_in
from kettle_bridge.documents.xml import read_source
from kettle_bridge.errors import KettleBridgeError, UnsupportedError, quoted

Resolver = Callable[[str], str]
_NAME_TAGS = ("transname", "trans_name", "jobname", "job_name")
_OTHER_SCHEME = re.compile(r"(?!file:)\w{2,}:")


class MissingFileError(KettleBridgeError):
    """`unset` names the variables without a value in the file's name."""

    def __init__(self, message: str, unset: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.unset = unset


def called_name(options: Element, resolve: Resolver, has_repository: bool = False) -> tuple[str, bool]:
    """The file's name or repository path, and whether it is the latter."""
    filename, name = options.text("filename"), next(filter(None, map(options.text, _NAME_TAGS)), None)
    by_name = has_repository and options.text("specification_method") in ("rep_name", "rep_ref")
    if name and (by_name or not filename):
        directory = options.text("directory") or options.text("directory_path") or ""
        return resolve(directory).rstrip("/") + "/" + resolve(name).lstrip("/"), True
    # A file repository's object ids are paths.
    object_id = options.text("trans_object_id") or options.text("job_object_id")
    return (resolve(filename), False) if filename else (object_id or "", bool(object_id))


def load_called(options: Element, kind: str, resolve: Resolver, caller: Document, repository: str | None) -> Document:
    """`kind` is transformation or job. Messages begin with "its", to follow the name of the entry or step."""
    name, by_name = called_name(options, resolve, bool(repository))
    if not name:
        raise MissingFileError(f"it names no {kind}. Choose one.")
    if unset := names_in(name):
        raise MissingFileError(
            f"its file name uses {quoted(unset)}, which is not set. Pass it as a parameter or variable.", tuple(unset)
        )
    remote = getattr(caller, "remote", None)
    if remote and kind == "transformation" and not by_name and not re.match(r"file:|[A-Za-z]:|[\\/]", name):
        try:
            return remote.load(name if _OTHER_SCHEME.match(name) else f"{remote.folder}/{name}")
        except KettleBridgeError as error:
            raise KettleBridgeError(f"its {kind} {error}") from None
    if _OTHER_SCHEME.match(name):
        raise UnsupportedError(f"loading a {kind} from {name} is not supported; use a local file", "remote file")
    extension = EXTENSIONS[kind]
    location = name.removesuffix(extension) + extension if by_name else name
    # PDI starts a relative name at the working directory, which is seldom where its author left the file.
    files = [local_path(location, start) for start in (Path.cwd() / "_", caller.path)]
    file = next((each for each in files if each.is_file()), None)
    may_be_stored = repository and not name.startswith("file:") and (by_name or caller.directory or not file)
    try:
        if repository and may_be_stored and (stored := load_from_repository(repository, name, kind)):
            return stored
        if file:
            return document_from(read_source(file), file, kind)
    except KettleBridgeError as error:
        raise KettleBridgeError(f"its {kind} {error}") from None
    if by_name and not name.startswith("file:"):
        where = f"not in the repository {repository}. Check the path"
        if not repository:
            where = "in a repository. Pass its folder or XML export as repository (--repository)"
        raise MissingFileError(f"its {kind} {name} is {where}.")
    shown = name if re.match(r"[A-Za-z]:[\\/]", name) else files[-1]
    raise MissingFileError(f"its {kind} {shown} does not exist. Check the path.")


def own_variables(document: Document) -> dict[str, str]:
    """The `Internal.` variables that say where a called file lies."""
    kind = "Job" if isinstance(document, JobDocument) else "Transformation"
    variables = internal_variables(document.path, document.name, kind)
    if document.directory is None:
        remote = getattr(document, "remote", None)
        folder = remote.folder if remote else variables["Internal.Entry.Current.Directory"]
    else:
        folder, variables[f"Internal.{kind}.Filename.Name"] = document.directory, ""
    names = (f"{kind}.Filename", f"{kind}.Repository", "Entry.Current")
    return variables | {f"Internal.{name}.Directory": folder for name in names}
