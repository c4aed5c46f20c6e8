"""Timing two sides against each other, and watching memory."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import psutil

# Unbuffered output would slow the line loop by nearly half, and flatter the filters.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHONUNBUF", "PYTHONDONT"))}


@dataclass(frozen=True)
class Comparison:
    subject: str
    baseline: str
    speed: float  # rows, or starts, a second
    baseline_speed: float
    target: float
    unit: str = "rows/s"

    @property
    def ratio(self) -> float:
        return self.speed / self.baseline_speed


@dataclass(frozen=True)
class Footprint:
    subject: str
    few_rows: int  # peak bytes at a tenth of the rows
    all_rows: int
    note: str = ""


def seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def best(repeats: int, *sides: Callable[[], float]) -> list[float]:
    """Each side's shortest time. They take turns, so that a slow spell of the machine hits all alike."""
    return [min(times) for times in zip(*([side() for side in sides] for _ in range(repeats)), strict=True)]


def require_same(same: bool, subject: str) -> None:
    if not same:
        raise SystemExit(f"{subject}: the two sides give different rows")


def peak_memory(command: Sequence[Any], counted: Callable[[psutil.Process], bool] = bool, **streams: Any) -> int:
    """The highest total of resident memory over the command's processes."""
    peak = 0
    with psutil.Popen(list(map(str, command)), env=ENVIRONMENT, stdout=subprocess.DEVNULL, **streams) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = filter(counted, [process, *process.children(recursive=True)])
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.02)
        if process.wait():
            raise SystemExit(f"{command} failed")
    return peak
