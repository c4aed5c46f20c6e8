"""A `Result` to and from `java/Results.java`."""

import base64
from typing import Any

from kettle_bridge.engines.arrow.executor import record_batch
from kettle_bridge.engines.pdi import batches
from kettle_bridge.engines.pdi.metadata import decode_fields, encode_fields, type_name
from kettle_bridge.errors import Origin
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.values.fields import RowMeta
from kettle_bridge.values.results import LINE_COUNTS, Result, ResultFile, ResultRows


def send_result(result: Result, target: Any) -> None:
    own = (result.success, result.stopped, result.errors, result.exit_status, result.entry_number)
    numbers = (*own, result.files_retrieved, *(result.lines[name] for name in LINE_COUNTS))
    target.setNumbers(" ".join(str(int(number)) for number in numbers))
    for part in result.rows:
        fields, types = encode_fields(part.meta), [type_name(holder) for holder in part.meta]
        for piece in batches.split(part.fields):
            target.addRows(fields, batches.encode(piece.columns, types, piece.num_rows))
    files = [
        (file.uri, file.type, file.parent_origin, file.origin, file.comment, str(file.timestamp))
        for file in result.files.values()
    ]
    target.addFiles(batches.encode_text(files))


def fetch_result(source: Any, origin: Origin, environment: Environment) -> Result:
    success, stopped, errors, status, number, retrieved, *lines = map(int, source.numbers().split())
    counts = dict(zip(LINE_COUNTS, lines, strict=True))
    result = Result(bool(success), errors, status, number, bool(stopped), retrieved, counts)
    for part in range(source.partCount()):
        meta = RowMeta(holder for holder, _ in decode_fields(source.fields(part), origin, environment))
        columns, length = batches.decode(base64.b64decode(source.rows(part)))
        result.rows.append(ResultRows(meta, record_batch(columns, meta.names, length)))
    for uri, kind, parent, maker, comment, timestamp in batches.decode_rows(source.files()):
        result.files[uri] = ResultFile(uri, kind, parent, maker, comment, int(timestamp))
    return result
