"""A file repository, or the XML export of any repository: transformations and jobs by their path in it."""

import posixpath
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from kettle_bridge.documents.install import user_folder
from kettle_bridge.documents.job import JobDocument, job_from
from kettle_bridge.documents.transformation import TransformationDocument, transformation_from
from kettle_bridge.documents.variables import local_path
from kettle_bridge.documents.xml import parse, read_source
from kettle_bridge.errors import KettleBridgeError

MAX_EXPORT_BYTES = 512 * 2**20
EXTENSIONS = {"transformation": ".ktr", "job": ".kjb"}

Document = TransformationDocument | JobDocument


def document_from(source: bytes, path: Path, kind: str) -> Document:
    return job_from(source, path) if kind == "job" else transformation_from(source, path)


def load_from_repository(repository: str, path: str, kind: str) -> Document | None:
    """`path` is like /etl/load, with or without the file's ending. As in PDI, its case does not matter."""
    root, extension = Path(repository), EXTENSIONS[kind]
    wanted = posixpath.normpath("/" + path.replace("\\", "/").lstrip("/")).removesuffix(extension) + extension
    if root.is_dir():
        file = _in_folder(root, wanted)
        if file is None:
            return None
        source = _with_connections(read_source(file), file, kind, sorted(root.glob("*.kdb")))
    else:
        files = exported_files(repository)
        name = wanted if wanted in files else next((each for each in files if each.lower() == wanted.lower()), None)
        if name is None:
            return None
        file, source = root / name[1:], files[name]
    directory = posixpath.dirname("/" + file.relative_to(root).as_posix())
    return replace(document_from(source, file, kind), name=file.stem, directory=directory)


def named_repository(name: str, kettle_home: str | None = None) -> str:
    """The folder of the file repository that has this name in PDI's `repositories.xml`."""
    folders = [Path.cwd(), *([Path(kettle_home, ".kettle")] if kettle_home else []), user_folder()]
    file = next((each for folder in folders if (each := folder / "repositories.xml").is_file()), None)
    listed = parse(read_source(file), str(file), "repositories").all("repository") if file else []
    found = next((each for each in listed if (each.text("name") or "").lower() == name.lower()), None)
    if found and (folder := found.text("base_directory")):
        return str(local_path(folder, Path.cwd() / "_"))
    cause = "is not a file repository" if found else f"is not in {file or folders[-1] / 'repositories.xml'}"
    raise KettleBridgeError(f"the repository '{name}' {cause}. Pass its folder or XML export with --repository.")


def exported_files(export: str) -> dict[str, bytes]:
    """The XML of each transformation and job in an export, by the path that a file repository would give it."""
    try:
        status = Path(export).stat()
    except OSError as error:
        raise KettleBridgeError(f"the repository {export} cannot be read: {error.strerror}. Check the path.") from None
    if status.st_size > MAX_EXPORT_BYTES:
        raise KettleBridgeError(f"{export}: larger than the limit of {MAX_EXPORT_BYTES >> 20} MB. Export one folder.")
    return _read_export(str(Path(export).absolute()), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=1)
def _read_export(export: str, *version: int) -> dict[str, bytes]:
    from lxml import etree

    try:
        root = _tree(Path(export).read_bytes().lstrip())
    except etree.XMLSyntaxError as error:
        raise KettleBridgeError(f"{export}: not well-formed XML at line {error.lineno}. Export it again.") from None
    if root.tag != "repository" or root.getroottree().docinfo.doctype:
        raise KettleBridgeError(f"{export}: neither a file repository's folder nor a repository's XML export.")
    files = {}
    for kind, prefix in (("transformation", "info/"), ("job", "")):
        for node in root.iterfind(f"{kind}s/{kind}"):
            directory, name = ((node.findtext(prefix + tag) or "").strip("/") for tag in ("directory", "name"))
            path = posixpath.normpath(posixpath.join("/", directory, name + EXTENSIONS[kind]))
            files[path] = etree.tostring(node, encoding="UTF-8", xml_declaration=True, with_tail=False)
    return files


def _in_folder(root: Path, path: str) -> Path | None:
    found = root
    for name in path.strip("/").split("/"):
        if not found.is_dir():
            return None
        alike = (each for each in sorted(found.iterdir()) if each.name.lower() == name.lower())
        found = found / name if (found / name).exists() else next(alike, found / name)
    return found if found.is_file() else None


def _with_connections(source: bytes, file: Path, kind: str, connection_files: list[Path]) -> bytes:
    """A repository's connections take the place of those that were saved with the file."""
    from lxml import etree

    if not connection_files:
        return source
    parse(source, str(file), kind)  # for its messages and limits
    root = _tree(source)
    for each in connection_files:
        text = read_source(each)
        name = parse(text, str(each), "connection").text("name")
        root[:] = [node for node in root if node.tag != "connection" or node.findtext("name") != name]
        root.append(_tree(text))
    return bytes(etree.tostring(root, encoding="UTF-8", xml_declaration=True))


def _tree(source: bytes) -> Any:
    from lxml import etree

    return etree.fromstring(source, etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True))
