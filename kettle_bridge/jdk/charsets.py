"""Writes text in the East Asian encodings, whose tables differ from Java's in a few characters."""

import re

from kettle_bridge.errors import UnsupportedError

_DASHES = {0x2014: "\u2015", 0x2015: "?"}
# For each of Python's codecs: what to replace first, and the characters that only Java can write.
_CORRECTIONS: dict[str, tuple[dict[int, str], str]] = {
    "gb2312": ({}, ""),
    "gbk": ({0x2295: "?", 0x2641: "\u2295"}, "\u20ac\ue000-\uf8ff"),
    "big5": (dict.fromkeys((0x2CD, 0x2574, 0xFFE3), "?"), ""),
    "shift_jis": (_DASHES, ""),
    "euc_jp": (_DASHES, "\uff5e"),
}
_NAMES = {"GB2312": "gb2312", "GBK": "gbk", "BIG5": "big5", "SHIFT_JIS": "shift_jis", "EUC-JP": "euc_jp"}


def east_asian_codec(encoding: str | None) -> str | None:
    return _NAMES.get((encoding or "").upper())


def encode(text: str, codec: str) -> bytes:
    """As `String.getBytes`, which writes `?` for what the encoding lacks."""
    if codec in _CORRECTIONS:
        replacements, missing = _CORRECTIONS[codec]
        if missing and (found := re.search(f"[{missing}]", text)):
            raise UnsupportedError(f"writing {found[0]!r} in {codec} is not supported; use UTF-8", "encoding")
        text = text.translate(replacements)
    return text.encode(codec, "replace")
