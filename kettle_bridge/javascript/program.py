"""A step's scripts as a program of the plan, and their run on batches of rows."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.javascript import names
from kettle_bridge.javascript.surroundings import Surroundings
from kettle_bridge.values.java_text import case_language
from kettle_bridge.values.types import BINARY, DATE, INTEGER, NUMBER, TIMESTAMP, KettleType, to_column, to_values

if TYPE_CHECKING:
    from kettle_bridge.javascript.host import Host

_RUNTIME = ("guards", "java", "builtins", "regexes", "dates", "compatibility", "functions", "conversions", "rows")
_ROWS_AT_A_TIME = 4096
_BYTES_AT_A_TIME = 8 * 2**20
_LARGEST_EXACT = 2**53 - 1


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
            columns = map(_as_json, (column.slice(start, count) for column in arguments), self.program.argument_types)
            parents, results = self.outcome(f"[{','.join(columns)}]", count)
            indices = np.arange(count) if parents is None else np.array(parents, dtype=np.int64)
            yield pa.array(indices + start), list(map(_as_column, results, self.program.result_types))

    def finish(self) -> None:
        self.outcome(None, 0)

    def outcome(self, batch: str | None, count: int) -> Any:
        match json.loads(self.call(self.run, batch, count)):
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


def _as_json(column: pa.Array, kind: KettleType) -> str:
    if pa.types.is_string(column.type):
        return json.dumps(column.to_numpy(zero_copy_only=False).tolist())
    values = to_values(column, kind)
    if kind is NUMBER:
        return json.dumps(values).replace("NaN", '"NaN"').replace("Infinity", "1e999")
    if kind in (INTEGER, DATE) and max(map(abs, filter(None, values)), default=0) > _LARGEST_EXACT:
        if kind is DATE:
            raise UnsupportedError("a date this far away is not supported in a script", "JavaScript: date")
        values = [value if value is None or abs(value) <= _LARGEST_EXACT else str(value) for value in values]
    elif kind in (TIMESTAMP, BINARY):
        values = [None if value is None else value.hex() if kind is BINARY else divmod(value, 1000) for value in values]
    return json.dumps(values)


def _as_column(values: list[Any], kind: KettleType) -> pa.Array:
    decode = _DECODERS.get(kind)
    return to_column([None if value is None else decode(value) for value in values] if decode else values, kind)


_DECODERS: dict[KettleType, Any] = {
    INTEGER: int,
    NUMBER: float,
    BINARY: bytes.fromhex,
    TIMESTAMP: lambda pair: pair[0] * 1000 + pair[1],
}
