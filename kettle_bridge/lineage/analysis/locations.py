"""Spells a file's path or a web address one way, however each step writes it."""

import posixpath
import re

from kettle_bridge.documents.variables import names_in

_SAME_STORE = {"s3a": "s3", "s3n": "s3", "gcs": "gs"}
# Before the `@` these have a container, where others have a login.
_AZURE = ("abfs", "abfss", "wasb", "wasbs")
_ON_ANOTHER_HOST = re.compile(r"(?:file://(?://)?|\\\\)(?!localhost/)([\w.-]{2,}[/\\].*)", re.DOTALL)


def file_properties(location: str) -> dict[str, str]:
    """The values that a definition can use for a file."""
    remote = _ON_ANOTHER_HOST.fullmatch(location.strip())
    location = location.strip().replace("\\", "/").replace("%25", "%").replace("%20", " ")
    if remote:
        location = "file://" + location.removeprefix("file:").lstrip("/")
    else:
        location = re.sub(r"^(file:(//localhost(?=/)|/*(?=/)))+(/(?=\w:|\$\{|%%))?", "", location)
    scheme, separator, path = location.rpartition("://")
    scheme = scheme if names_in(scheme) else _SAME_STORE.get(scheme.lower(), scheme.lower())
    if scheme and scheme not in _AZURE:
        path = re.sub(r"^[^/]*@", "", path)
    # `..` after a variable cannot be worked out.
    path = re.sub("//+", "/", path)
    path = path if names_in(path) or not path else posixpath.normpath(path)
    return {"path": scheme + separator + path, "file_name": posixpath.basename(path) or path}


def service_properties(url: str) -> dict[str, str]:
    """A service is its URL without the login and the query, where keys and passwords go."""
    return {"url": re.sub(r"(?<=://)[^/]*@", "", re.split("[?#]", url.strip())[0]).rstrip("/")}
