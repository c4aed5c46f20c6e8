"""One run in this process, with its counts and, if asked for, its profile."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike

import pyarrow as pa

from kettle_bridge.engines.base import StepCounts
from kettle_bridge.engines.bound import BoundTransformation
from kettle_bridge.planner.request import Request
from kettle_bridge.runtime.engine_choice import prepare


@contextmanager
def running(
    request: Request,
    schemas: Mapping[str, pa.Schema],
    counts: dict[str, StepCounts] | None,
    profile: str | PathLike[str] | None,
    input_files: Mapping[str, str] | None = None,
    output_files: Mapping[str, str] | None = None,
) -> Iterator[tuple[BoundTransformation, dict[str, StepCounts]]]:
    counts = {} if counts is None else counts
    if profile is None:
        yield prepare(request, schemas), counts
        return
    from kettle_bridge.lineage.profile import profiled

    with profiled(profile, request.document, request.settings) as run:
        prepared = prepare(request, schemas)
        run.counts = counts
        run.bind(request, prepared, input_files, output_files)
        yield prepared, counts
