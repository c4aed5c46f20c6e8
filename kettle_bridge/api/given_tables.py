"""`tables=`: an Arrow table, a pandas frame or a file in place of a table that rows are looked up in."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import pyarrow as pa

from kettle_bridge.api.pandas_frames import from_frame, is_frame
from kettle_bridge.engines.host_table import HostTable
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.values.types import KettleType


@dataclass(frozen=True)
class TextFile:
    """CSV or JSON Lines. It has no types of its own, so it is read for each step, with those that the step expects."""

    path: Path

    def typed_as(self, types: Mapping[str, KettleType], environment: Environment) -> HostTable:
        from kettle_bridge.connectors.row_files.csv_reader import read_csv
        from kettle_bridge.connectors.row_files.jsonl_reader import read_jsonl
        from kettle_bridge.connectors.row_files.text_tables import ReadOptions

        read = read_jsonl if self.path.suffix.lower() in (".jsonl", ".ndjson", ".json") else read_csv
        return HostTable(
            read(self.path, self.path.name, ReadOptions(types=types, timezone=environment.timezone)).read_all()
        )


def given_tables(tables: Mapping[str, Any] | None) -> dict[str, Any]:
    """A Spark DataFrame stays as it is, for the Spark engine."""
    return {name: _table(name, data) for name, data in (tables or {}).items()}


def _table(name: str, data: Any) -> Any:
    if isinstance(data, str | PathLike):
        return _file(name, Path(fspath(data)).absolute())
    if any(hasattr(type(data), sign) for sign in ("sparkSession", "reader", "typed_as")):
        return data
    try:
        return HostTable(from_frame(data) if is_frame(data) else pa.table(data))
    except (pa.ArrowException, TypeError, ValueError):
        raise KettleBridgeError(
            f"tables= has a {type(data).__name__} for '{name}'. Give an Arrow table, a DataFrame or a file's path."
        ) from None


def _file(name: str, path: Path) -> HostTable | TextFile:
    if not path.exists():
        raise KettleBridgeError(f"{path}: there is no such file, for the table '{name}'. Check the path.")
    if path.is_file() and path.suffix.lower() not in (".parquet", ".pq"):
        return TextFile(path)
    import pyarrow.parquet as pq

    try:
        return HostTable(pq.read_table(path, coerce_int96_timestamp_unit="us"))
    except (pa.ArrowException, OSError) as error:
        raise KettleBridgeError(f"{path}: is not readable as Parquet, for the table '{name}': {error}") from None
