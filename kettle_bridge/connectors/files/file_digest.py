"""A checksum of the file that a row names, or its content."""

import hashlib
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from kettle_bridge.connectors.files.locations import locate
from kettle_bridge.connectors.files.staging import staged_files
from kettle_bridge.plan.session import Session

_CHECKSUMS: dict[str, Callable[..., int]] = {"CRC32": zlib.crc32, "ADLER32": zlib.adler32}
_HASHES = ("MD5", "SHA1")


@dataclass(frozen=True)
class FileDigest:
    kind: str  # one of the checksums or hashes; anything else gives the bytes
    needs_file: bool

    def start(self, session: Session) -> Callable[[str | None], tuple[Any]]:
        return partial(self._of, session)

    def _of(self, session: Session, name: str | None) -> tuple[Any]:
        files, without_file = staged_files(session), (0 if self.kind in _CHECKSUMS else None,)
        if name is None:
            return without_file
        location = locate(name)
        facts = files.facts(location)
        if not facts.exists and self.needs_file:
            raise location.missing()
        if not facts.exists or (facts.is_folder and self.kind in (*_CHECKSUMS, *_HASHES)):
            return without_file
        with files.readable(location).open() as stream:
            blocks = iter(partial(stream.read, 2**20), b"")
            if self.kind in _HASHES:
                digest = hashlib.new(self.kind, usedforsecurity=False)
                for block in blocks:
                    digest.update(block)
                return (digest.hexdigest(),)
            if checksum := _CHECKSUMS.get(self.kind):
                value = checksum(b"")
                for block in blocks:
                    value = checksum(block, value)
                return (value,)
            return (stream.read(),)
