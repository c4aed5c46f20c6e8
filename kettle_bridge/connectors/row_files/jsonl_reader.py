"""JSON Lines: one object for each row."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from kettle_bridge.connectors.row_files.cells import Spelling
from kettle_bridge.connectors.row_files.text_tables import ReadOptions, TextTable
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.values.types import BOOLEAN, INTEGER, NUMBER, STRING, KettleType


class _Digits(str):
    """A JSON number as it was written, so that no digit is lost."""


def read_jsonl(path: Path, file: str, options: ReadOptions) -> pa.RecordBatchReader:
    found: dict[str, set[KettleType]] = defaultdict(set)
    for line, row in _objects(path, file, options.encoding):
        for name, value in row.items():
            if isinstance(value, (list, dict)):
                raise KettleBridgeError(
                    f"{file}: line {line}, column '{name}': Kettle has no type for arrays or objects. "
                    "Flatten the column, or use Parquet."
                )
            found[name].update(() if value is None else [_kind_of(value)])
    # An absent key is a null, so a file without rows has every declared column.
    names = list(found) or options.declared.names

    def rows() -> Iterator[tuple[int, Sequence[str | None]]]:
        for line, row in _objects(path, file, options.encoding):
            yield line, [_as_text(row.get(name)) for name in names]

    def kind(name: str) -> KettleType:
        holder, settled, kinds = options.holder(name), options.kind(name), found[name]
        if holder and settled is STRING and STRING not in kinds:
            return holder.type  # type: ignore[return-value]  # a format is for text, not for JSON's own numbers
        return settled or (next(iter(kinds)) if len(kinds) == 1 else NUMBER if kinds == {INTEGER, NUMBER} else STRING)

    table = TextTable(file, names, rows, Spelling(options.decimal, options.date_order), options.timezone)
    return table.read([kind(name) for name in names])


def _objects(path: Path, file: str, encoding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    decoder = json.JSONDecoder(parse_float=_Digits, parse_int=_Digits, parse_constant=_Digits)
    line = 0
    try:
        with path.open(encoding=encoding) as lines:
            for line, text in enumerate(lines, 1):
                if text.strip():
                    row = decoder.decode(text)
                    if not isinstance(row, dict):
                        raise ValueError("it is no object")
                    yield line, row
    except UnicodeError:
        raise KettleBridgeError(f"{file}: is not {encoding.removesuffix('-sig')} text. Pass --encoding.") from None
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "it is nested too deeply" if isinstance(error, RecursionError) else error)
        raise KettleBridgeError(
            f"{file}: line {line} is not a row: {cause}. Write one JSON object on each line."
        ) from None


def _kind_of(value: Any) -> KettleType:
    if isinstance(value, _Digits):
        return INTEGER if value.lstrip("-").isdigit() else NUMBER
    return BOOLEAN if isinstance(value, bool) else STRING


def _as_text(value: Any) -> str | None:
    return json.dumps(value) if isinstance(value, bool) else value
