"""Parquet, with its text checked and with the types that the user asks for."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from kettle_bridge.connectors.row_files.cells import Spelling
from kettle_bridge.connectors.row_files.text_tables import Chunk, ReadOptions, TextTable
from kettle_bridge.errors import KettleBridgeError


def read_parquet(path: Path, file: str, options: ReadOptions) -> pa.RecordBatchReader:
    import pyarrow.parquet as pq

    @contextmanager
    def reporting(problem: str = "is not a readable Parquet file") -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise KettleBridgeError(f"{file}: {problem}: {error}") from None

    def batches(columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
        with reporting(), pq.ParquetFile(path, coerce_int96_timestamp_unit="us") as parquet:
            for batch in parquet.iter_batches(columns=columns):
                for name, column in zip(batch.schema.names, batch.columns, strict=True):
                    with reporting(f"column '{name}' holds a damaged value"):
                        column.validate(full=True)
                yield batch

    def texts() -> Iterator[Chunk]:
        start = 1
        for batch in batches(names):
            with reporting("--type cannot change the type of such a column"):
                columns = [batch[name].cast(pa.string()) for name in names]
            yield range(start, start := start + batch.num_rows).__getitem__, columns

    with reporting(), pq.ParquetFile(path, coerce_int96_timestamp_unit="us") as parquet:
        schema = parquet.schema_arrow
    kinds = {name: kind for name in schema.names if (kind := options.given_kind(name))}
    if not kinds:
        return pa.RecordBatchReader.from_batches(schema, batches())
    names = list(kinds)
    table = TextTable(file, names, texts, Spelling(options.decimal, options.date_order), options.timezone, unit="row")
    typed = table.read(list(kinds.values()))
    schema = pa.schema(typed.schema.field(each.name) if each.name in kinds else each for each in schema)
    merged = (
        pa.RecordBatch.from_arrays([(new if name in kinds else old)[name] for name in schema.names], schema=schema)
        for old, new in zip(batches(), typed, strict=True)
    )
    return pa.RecordBatchReader.from_batches(schema, merged)
