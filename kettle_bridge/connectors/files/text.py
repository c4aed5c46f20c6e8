"""What the readers of text files share: Java's decoding, pyarrow's parser, and where a file can be cut."""

import codecs
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.connectors.files.selection import File
from kettle_bridge.errors import UnsupportedError
from kettle_bridge.values.conversion import codec_for

BLOCK = 2**20
MAX_ROW = 64 * 2**20
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    b"\x84\x31\x95\x33": "gb18030",
}
# Codecs that read as Java's do, beyond those that also write as they do.
_ONLY_READ = ("utf-16", "cp1255", "cp1256", "cp1257", "cp1258", "cp852", "cp855", "cp857", "koi8-u")
# These too, but for bad bytes, private characters and the few named here.
EAST_ASIAN = {
    **dict.fromkeys(("gb2312", "euc_kr", "cp949"), ""),
    **dict.fromkeys(("shift_jis", "euc_jp"), "\u2015"),
    "cp932": "\x80",
    "gbk": "\u2295",
    "gb18030": "\u1e3f\u9fb4-\u9fbb\ufe10-\ufe19",
    "big5": "\u2574\uffe3\u02cd\uff0f\uff3c",
}
_ENCODED_SURROGATE = re.compile(b"\xed[\xa0-\xbf][\x80-\xbf]?")
_LINE_START = re.compile(rb"\n(?=[^\r\n])")


def reading_codec(encoding: str | None) -> str:
    with suppress(LookupError):
        if (codec := codecs.lookup(encoding or "utf-8").name) in (*_ONLY_READ, *EAST_ASIAN):
            return codec
    return codec_for(encoding)


def byte_order_mark(start: bytes) -> bytes:
    return next((mark for mark in BYTE_ORDER_MARKS if start.startswith(mark)), b"")


def is_wide(codec: str) -> bool:
    return codec.startswith(("utf-16", "utf-32"))


def decoded(data: bytes, codec: str) -> str:
    return _checked(_as_java_sees_it(data, codec).decode(_with_byte_order(codec, data), "replace"), codec)


def decoded_blocks(stream: IO[bytes], codec: str, start: bytes, size: int | None) -> Iterator[str]:
    """The text of `start` and of `size` more bytes, or all the rest."""
    decoder = codecs.getincrementaldecoder(_with_byte_order(codec, start))("replace")
    yield _checked(decoder.decode(_as_java_sees_it(start, codec)), codec)
    while block := stream.read(BLOCK if size is None else min(BLOCK, size)):
        size = None if size is None else size - len(block)
        yield _checked(decoder.decode(_as_java_sees_it(block, codec)), codec)
    yield _checked(decoder.decode(b"", final=True), codec)


def _checked(text: str, codec: str) -> str:
    if codec in EAST_ASIAN and (found := re.search(f"[\ufffd\ue000-\uf8ff{EAST_ASIAN[codec]}]", text)):
        raise UnsupportedError(
            f"the file holds bytes that Java reads otherwise in {codec} (U+{ord(found[0]):04X}). Check the step's "
            "encoding, or save the file as UTF-8",
            "encoding",
        )
    return text


def _with_byte_order(codec: str, start: bytes) -> str:
    """Without a mark, Java's UTF-16 is big-endian."""
    return "utf-16-be" if codec == "utf-16" and start[:2] not in (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE) else codec


def _as_java_sees_it(data: bytes, codec: str) -> bytes:
    """For Java an encoded surrogate is one fault, not three."""
    return _ENCODED_SURROGATE.sub(b"\xff", data) if codec == "utf-8" and b"\xed" in data else data


def too_long(file: File) -> Exception:
    return file.error(f"a row is longer than the limit of {MAX_ROW:,} characters. Check its enclosures and line ends.")


def is_plain_mark(mark: bytes) -> bool:
    """Whether pyarrow takes it as a separator or an enclosure."""
    return len(mark) == 1 and 0 < mark[0] < 128 and mark not in b"\r\n"


def count_of(data: bytes, byte: bytes) -> int:
    """Many times faster than `bytes.count`."""
    codes, step = np.frombuffer(data, np.uint8), 2**16  # small enough to stay in the processor's cache
    return sum(
        int(np.count_nonzero(codes[at : at + step] == byte[0])) for at in range(0, len(data) * (byte in data), step)
    )


def matches_whole(data: bytes, pattern: str) -> bool:
    """With RE2, which is many times faster here than Python's own."""
    offsets = pa.array([0, len(data)], pa.int32()).buffers()[1]
    value = pa.Array.from_buffers(pa.binary(), 1, [None, offsets, pa.py_buffer(data)])
    return bool(pc.match_substring_regex(value, rf"\A(?:{pattern})\z")[0].as_py())


def in_pattern(mark: bytes) -> str:
    return rf"\x{mark[0]:02x}"


def parsed_by_arrow(
    data: bytes, separator: bytes, enclosure: bytes, width: int, wanted: Sequence[int], rows: int | None
) -> list[pa.Array] | None:
    """The `wanted` columns of UTF-8 lines, or None unless there are `rows` of them and each has `width` values."""
    from pyarrow import csv

    if not wanted or data.startswith(codecs.BOM_UTF8):
        return None
    names = [str(at) for at in range(width)]
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            csv.ParseOptions(
                delimiter=separator.decode(), quote_char=enclosure.decode() or False, newlines_in_values=bool(enclosure)
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=[names[at] for at in wanted],
                check_utf8=not data.isascii(),
            ),
        )
    except pa.ArrowInvalid:
        return None
    if rows not in (None, table.num_rows):
        return None
    return [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]


def line_starts(file: File, size: int, enclosure: bytes) -> list[int]:
    """The start of a line about every `size` bytes, with an even number of enclosures before it."""
    cuts: list[int] = []
    position = enclosures = 0
    with file.open() as stream:
        while block := stream.read(BLOCK):
            counted = 0
            for found in _LINE_START.finditer(block, max(0, (cuts[-1] if cuts else 0) + size - position)):
                enclosures += block.count(enclosure, counted, found.end()) if enclosure else 0
                counted = found.end()
                if enclosures % 2 == 0:
                    cuts.append(position + counted)
                    break
            enclosures += block.count(enclosure, counted) if enclosure else 0
            position += len(block)
            if not enclosure and cuts:
                position = stream.seek(min(max(position, cuts[-1] + size), file.facts.size))
    return cuts
