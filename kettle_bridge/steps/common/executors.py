"""What Transformation Executor and Job Executor share: grouping the rows, and the rows that report each run."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from kettle_bridge.documents.element import to_int
from kettle_bridge.plan.caller import ChildCall, ChildResult
from kettle_bridge.plan.collecting import batch_of
from kettle_bridge.plan.expressions import Literal
from kettle_bridge.plan.field_comparison import sort_key
from kettle_bridge.plan.functions.logic import same_integer
from kettle_bridge.plan.lazy import with_texts
from kettle_bridge.plan.resources import Resource
from kettle_bridge.plan.session import Session
from kettle_bridge.steps.common.job_steps import rows_at_end, with_fields
from kettle_bridge.steps.context import Routed, Step
from kettle_bridge.values.fields import FieldHolder, RowMeta
from kettle_bridge.values.results import Result, ResultRows
from kettle_bridge.values.types import BOOLEAN, INTEGER, STRING, storage_type, to_column

LIMITS = (
    "Grouping rows by time. The log's text is kettle-bridge's own. A step before it that writes to a database or file "
    "which the called file uses too."
)
_TARGETS = ("execution_result_target_step", "result_rows_target_step", "result_files_target_step")
# Each field of the execution results: the middle of its tag, its type and its length.
_REPORT = (
    ("time", INTEGER, 15),
    ("result", BOOLEAN, -1),
    ("errors", INTEGER, 9),
    *(
        (f"lines_{name}", INTEGER, 9)
        for name in ("read", "written", "input", "output", "rejected", "updated", "deleted")
    ),
    ("files_retrieved", INTEGER, 9),
    ("exit_status", INTEGER, 3),
    ("log_text", STRING, -1),
    ("log_channelid", STRING, 50),
)

Parameters = list[tuple[str, str | None, str | None]]
# From the session, a group's rows and whether it is full to the call for it. It may keep variables between calls.
CallMaker = Callable[[Session, list[ResultRows], bool], ChildCall]


def parameters_of(step: Step) -> Parameters:
    """The name of each, the field that gives its value, and its fixed value."""
    lines = step.options.all("parameters/variablemapping")
    return [(name, each.text("field"), each.text("input")) for each in lines if (name := each.text("variable"))]


def inherits(step: Step) -> bool:
    return step.options.flag("parameters/inherit_all_vars")


def group_size(step: Step) -> int:
    return to_int(step.resolve(step.options.text("group_size")), -1)


def target_of(step: Step, tag: str) -> str | None:
    name = step.options.text(tag)
    if step.document.find(name) and not step.target(name):
        raise step.unsupported(f"sending rows to step '{name}', to which no enabled hop leads, is not supported")
    return step.target(name)


@dataclass(frozen=True)
class _Runs:
    make_call: CallMaker = field(repr=False)
    take_rows: Callable[[ResultRows], Sequence[pa.Array]]  # from result rows to the columns of their output
    meta: RowMeta
    size: int
    has_key: bool  # whether a last argument follows the fields, whose changes end a group
    report: tuple[str, ...]
    outputs: tuple[RowMeta | None, ...]  # the report, the result rows and the result files; None where not wanted
    holds_back: bool

    def __call__(self, session: Session, batches: list[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        made = (batch for group in self._groups(batches) for batch in self._run(session, group))
        return iter(list(made)) if self.holds_back else made

    def _groups(self, batches: list[pa.RecordBatch]) -> Iterator[list[ResultRows]]:
        group: list[ResultRows] = []
        count, previous = 0, None
        for batch in batches:
            rows, start = batch.select(range(batch.num_columns - self.has_key)), 0
            keys = batch.columns[-1].to_pylist() if self.has_key else [None] * batch.num_rows
            for at, key in enumerate(keys):
                # As in Kettle, a change from null does not count.
                if 0 < self.size == count or (previous is not None and key != previous):
                    yield group + [ResultRows(self.meta, rows.slice(start, at - start))] * (at > start)
                    group, count, start = [], 0, at
                count, previous = count + 1, key
            group.append(ResultRows(self.meta, rows.slice(start, len(keys) - start)))
        if group:
            yield group

    def _run(self, session: Session, group: list[ResultRows]) -> Iterator[pa.RecordBatch]:
        clock, is_full = time.monotonic(), sum(part.batch.num_rows for part in group) == self.size
        child = session.caller.run(self.make_call(session, group, is_full))
        report, rows, files = self.outputs
        if report is not None:
            values = _reported(child, round((time.monotonic() - clock) * 1000))
            yield self._batch(
                0, [to_column([values[key]], each.type) for key, each in zip(self.report, report, strict=True)], 1
            )
        for part in child.result.rows if rows is not None else ():
            yield self._batch(1, self.take_rows(part), part.batch.num_rows)
        if files is not None and (uris := [file.uri for file in child.result.listed_files()]):
            yield self._batch(2, [pa.array(uris)][: len(files)], len(uris))

    def _batch(self, output: int, columns: Sequence[pa.Array], length: int) -> pa.RecordBatch:
        """One stream carries all outputs: its first column says which, and the others' columns are null."""
        every = [pa.array([output] * length, pa.int64())]
        for at, meta in enumerate(self.outputs):
            every += columns if at == output else [pa.nulls(length, storage_type(each.type)) for each in meta or ()]
        return batch_of(every, length)


def _reported(child: ChildResult, milliseconds: int) -> dict[str, Any]:
    result: Result = child.result
    return {
        "time": milliseconds,
        "result": result.success,
        "errors": result.errors,
        **{f"lines_{name}": count for name, count in result.lines.items()},
        "files_retrieved": result.files_retrieved,
        "exit_status": result.exit_status,
        "log_text": "".join(f"{line}\n" for line in child.log),
        "log_channelid": child.run_id,
    }


def plan_executor(
    step: Step,
    make_call: CallMaker,
    result_rows: RowMeta,
    take_rows: Callable[[ResultRows], Sequence[pa.Array]],
    file_field: FieldHolder | None,
    resources: Sequence[Resource],
) -> Routed:
    options, rows, size = step.options, step.input, group_size(step)
    key = step.resolve(options.text("group_field"))
    keys = [sort_key(rows[key])] if key else []
    if size < 0 and not key and to_int(step.resolve(options.text("group_time")), -1) > 0:
        raise step.unsupported("grouping rows by time is not supported, since the groups would depend on timing")
    report = {
        middle: step.new_field(name, kind, length=length, precision=0 if length > 0 else -1)
        for middle, kind, length in _REPORT
        if (name := options.text(f"execution_{middle}_field"))
    }
    targets = [target_of(step, tag) for tag in _TARGETS]
    metas = (RowMeta(report.values()), result_rows, RowMeta(filter(None, [file_field])))
    outputs = tuple(meta if target else None for meta, target in zip(metas, targets, strict=True))
    meta, values = with_texts(rows)
    runs = _Runs(make_call, take_rows, meta, size, bool(keys) and size < 0, tuple(report), outputs, _locks_later(step))
    types = [INTEGER, *(holder.type for each in outputs for holder in each or ())]
    ended, (which, *columns) = rows_at_end(rows, runs, [*values, *keys], types, resources)
    step.effects.append(ended.operator)
    routed = {}
    for at, (target, holders) in enumerate(zip(targets, outputs, strict=True)):
        own, columns = columns[: len(holders or ())], columns[len(holders or ()) :]
        if target:
            routed[target] = with_fields(ended.where(same_integer(which, Literal(at, INTEGER))), holders or (), own)
    return Routed(next(iter(routed.values()), ended.select(())), routed)


def _locks_later(step: Step) -> bool:
    """Whether a later step uses a database, where it could lock what the next run needs."""
    pending, seen = [step.name], set[str]()
    while pending:
        fresh = set(step.document.next(pending.pop())) - seen
        seen |= fresh
        pending += fresh
    return any(step.document.steps[name].options.text("connection") for name in seen)
