"""Checksums of several values, one after the other. Text counts as UTF-8, and null as nothing."""

import hashlib
import re
import zlib

from kettle_bridge.jdk.strings import to_units
from kettle_bridge.plan.expressions import function
from kettle_bridge.values.types import BINARY, INTEGER, STRING

Part = str | bytes | None
# Java takes an encoded surrogate, or the start of one, for one bad character, where Python counts its bytes.
_SURROGATE = re.compile(b"\xed[\xa0-\xbf][\x80-\xbf]?")


@function(INTEGER, takes_nulls=True, can_fail=False)
def checksum(*parts: Part, algorithm: str, separator: str) -> int:
    """`algorithm` is crc32 or adler32."""
    return getattr(zlib, algorithm)(_joined(parts, separator))


@function(BINARY, takes_nulls=True, can_fail=False)
def digest(*parts: Part, algorithm: str, separator: str) -> bytes:
    """`algorithm` is md5, sha1 or sha256."""
    return hashlib.new(algorithm, _joined(parts, separator), usedforsecurity=False).digest()


@function(STRING, can_fail=False)
def hexadecimal(data: bytes) -> str:
    return data.hex()


@function(STRING, can_fail=False)
def old_hexadecimal(data: bytes) -> str:
    """Kettle's compatibility mode reads the bytes as UTF-8 first, which loses many of them."""
    units = to_units(_SURROGATE.sub(b"\xff", data).decode("utf-8", "replace"))
    return bytes(ord(unit) & 0xFF for unit in units).hex().upper()


@function(STRING, can_fail=False)
def decimal_bytes(data: bytes) -> str:
    return "-".join(map(str, data))


def _joined(parts: tuple[Part, ...], separator: str) -> bytes:
    return separator.encode().join(part.encode() if isinstance(part, str) else part or b"" for part in parts)
