"""Gathers rows of JSON into blocks, for a field or for files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from kettle_bridge.connectors.files.output import FileOutput, OutputFile, now
from kettle_bridge.errors import Origin
from kettle_bridge.plan.session import Session


@dataclass(frozen=True)
class JsonBlocks:
    """With `gives_value`, only the last row of each block goes on; for an incomplete block, a row of nulls."""

    origin: Origin
    opening: str
    closing: str
    size: int  # in rows; 0 for all
    gives_value: bool
    output: FileOutput | None = None
    codec: str = "utf-8"
    opens_at_start: bool = False
    row_by_row: bool = False
    needs: tuple[str, ...] = ()

    def start(self, session: Session) -> "_Run":
        return _Run(self, session)


class _Run:
    def __init__(self, blocks: JsonBlocks, session: Session) -> None:
        self.blocks, self.session = blocks, session
        self.counts = session.lines_of(blocks.origin)
        self.started, self.number, self.rows = now(), 0, 0
        self.pieces: list[str] = []
        self.file: OutputFile | None = None
        self.has_text = False
        if blocks.opens_at_start:
            self._open()

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[tuple[pa.Array, Sequence[pa.Array]]]:
        texts, size = arguments[0].to_pylist(), self.blocks.size
        last_rows, values, start = [], [], 0
        while start < length:
            end = min(length, start + size - self.rows) if size else length
            if texts[start]:  # empty in compatibility mode without fields
                self._add(("," if self.rows else self.blocks.opening) + ",".join(texts[start:end]))
            self.rows, start = self.rows + end - start, end
            if self.rows == size:
                last_rows.append(end - 1)
                values.append(self._end_block())
        if self.blocks.gives_value:
            self.counts.output += len(values)
            yield pa.array(last_rows, pa.int64()), [pa.array(values, pa.string())]
        else:
            self.counts.output += length
            yield pa.array(np.arange(length)), ()

    def finish(self) -> list[pa.RecordBatch]:
        values = [self._end_block()] if self.rows else []
        if self.file:
            self.file.close()
        if not (values and self.blocks.gives_value):
            return []
        self.counts.output += 1
        return [pa.record_batch([pa.array(values)], ["value"])]

    def _open(self) -> None:
        if (output := self.blocks.output) and not self.file:
            self.file = output.open(self.session, output.location(self.started, self.number))
            self.number += 1

    def _add(self, text: str) -> None:
        self.has_text = True
        self._open()
        if self.file:
            self.file.write(text.encode(self.blocks.codec, "replace"))
        if self.blocks.gives_value:
            self.pieces.append(text)

    def _end_block(self) -> str:
        if not self.has_text:
            self.rows = 0
            return self.blocks.opening + self.blocks.closing
        self._add(self.blocks.closing)
        if self.file:
            self.file.close()
        value, self.pieces, self.file, self.rows, self.has_text = "".join(self.pieces), [], None, 0, False
        return value
