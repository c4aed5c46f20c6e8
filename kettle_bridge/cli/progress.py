"""Shows a whole run: live on a terminal, and otherwise as log lines with times. Then its summary."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from kettle_bridge.cli.layout import table
from kettle_bridge.engines.base import StepCounts
from kettle_bridge.jobs.common.log_files import TIME_FORMAT
from kettle_bridge.jobs.records import EntryOutcome, FileRun, Observer
from kettle_bridge.jobs.state import PROGRESS

_REFRESH_SECONDS = 0.2
_MOST_ENTRIES_SHOWN = 200


@contextmanager
def shown(level: int, stream: IO[str], log_file: str | None = None) -> Iterator[Observer]:
    """Within the block, the library's log goes to the stream and to the end of the log file."""
    logger, is_live = logging.getLogger("kettle_bridge"), stream.isatty() and level <= logging.INFO
    live = _Live(stream) if is_live else None
    handlers: list[logging.Handler] = [_AboveTheLine(live) if live else logging.StreamHandler(stream)]
    handlers += [logging.FileHandler(log_file, encoding="utf-8", errors="replace")] if log_file else []
    with ExitStack() as undo:
        undo.callback(logger.setLevel, logger.level)
        undo.callback(setattr, logger, "propagate", logger.propagate)
        logger.setLevel(level)
        logger.propagate = False
        for handler in handlers:
            handler.setFormatter(logging.Formatter("%(asctime)s - %(message)s", TIME_FORMAT))
            logger.addHandler(handler)
            undo.callback(handler.close)
            undo.callback(logger.removeHandler, handler)
        if live:
            undo.callback(live.close)
        yield live or Observer()


def entry_table(entries: Sequence[EntryOutcome]) -> str:
    rows = [
        (
            "- " * each.depth + each.name,
            "success" if each.success else "failure",
            f"{each.seconds:.1f} s",
            "" if each.rows is None else f"{each.rows:,}",
        )
        for each in entries[-_MOST_ENTRIES_SHOWN:]
    ]
    left_out = f"\nEarlier entries are left out: {len(entries) - len(rows):,}." if len(entries) > len(rows) else ""
    return table(("Entry", "Result", "Time", "Rows"), rows) + left_out


def step_table(counts: dict[str, StepCounts]) -> str:
    rows = [(step, count.read, count.written, count.rejected) for step, count in counts.items()]
    return table(("Step", "Rows in", "Rows out", "Rejected"), rows)


class _Live(Observer):
    """One line that says which entries run, and how many rows each step has passed on."""

    def __init__(self, stream: IO[str]) -> None:
        from tqdm import tqdm

        self.stream, self.entries, self.files = stream, list[EntryOutcome](), list[FileRun]()
        self.bar = tqdm(file=stream, bar_format="{elapsed} {desc}", leave=False, dynamic_ncols=True)
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._refresh, name="kettle-bridge progress", daemon=True)
        self._thread.start()

    def file_started(self, run: FileRun) -> None:
        self.files.append(run)

    def file_finished(self, run: FileRun) -> None:
        self.files.remove(run)

    def entry_started(self, entry: EntryOutcome) -> None:
        self.entries.append(entry)

    def entry_finished(self, entry: EntryOutcome) -> None:
        self.entries.remove(entry)

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self.bar.close()

    def _refresh(self) -> None:
        while not self._closed.wait(_REFRESH_SECONDS):
            with suppress(RuntimeError):  # the run has added a step meanwhile
                sessions = [session for run in self.files if (session := run.session)]
                counts = sessions[-1].step_counts() if sessions else {}
                steps = ", ".join(f"{name} {count.written:,}" for name, count in counts.items() if count.written)
                self.bar.set_description_str(": ".join(filter(None, [" > ".join(e.name for e in self.entries), steps])))


class _AboveTheLine(logging.Handler):
    def __init__(self, live: _Live) -> None:
        super().__init__()
        self.live = live

    def emit(self, record: logging.LogRecord) -> None:
        if record.name != PROGRESS.name:
            self.live.bar.write(self.format(record), self.live.stream)
