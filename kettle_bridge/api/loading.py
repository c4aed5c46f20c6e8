"""Loads a `.ktr` from a path, a URI, bytes or a file object."""

import re
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import IO

from kettle_bridge.documents.transformation import (
    Remote,
    TransformationDocument,
    load_transformation,
    transformation_from,
)
from kettle_bridge.documents.xml import MAX_BYTES, checked_source
from kettle_bridge.errors import KettleBridgeError, RowError

Source = str | PathLike[str] | bytes | IO[bytes] | IO[str] | TransformationDocument

_URI = re.compile(r"(file|zip|jar|gz):|\w{2,}://")


def load_document(source: Source, location: str | PathLike[str] | None = None) -> TransformationDocument:
    """`location` is the path or URI at which the file is taken to lie, so that it finds the files beside it."""
    if isinstance(source, TransformationDocument):
        return source
    if isinstance(source, (str, PathLike)):
        if location is not None:
            raise KettleBridgeError("location is for bytes or a file object. A path says where its file lies.")
        return _from_uri(source) if isinstance(source, str) and _URI.match(source) else load_transformation(source)
    if not isinstance(source, bytes) and not hasattr(source, "read"):
        raise KettleBridgeError(f"load takes a path, a URI, bytes or a file object, not a {type(source).__name__}.")
    content = source if isinstance(source, bytes) else source.read(MAX_BYTES + 1)
    if isinstance(content, str):  # It is decoded already, whatever encoding its first line names.
        content = re.sub(r"^\ufeff?\s*<\?xml[^>]*>", "", content).encode()
    name = getattr(source, "name", None)
    place = fspath(location or (name if isinstance(name, (str, PathLike)) else "transformation.ktr"))
    if _URI.match(place):
        return _from_uri(place, content)
    return transformation_from(checked_source(content, place), Path(place))


def _from_uri(uri: str, content: bytes | None = None) -> TransformationDocument:
    from kettle_bridge.connectors.files.locations import locate

    try:
        place = locate(uri)
        if content is None:
            with place.open() as file:
                content = file.read(MAX_BYTES + 1)
    except RowError as error:
        raise KettleBridgeError(str(error)) from None
    source = checked_source(content, str(place))
    if place.is_local:
        return transformation_from(source, Path(place.local_path))
    # The login stays in the folder, since the files beside this one need it too.
    remote = Remote(re.sub(r"/?[^/!]*$", "", uri), _from_uri)
    return replace(transformation_from(source, Path(place.path)), remote=remote)
