"""What a Python worker does to write one part of a text output."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import pyarrow as pa

from kettle_bridge.connectors.files.locations import FileError, Location
from kettle_bridge.connectors.files.text_writer import TextLayout
from kettle_bridge.errors import Origin


@dataclass(frozen=True)
class PartWriter:
    """Gives one row, with the file's name and its number of lines, unless the partition is empty."""

    origin: Origin
    layout: TextLayout
    folder: Location

    def __call__(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        first = next((batch for batch in batches if batch.num_rows), None)
        if first is None:
            return
        layout, part = self.layout, self.folder.child(uuid.uuid4().hex)
        lines = sum(map(bool, (layout.header, layout.footer, layout.ending)))
        system, path = part.file_system()
        try:
            with self.folder.reporting("write"), system.open_output_stream(path, compression=None) as file:
                file.write(layout.opening + layout.header)
                for batch in chain([first], batches):
                    file.write(layout.encode(batch.column(0)))
                    lines += batch.num_rows
                file.write(layout.footer + layout.ending + layout.closing)
        except FileError as error:
            raise self.origin.error(f"{error} Parts need a file system that the executors share.") from None
        yield pa.record_batch({"name": [part.name], "lines": [lines]})
