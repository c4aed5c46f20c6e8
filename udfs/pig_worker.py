"""The start of a UDF inside Pig's Python process. It imports no library until it knows that they are there."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.errors.masking import without_secrets
from kettle_bridge.udfs.filters.worker import loaded_filter


def udf_in(archive: str) -> Callable[[str, Sequence[object]], object]:
    """The body of `RunKettleTrans`, for the module that `kettle-pig --udf` writes."""
    with errors_to_pig(), loaded_filter(archive, owns_process=inside_pig()) as row_filter:
        from kettle_bridge.udfs.pig_calls import Caller

        caller = Caller(row_filter)
    return errors_to_pig(row_filter.prepared.secrets)(caller)


def inside_pig() -> bool:
    return "pig_util" in sys.modules


@contextmanager
def errors_to_pig(secrets: Sequence[str] = ()) -> Iterator[None]:
    """Pig's controller loses an exception's message, but Pig shows what a dying process wrote to descriptor 2."""
    try:
        with without_secrets(secrets):
            yield
    except KettleBridgeError as error:
        if not inside_pig():
            raise
        os.write(2, f"\nerror: {error}\n".encode())
        os._exit(1)
