"""A file or folder as PDI names it: a local path, or a `file:`, `zip:`, `gz:`, `s3:` or `hdfs:` URI."""

import errno
import os
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import IO, TYPE_CHECKING

from kettle_bridge.connectors.files import archives
from kettle_bridge.connectors.files.facts import MISSING, FileFacts
from kettle_bridge.connectors.files.file_systems import facts_of, file_system_for, open_file
from kettle_bridge.errors import RowError, UnsupportedError

if TYPE_CHECKING:
    from pyarrow.fs import FileSystem

_LAYERS = ("zip", "jar", "gz")
_S3 = ("s3", "s3n", "s3a")
# Schemes that PDI knows even without `//` after them.
_OTHER_SCHEMES = ("tar", "tgz", "tbz2", "bz2", "res", "ram", "tmp", "par", "ear", "sar", "war", "ejb3", "mime")
_VARIABLE = re.compile(r"\$\{([^}]*)\}|%%([\w.]+)%%")
_DRIVE = re.compile(r"/*([A-Za-z]:)(?=/|$)")


class FileError(RowError):
    """A file cannot be named, found or read. The engine puts the step's name in front; elsewhere use `Origin.error`."""


class DamagedError(FileError):
    """It is there, but reading or listing it failed. Leaving it out would lose rows without a word."""


@dataclass(frozen=True)
class Location:
    """Made by `locate`. It can be pickled, and touches nothing until it is asked about its file."""

    scheme: str
    path: str  # absolute, with `/`, not escaped; inside the archive for zip: and gz:
    host: str = ""  # the bucket or server; on Windows the drive or `//server/share`
    archive: "Location | None" = None
    login: str = field(default="", repr=False)  # `user:password`

    def __str__(self) -> str:
        """For messages: never with a password."""
        return self.host + self.path if self.is_local else self.uri

    @property
    def is_local(self) -> bool:
        return self.scheme == "file"

    @property
    def local_path(self) -> str:
        assert self.is_local
        return (self.host + self.path).replace("/", "\\") if self.host else self.path

    @property
    def name(self) -> str:
        """The last part of the path, as the file system has it."""
        return posixpath.basename(self.path)

    @property
    def base_name(self) -> str:
        """PDI's short file name, in which `%` is `%25`."""
        return self.name.replace("%", "%25")

    @property
    def extension(self) -> str:
        stem, _, extension = self.base_name.rpartition(".")
        return extension if stem else ""

    @property
    def filename(self) -> str:
        """PDI's `KettleVFS.getFilename`: the path of a local file, else its escaped URI."""
        is_plain = self.is_local and not self.host.startswith("//")
        return self.local_path.replace("%", "%25") if is_plain else self.escaped_uri

    @property
    def root_uri(self) -> str:
        if self.archive:
            return f"{self.scheme}:{self.archive.escaped_uri.replace('!', '%21')}!/"
        return f"file:///{self.host}{'/' if self.host else ''}" if self.is_local else f"{self.scheme}://{self.host}/"

    @property
    def escaped_uri(self) -> str:
        """PDI's `getName().getURI()`."""
        return self.root_uri + self.path[1:].replace("%", "%25").replace(" ", "%20").replace("#", "%23")

    @property
    def uri(self) -> str:
        """The URI as PDI's steps put it into rows, with nothing escaped."""
        return _unescaped(self.escaped_uri)

    @property
    def parent(self) -> "Location | None":
        if self.path != "/":
            return replace(self, path=posixpath.dirname(self.path))
        return self.archive.parent if self.archive else None

    def child(self, name: str) -> "Location":
        return replace(self, path=posixpath.join(self.path, name))

    def file_system(self) -> tuple["FileSystem", str]:
        """pyarrow's file system, and the path in it. What is inside an archive has none, and can only be read."""
        if self.archive:
            raise UnsupportedError(f"changing a file inside an archive ({self}) is not supported", "file in an archive")
        with self.reporting("reach"):
            system = file_system_for(self.scheme, self.host, self.login)
        if self.is_local:
            return system, self.host + self.path
        return system, (self.host + self.path).rstrip("/") if self.scheme in _S3 else self.path

    def facts(self) -> FileFacts:
        with self.reporting("look at"):
            if not self.archive:
                return facts_of(*self.file_system())
            if self.scheme == "gz":
                return archives.gzip_facts(self.archive.existing().facts(), self.path)
            return self._zip_index().facts.get(self.path, MISSING)

    def exists(self) -> bool:
        return self.facts().exists

    def existing(self) -> "Location":
        if not self.exists():
            raise self.missing()
        return self

    def children(self) -> list["Location"]:
        """What a folder holds, by name."""
        from pyarrow.fs import FileSelector

        with self.reporting("list"):
            if self.archive and self.scheme == "gz":
                names = [self.archive.name.removesuffix(".gz")]
            elif self.archive:
                names = self._zip_index().children[self.path]
            elif self.is_local:
                names = os.listdir(self.local_path)
            else:
                system, path = self.file_system()
                names = [each.base_name for each in system.get_file_info(FileSelector(path))]
        return [self.child(name) for name in sorted(names)]

    def walk(self, enters: Callable[["Location"], bool] = lambda folder: True) -> Iterator[tuple["Location", bool]]:
        """All that is below a folder and whether it is a folder, each folder after what it holds."""
        self.check_not_a_loop()
        for child in self.children():
            facts = child.facts()
            if facts.is_folder and enters(child):
                yield from child.walk(enters)
            if facts.exists:
                yield child, facts.is_folder

    def check_not_a_loop(self) -> None:
        if self.is_local and any(os.path.samefile(self.local_path, each.local_path) for each in self._ancestors()):
            raise DamagedError(f"folder '{self}' is a link to a folder above it. Remove it, or name the subfolders.")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's bytes. It can seek cheaply unless it is in an archive. Failures become a `FileError`."""
        with self.reporting("read"):
            if not self.archive:
                with open_file(*self.file_system()) as file:
                    yield file
            elif self.scheme == "gz":
                with self.archive.open() as outer, self.reporting("read"), archives.gunzipped(outer) as file:
                    yield file
            else:
                index = self._zip_index()
                if self.path not in index.members:
                    raise self.missing()
                member = index.members[self.path]
                with self.archive.open() as outer, self.reporting("read"), archives.zip_member(outer, member) as file:
                    yield file

    def read_bytes(self) -> bytes:
        with self.open() as file:
            return file.read()

    def missing(self, what: str = "file") -> FileError:
        unset = [dollar or percent for dollar, percent in _VARIABLE.findall(str(self))]
        if unset:
            advice = f"The variable {' and '.join(unset)} has no value: pass it as a variable or parameter."
        elif os.name != "nt" and re.search(r"/[A-Za-z]:/", self.path):
            advice = "That is a Windows path: put the folder in a variable, and pass this machine's."
        else:
            advice = "Correct the name."
        return FileError(f"{what} '{self}' does not exist. {advice}")

    @contextmanager
    def reporting(self, action: str) -> Iterator[None]:
        """Turn the failures of a file system or an archive into a `FileError` that names this file."""
        try:
            yield
        except FileNotFoundError:
            raise self.missing() from None
        except (OSError, *archives.DAMAGE) as error:
            if isinstance(error, archives.DAMAGE):
                reason = f"it is damaged, cut off or of another kind ({error})"
            elif getattr(error, "errno", None) == errno.EISDIR:
                reason = "it is a folder"
            else:
                reason = getattr(error, "strerror", None) or str(error)
            for secret in filter(None, self.login.split(":", 1)[1:]):
                reason = reason.replace(secret, "***")
            raise DamagedError(f"cannot {action} '{self}': {reason.rstrip('.')}.") from None

    def _zip_index(self) -> archives.ZipIndex:
        assert self.archive
        return archives.zip_index(self.archive.open, self.archive, self.archive.existing().facts())

    def _ancestors(self) -> Iterator["Location"]:
        folder = self.parent if os.path.islink(self.local_path) else None
        while folder:
            yield folder
            folder = folder.parent


def locate(text: str, start: str | None = None, windows: bool = os.name == "nt") -> Location:
    """What a name means once its variables are replaced. A relative one begins at `start` or the current folder.

    It opens nothing. It raises `UnsupportedError` for other schemes, and `FileError` where PDI rejects the name.
    """
    found = re.match(r"(\w{2,}):(//)?", text)
    scheme, rest = (found[1], text[len(found[1]) + 1 :]) if found else ("", text)
    if scheme in _LAYERS:
        outer, _, inner = rest.rpartition("!") if "!" in rest else (rest, "", "")
        return Location(scheme, _normal(inner), archive=locate(outer, start, windows))
    if scheme in (*_S3, "hdfs") and rest.startswith("//"):
        return _remote(scheme, rest[2:])
    if scheme == "file":
        return _local(rest.replace("\\", "/"), windows)
    if found and (found[2] or scheme in _OTHER_SCHEMES):
        raise UnsupportedError(
            f"files at '{scheme}:' are not supported; use a local path, or file:, zip:, gz:, s3: or hdfs:",
            f"files at {scheme}:",
        )
    path = text.replace("\\", "/")
    if not (path.startswith("/") or (windows and _DRIVE.match(path))):
        path = (start or os.getcwd()).replace("\\", "/").replace("%", "%25") + "/" + path
    elif windows and not path.startswith("//") and not _DRIVE.match(path):
        path = (start or os.getcwd())[:2] + path
    return _local(path, windows)


def _local(path: str, windows: bool) -> Location:
    root = (_DRIVE.match(path) or re.match(r"/*(//[^/]+/[^/]+)", path)) if windows else None
    if root:
        return Location("file", _normal(path[root.end() :]), root[1])
    if not path.startswith("/"):
        raise FileError(f"'file:{path}' is not an absolute URI. Begin it with file:///, or leave out 'file:'.")
    return Location("file", _normal(path))


def _remote(scheme: str, rest: str) -> Location:
    # A secret key may hold `/`, so the login ends at `@` and not at the first slash.
    login = re.match(r"([^/:@]*:(?!\d+/)[^@]*|[^/@]*)@", rest)
    host, _, path = rest[login.end() if login else 0 :].partition("/")
    if scheme in _S3 and host in _S3:  # PDI's older spelling: s3://s3/bucket/key
        host, _, path = path.partition("/")
    return Location(scheme, _normal(path), host, login=_unescaped(login[1]) if login else "")


def _normal(path: str) -> str:
    if re.search("%(?![0-9a-fA-F]{2})", _VARIABLE.sub("", path)):
        raise FileError(f"'{path}' holds a '%' that starts no escape, which PDI rejects too. Write it as %25.")
    if "\0" in path:
        raise FileError(f"{path!r} is not a file name.")
    return posixpath.normpath("/" + _unescaped(path.replace("\\", "/")).lstrip("/"))


def _unescaped(text: str) -> str:
    """As PDI does it: each escape is one character, not one byte of UTF-8."""
    return re.sub(r"%%[\w.]+%%|%([0-9a-fA-F]{2})", lambda found: chr(int(found[1], 16)) if found[1] else found[0], text)
