"""Fields that Kettle converts from a file's bytes, at once or lazily: those of the CSV and fixed file steps."""

from collections.abc import Sequence
from dataclasses import replace

from kettle_bridge.plan.expressions import Expression, when
from kettle_bridge.plan.functions.logic import any_of, is_not_null
from kettle_bridge.plan.functions.messages import count_true, join_present
from kettle_bridge.plan.lazy import converted, put_lazy
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.file_input import FileInput, conversion_failure, listed_fields
from kettle_bridge.steps.common.text_fields import NULL_TEXT, constant
from kettle_bridge.steps.context import Step
from kettle_bridge.values.fields import RowMeta, retyped
from kettle_bridge.values.java_messages import described_type
from kettle_bridge.values.types import BINARY, STRING


def stored_fields(step: Step) -> RowMeta:
    return listed_fields(step, encoding=step.resolve(step.options.text("encoding")))


def with_stored_fields(step: Step, read: FileInput, keeps_length: bool = False, error_code: str = "") -> Stream:
    """The step's whole output."""
    is_lazy = step.options.flag("lazy_conversion")
    rows = replace(read.rows.select(()), problems=() if step.has_error_hop else None)
    descriptions: list[Expression] = []
    for holder, text in zip(stored_fields(step), read.columns, strict=True):
        storage = retyped(holder, STRING).changed(encoding=holder.encoding or step.environment.get("file.encoding"))
        storage = storage if keeps_length else storage.changed(length=-1, precision=-1)
        if holder.type is BINARY:
            raise step.unsupported(f"reading '{holder.name}' as Binary is not supported")
        holder = holder.changed(stored_mask=holder.mask or "")
        if is_lazy:
            rows = put_lazy(rows, len(rows.fields), holder.changed(storage=storage), text)
        else:
            rows = rows.append(holder, converted(text, storage, holder), blame=described_type(holder))
        if len(rows.problems or ()) > len(descriptions):
            descriptions.append(conversion_failure(text, storage, holder))
    rows = read.with_extras(rows)
    return _without_rejected(step, rows, descriptions, error_code) if step.has_error_hop else rows


def _without_rejected(step: Step, rows: Stream, descriptions: Sequence[Expression], code: str) -> Stream:
    """A rejected row has all its values that could be read."""
    problems = rows.problems or ()
    failed = [is_not_null(problem.message) for problem in problems]

    def listing(texts: Sequence[Expression]) -> Expression:
        return join_present(*(when(*pair, NULL_TEXT) for pair in zip(failed, texts, strict=True)), separator=", ")

    bad, good = replace(rows, problems=None).split(any_of(*failed))
    step.reject(
        bad,
        count=count_true(*failed),
        description=listing(descriptions),
        fields=listing([constant(f"{problem.field}<binary-string>") for problem in problems]),
        codes=constant(code),
    )
    return good
