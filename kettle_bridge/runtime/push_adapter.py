"""Lets a caller push batches into an engine, which only knows how to pull them."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from queue import SimpleQueue
from typing import NoReturn

import pyarrow as pa

from kettle_bridge.documents.secrets import without_secrets
from kettle_bridge.engines.arrow.run import ArrowRun
from kettle_bridge.engines.base import EngineRun

_HUNGRY, _DONE, _GO_ON, _STOP = "hungry", "done", "go on", "stop"
_STOP_SECONDS = 10


class _Stopped(BaseException):
    """Unwinds the engine."""


class PushAdapter:
    """The engine runs in a thread of its own, and waits for the caller after a batch out and before a batch in."""

    def __init__(
        self, run: EngineRun, step: str, others: Mapping[str, Iterable[pa.RecordBatch]], secrets: tuple[str, ...]
    ) -> None:
        self.failure: BaseException | None = None
        self._state = _GO_ON
        self._to_engine: SimpleQueue[object] = SimpleQueue()
        self._to_caller: SimpleQueue[object] = SimpleQueue()
        inputs = {step: self._feed(run), **others}
        self._thread = threading.Thread(target=self._work, args=(run, inputs, secrets), daemon=True)
        self._thread.start()

    def take(self) -> pa.RecordBatch | None:
        """The next batch out; None if the engine has ended, or can do no more without input."""
        self.raise_failure()
        if self._state != _GO_ON:
            return None
        news = self._to_caller.get()
        if isinstance(news, BaseException):
            self.fail(news)
        if isinstance(news, str):
            self._state = news
            return None
        self._to_engine.put(_GO_ON)
        return news

    def give(self, batch: pa.RecordBatch | None) -> None:
        """Hand over a batch, or None to end the input, once `take` has given None."""
        if self._state == _HUNGRY:
            self._state = _GO_ON
            self._to_engine.put(batch)

    def stop(self) -> None:
        self._state = _DONE
        self._to_engine.put(_STOP)
        if self._thread is not threading.current_thread():
            self._thread.join(_STOP_SECONDS)

    def fail(self, error: BaseException) -> NoReturn:
        """Every later call raises it again, so that a failed run can never pass for one that has no more rows."""
        self.failure = error
        self.stop()
        raise error

    def raise_failure(self) -> None:
        if self.failure:
            raise self.failure

    def _work(self, run: EngineRun, inputs: Mapping[str, Iterable[pa.RecordBatch]], secrets: tuple[str, ...]) -> None:
        try:
            with without_secrets(secrets), closing(run.execute(inputs)) as results:  # type: ignore[type-var]
                for _, batch in results:
                    self._tell(batch)
            self._to_caller.put(_DONE)
        except BaseException as error:
            self._to_caller.put(error)

    def _feed(self, run: EngineRun) -> Iterator[pa.RecordBatch]:
        """The Arrow engine pulls only when it has nothing else to do. PDI must be told to wait until then."""
        while isinstance(batch := self._tell(_HUNGRY), pa.RecordBatch):
            yield batch
            if not isinstance(run, ArrowRun):
                from kettle_bridge.engines.pdi.run import FLUSH

                yield batch.slice(0, 0).replace_schema_metadata(FLUSH)

    def _tell(self, news: object) -> object:
        self._to_caller.put(news)
        answer = self._to_engine.get()
        if answer is _STOP:
            raise _Stopped
        return answer
