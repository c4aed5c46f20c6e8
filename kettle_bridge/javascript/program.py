"""A step's scripts as a program of the plan, and their run on batches of rows."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.javascript import names, transfer
from kettle_bridge.javascript.surroundings import Surroundings
from kettle_bridge.values.java_text import case_language
from kettle_bridge.values.types import KettleType

if TYPE_CHECKING:
    from kettle_bridge.javascript.host import Host

_RUNTIME = "guards java builtins regexes dates compatibility functions conversions rows requests".split()
_ROWS_AT_A_TIME = 4096
_BYTES_AT_A_TIME = 8 * 2**20


@dataclass(frozen=True)
class JavaScript:
    # The start, main and end scripts, then those that they load: each as rewritten, with the names that it declares.
    scripts: tuple[tuple[str, list[str]], ...] = field(repr=False)
    # Constants for the runtime, which say how fields become variables and variables become results.
    layout: dict[str, Any] = field(repr=False)
    argument_types: tuple[KettleType, ...]
    result_types: tuple[KettleType, ...]
    surroundings: Surroundings
    row_by_row: bool
    needs: tuple[str, ...] = ("quickjs",)

    def start(self) -> "_Run":
        from kettle_bridge.javascript.host import Host

        return _Run(self, Host(self.surroundings))


class _Run:
    def __init__(self, program: JavaScript, host: "Host") -> None:
        import quickjs

        from kettle_bridge.javascript.host import MEMORY_BYTES, log

        self.program, self.host = program, host
        self.engine_error = quickjs.JSException
        zone, locale = host.calendar.zone, host.environment.locale
        constants = program.layout | {
            "standardGlobals": sorted(names.STANDARD),
            "refusedGlobals": sorted(names.REFUSED),
            "refusedValueMembers": sorted(names.REFUSED_VALUE_MEMBERS),
            "inexactMath": sorted(names.INEXACT_MATH),
            "resultTypes": program.result_types,
            "locale": locale,
            "hasOwnCasing": bool(case_language(locale)),
            "standardOffset": zone.standard_offset,
            "isUtc": zone.rules is None and zone.standard_offset == 0,
            "logs": log.isEnabledFor(logging.ERROR),
        }
        scripts = ",".join(f"[{text},{json.dumps(declared)}]" for text, declared in program.scripts)
        self.context = context = quickjs.Context()
        context.set_memory_limit(MEMORY_BYTES)
        context.add_callable("host", host)
        runtime = (
            f"(() => {{'use strict'; return function (host, scripts, {{{','.join(constants)}}}) {{{_runtime()}}}}})()"
        )
        self.run = self.call(context.eval, f"{runtime}(host, [{scripts}], {json.dumps(constants)})")

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[tuple[pa.Array, Sequence[pa.Array]]]:
        size = sum(column.nbytes for column in arguments)
        at_a_time = max(1, min(_ROWS_AT_A_TIME, length * _BYTES_AT_A_TIME // max(1, size)))
        for start in range(0, length, at_a_time):
            count = min(at_a_time, length - start)
            pieces = (column.slice(start, count) for column in arguments)
            columns = list(map(transfer.encoded, pieces, self.program.argument_types))
            batch, texts = ",".join(each for each, _ in columns), [text for _, text in columns if text is not None]
            parents, results = self.outcome("process", count, f"[{batch}]", *texts)
            indices = np.arange(count) if parents is None else np.array(parents, dtype=np.int64)
            yield pa.array(indices + start), [self.column(at, sent, len(indices)) for at, sent in enumerate(results)]

    def column(self, index: int, sent: Any, length: int) -> pa.Array:
        if isinstance(sent, dict):
            # Half a character cannot come out of the engine as text.
            with suppress(UnicodeDecodeError):
                column = transfer.split_column(self.call(self.run, "joined", index), sent["nulls"], length)
                if column is not None:
                    return column
            sent = json.loads(self.call(self.run, "listed", index))
        return transfer.decoded(sent, self.program.result_types[index])

    def finish(self) -> None:
        self.outcome("finish")

    def outcome(self, *request: str | int) -> Any:
        match json.loads(self.call(self.run, *request)):
            case ["refuse", what]:
                raise UnsupportedError(f"{what} is not supported in a script; run it on PDI", f"JavaScript: {what}")
            case ["fail", why]:
                raise RowError(f"the script failed: {why[:1000]}")
            case [value]:
                return value

    def call(self, function: Any, *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except self.engine_error as error:
            reason = str(error).partition("\n")[0].replace("null", "it is out of memory")
            raise UnsupportedError(f"the script cannot run here: {reason}", "JavaScript: syntax") from None
        finally:
            if self.host.raised:
                raise self.host.raised


@cache
def _runtime() -> str:
    folder = files("kettle_bridge.javascript") / "runtime"
    return "\n".join((folder / f"{name}.js").read_text(encoding="utf-8") for name in _RUNTIME)
