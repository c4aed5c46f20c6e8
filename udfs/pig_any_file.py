"""What the packaged UDF, `pig_udf.py`, does: it loads the `.ktr` that each call names."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import pyarrow as pa

from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.udfs.filters.command import make_filter, make_parser
from kettle_bridge.udfs.filters.filter import set_up_process
from kettle_bridge.udfs.pig import Pig
from kettle_bridge.udfs.pig_calls import Caller, check_callable
from kettle_bridge.udfs.pig_worker import errors_to_pig, inside_pig


def call_file(path: str, values: Sequence[object]) -> object:
    with errors_to_pig():
        caller = _caller_for(path)
    with errors_to_pig(caller.secrets):
        return caller(Path(path).name, values)


@cache
def _caller_for(path: str) -> Caller:
    if inside_pig():
        set_up_process()
    _, row_filter = make_filter(Pig(make_parser(Pig).parse_args(["--", str(path)])))
    if row_filter.returned.types != [pa.string()] or not row_filter.prepared.partitioning.one_to_one:
        raise KettleBridgeError(
            f"{row_filter.prepared.file}: is not known to give one String for each row, which is all that this UDF can "
            "return. Write a UDF for it with kettle-pig --udf."
        )
    check_callable(row_filter)
    return Caller(row_filter)
