"""The Arrow engine against the PDI engine on stretches of real transformations."""

from argparse import Namespace
from collections import deque
from functools import partial
from pathlib import Path
from statistics import quantiles

from tabulate import tabulate

from benchmarks.cases import Case, scaled_cases
from benchmarks.measuring import best, require_same, seconds
from kettle_bridge import Transformation
from kettle_bridge.api import verification

_ROWS_COMPARED = 2_000


def measure(scratch: Path, arguments: Namespace) -> str:
    if not arguments.cases:
        return ""
    ratios = {}
    for case in scaled_cases(arguments.cases, arguments.rows // 50):
        ratios[case.name] = _ratio(case, arguments.repeats)
        print(f"{ratios[case.name]:6.1f} {case.name}", flush=True)
    lower, median, upper = quantiles(ratios.values())
    figures = (min(ratios.values()), lower, median, upper, max(ratios.values()))
    header = ("Cases", "Slowest", "Lower quartile", "Median", "Upper quartile", "Fastest")
    rows = [("Times PDI's speed", len(ratios), *(f"{each:.1f}" for each in figures)), ("Target", "", 2, "", 15, "", "")]
    return tabulate(rows, ("", *header), "github", disable_numparse=True)


def _ratio(case: Case, repeats: int) -> float:
    engines = [Transformation.load(case.path, engine=engine, **case.options) for engine in ("arrow", "pdi")]
    request = engines[0].request
    sample = {request.input_steps[0]: case.table.slice(0, _ROWS_COMPARED)}
    ordered = verification.has_order(request.document, request.input_steps, request.output_steps)
    ours, theirs = (verification.listed(verification.outcome(each.request, sample), ordered) for each in engines)
    require_same(not any(verification.differences(ours, theirs)), case.name)

    def drain(transformation: Transformation) -> None:
        deque(transformation.run_batches(case.table), maxlen=0)

    arrow, pdi = best(repeats, *(partial(seconds, partial(drain, each)) for each in engines))
    return pdi / arrow
