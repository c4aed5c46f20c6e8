"""What `RunKettleTrans` does in Pig's `streaming_python`: one call for each row, on a `KettleBridge`."""

import base64
import io
import math
import os
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

import pyarrow as pa

from kettle_bridge.api.bridge import KettleBridge
from kettle_bridge.connectors.atomic_output import atomic_output
from kettle_bridge.errors import KettleBridgeError, Origin
from kettle_bridge.errors.masking import shown
from kettle_bridge.udfs.filters.archive import write_archive
from kettle_bridge.udfs.filters.filter import Filter

_MODULE = '''\
"""RunKettleTrans for Pig's streaming_python, written by kettle-pig --udf. It holds the transformation."""

import base64
import sys
import tempfile

from pig_util import outputSchema

_archive = tempfile.TemporaryFile()
_archive.write(base64.b64decode("{archive}"))
_archive.flush()
sys.path.insert(0, "/dev/fd/%d" % _archive.fileno())

from kettle_bridge.udfs.pig_worker import udf_in

_call = udf_in(sys.path[0])


@outputSchema("{schema}")
def RunKettleTrans(path, *values):
    return _call(path, values)
'''
# Pig escapes nothing. These end a record or a field, or mean null, wherever they stand.
_DELIMITER = re.compile(rb"\r|\|_(\n|\Z)|\|[-,(){}\[\]]_")
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def outputSchema(schema: str) -> Callable[[Callable[..., object]], Callable[..., object]]:
    """Pig only looks for this name in the file's text. Its own decorator exists only inside a task."""
    return lambda function: function


def check_callable(row_filter: Filter) -> None:
    row_filter.check_row_by_row("A UDF sees one row at a time, so use STREAM, as kettle-pig --script prints it.")
    if any(map(pa.types.is_struct, row_filter.sent.types)):
        raise KettleBridgeError("the UDF takes no tuple, bag or map. Pass its parts, or use STREAM.")


def write_udf(row_filter: Filter, path: Path, schema: str) -> None:
    if path.suffix != ".py" or not path.stem.isidentifier() or path.stem in sys.stdlib_module_names:
        raise KettleBridgeError(f"{path.name}: Python could not import it. Name it as in fullname_udf.py.")
    write_archive(row_filter, archive := io.BytesIO())
    with atomic_output(path) as file:
        file.write(_MODULE.format(archive=base64.b64encode(archive.getvalue()).decode(), schema=schema).encode())


class Caller:
    """A transformation that stays open from call to call. Pig does not say when the last has come."""

    def __init__(self, row_filter: Filter) -> None:
        self._filter, self.secrets = row_filter, row_filter.prepared.secrets
        self._sent, self._returned = list(row_filter.sent), list(row_filter.returned)
        self._bridge = KettleBridge()
        self._bridge._start(row_filter.prepared, row_filter.tables, zoned=True)

    def __call__(self, path: str, values: Sequence[object]) -> object:
        prepared = self._filter.prepared
        if not isinstance(path, str) or os.path.basename(path) != prepared.file:
            raise KettleBridgeError(f"this UDF runs '{prepared.file}', not {shown(path)}. Write one for each file.")
        if len(values) == len(self._sent):
            values = list(map(self._argument, self._sent, values))
        self._bridge.add_row(values)
        rows = [tuple(map(self._result, self._returned, row)) for row in iter(self._bridge.next_row, None)]
        if not prepared.partitioning.one_to_one:
            return rows or None  # Pig reads an empty list as a bag with one empty tuple.
        if len(rows) != 1:
            raise KettleBridgeError(f"{prepared.file}: gave {len(rows)} rows for one. Use STREAM.")
        return rows[0] if len(self._returned) > 1 else rows[0][0]

    def _argument(self, column: pa.Field, value: Any) -> object:
        """What does not fit is left for the bridge to refuse."""
        if isinstance(value, bytearray) and column.type == pa.string():
            with suppress(UnicodeDecodeError):
                return value.decode()
        if isinstance(value, str) and pa.types.is_decimal(column.type):
            with suppress(InvalidOperation):
                return Decimal(value)
        if type(value) is int and pa.types.is_timestamp(column.type):
            with suppress(OverflowError):
                return _EPOCH + timedelta(milliseconds=value)
        if isinstance(value, float) and column.type == pa.float32():
            return pa.scalar(value, column.type).as_py()
        if (isinstance(value, datetime) and not value.tzinfo) or (
            isinstance(value, float) and pa.types.is_decimal(column.type)
        ):
            raise Origin(self._filter.prepared.file, next(iter(self._filter.prepared.input_schemas))).error(
                f"field '{column.name}': Pig damages such a value on its way to a UDF. "
                "Pass a datetime through ToMilliSeconds, and cast a bigdecimal to chararray."
            )
        return value

    def _result(self, column: pa.Field, value: object) -> object:
        problem = ""
        if isinstance(value, float) and not math.isfinite(value):
            return str(Decimal(value))  # as Java spells it
        if isinstance(value, datetime):
            problem = "is finer than a millisecond" if value.microsecond % 1000 else ""
        elif isinstance(value, (str, bytes)):
            found = _DELIMITER.search(value.encode() if isinstance(value, str) else value)
            problem = f"holds {found[0].decode()!r}, which a UDF cannot return" if found else ""
        if problem:
            raise Origin(self._filter.prepared.file, next(iter(self._filter.prepared.output_schemas))).error(
                f"field '{column.name}': the value {shown(value, 80)} {problem}. Use STREAM with --lossless."
            )
        return value
