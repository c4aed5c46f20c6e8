"""Runs a step's scripts on batches of rows."""

import json
import logging
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from importlib.resources import files
from typing import Any

import numpy as np
import pyarrow as pa
import quickjs

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.errors.masking import shortened
from kettle_bridge.jdk.strings import case_language
from kettle_bridge.languages.javascript import host, names, transfer
from kettle_bridge.languages.javascript.compiled import CompiledScripts
from kettle_bridge.plan.caller import Scope
from kettle_bridge.plan.session import Session

_RUNTIME = """guards java builtins additions regexes dates compatibility functions conversions java_lang java_text
    java_util queries rows job requests""".split()
_ROWS_AT_A_TIME = 4096
_BYTES_AT_A_TIME = 8 * 2**20
_MOST_THREADS = 4
_SCOPES = {"p": Scope.PARENT_JOB, "g": Scope.GRAND_PARENT_JOB, "r": Scope.ROOT_JOB, "s": Scope.JVM}

Rows = tuple[pa.Array, Sequence[pa.Array]]


class Run:
    def __init__(self, program: CompiledScripts, session: Session) -> None:
        self.program, self.caller = program, session.caller
        self.idle = [Engine(program, session)]

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[Rows]:
        size = sum(column.nbytes for column in arguments)
        at_a_time = max(1, min(_ROWS_AT_A_TIME, length * _BYTES_AT_A_TIME // max(1, size)))
        parts = deque(range(start, min(start + at_a_time, length)) for start in range(0, length, at_a_time))
        process = partial(self.process_part, arguments)
        while len(parts) == 1 or (parts and not self.gains_from_threads()):
            yield process(parts.popleft())
        with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as threads:
            done = list(threads.map(process, parts))
        yield from done

    def gains_from_threads(self) -> bool:
        """QuickJS runs outside Python's lock, which a script that often asks the host would wait for."""
        is_free = self.program.row_by_row and not self.program.writes_to_log and pa.cpu_count() > 1
        return is_free and all(engine.host.calls * 10 < engine.rows for engine in self.idle)

    def process_part(self, arguments: Sequence[pa.Array], rows: range) -> Rows:
        try:
            engine = self.idle.pop()
        except IndexError:
            engine = Engine(self.program)
        done = engine.process(arguments, rows)
        self.idle.append(engine)
        return done

    def finish(self) -> None:
        engine = self.idle[0]
        engine.outcome("finish")
        for name, value, level in json.loads(engine.call(engine.run, "actions")):
            with suppress(RowError):  # a script sets it as far up as there are jobs
                self.caller.set_variable(name, value, _SCOPES[level])


class Engine:
    """A JavaScript scope with the scripts loaded."""

    def __init__(self, program: CompiledScripts, session: Session | None = None) -> None:
        self.program, self.host, self.rows = program, host.Host(program.surroundings, session), 0
        zone, locale = self.host.calendar.zone, self.host.environment.locale
        constants = program.layout | {
            "standardGlobals": sorted(names.STANDARD),
            "refusedGlobals": sorted(names.REFUSED),
            "refusedValueMembers": sorted(names.REFUSED_VALUE_MEMBERS),
            "inexactMath": sorted(names.INEXACT_MATH),
            "resultTypes": program.result_types,
            "locale": locale,
            "isOldRhino": self.host.environment.has_old_rhino,
            "hasOwnCasing": bool(case_language(locale)),
            "standardOffset": zone.standard_offset,
            "isUtc": zone.rules is None and zone.standard_offset == 0,
            "logs": host.log.isEnabledFor(logging.ERROR),
        }
        scripts = ",".join(f"[{text},{json.dumps(declared)}]" for text, declared in program.scripts)
        context = quickjs.Context()
        context.set_memory_limit(host.MEMORY_BYTES)
        context.add_callable("host", self.host)
        # The runtime is strict code, and the scripts are not.
        runtime = f"(() => {{'use strict'; return (host, scripts, {{{','.join(constants)}}}) => {{{_runtime()}}}}})()"
        self.run = self.call(context.eval, f"{runtime}(host, [{scripts}], {json.dumps(constants)})")

    def process(self, arguments: Sequence[pa.Array], rows: range) -> Rows:
        pieces = (column.slice(rows.start, len(rows)) for column in arguments)
        columns = list(map(transfer.encoded, pieces, self.program.argument_types))
        batch, texts = ",".join(each for each, _ in columns), [text for _, text in columns if text is not None]
        parents, results = self.outcome("process", len(rows), f"[{batch}]", *texts)
        self.rows += len(rows)
        indices = np.arange(len(rows)) if parents is None else np.array(parents, dtype=np.int64)
        return pa.array(indices + rows.start), [self.column(at, sent, len(indices)) for at, sent in enumerate(results)]

    def column(self, index: int, sent: Any, length: int) -> pa.Array:
        if isinstance(sent, dict):
            # Half a character cannot come out of the engine as text.
            with suppress(UnicodeDecodeError):
                column = transfer.split_column(self.call(self.run, "joined", index), sent["nulls"], length)
                if column is not None:
                    return column
            sent = json.loads(self.call(self.run, "listed", index))
        return transfer.decoded(sent, self.program.result_types[index])

    def outcome(self, *request: str | int) -> Any:
        match json.loads(self.call(self.run, *request)):
            case ["refuse", what]:
                raise UnsupportedError(f"{what} is not supported in a script; run it on PDI", f"JavaScript: {what}")
            case ["fail", why]:
                raise RowError(f"the script failed: {shortened(why, 1000)}")
            case [value]:
                return value

    def call(self, function: Any, *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except quickjs.JSException as error:
            reason = str(error).partition("\n")[0].replace("null", "it is out of memory")
            raise UnsupportedError(f"the script cannot run here: {reason}", "JavaScript: syntax") from None
        finally:
            if self.host.raised:
                raise self.host.raised


@cache
def _runtime() -> str:
    folder = files("kettle_bridge.languages.javascript") / "runtime"
    return "\n".join((folder / f"{name}.js").read_text(encoding="utf-8") for name in _RUNTIME)
