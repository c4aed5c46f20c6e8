import os
import re
from collections.abc import Callable
from dataclasses import dataclass

from kettle_bridge.connectors import processes
from kettle_bridge.errors import RowError
from kettle_bridge.errors.masking import shortened
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.operators import Write
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.row_program import for_each_row
from kettle_bridge.plan.session import Session
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.conversion import codec_for
from kettle_bridge.values.types import INTEGER, STRING

MAX_OUTPUT_BYTES = 2**28


@dataclass(frozen=True)
class _Command:
    has_arguments: bool
    must_succeed: bool
    delimiter: str
    codec: str

    def start(self, session: Session) -> Callable[..., tuple[str | None, str | None, int]]:
        return self.run

    def run(self, command: str | None, *arguments: str | None) -> tuple[str | None, str | None, int]:
        """No shell reads it: Java splits a command at spaces, and passes arguments from fields as they are."""
        if not command:
            raise RowError("the command is empty.")
        words = (
            [command, *(each or "" for each in arguments)]
            if self.has_arguments
            else re.findall(r"[^ \t\n\r\f]+", command)
        )
        written = {False: bytearray(), True: bytearray()}
        try:
            with processes.started(words or [""]) as process:
                for is_error, piece in processes.output(process):
                    written[is_error] += piece
                    if len(written[is_error]) > MAX_OUTPUT_BYTES:
                        raise RowError(f"the command wrote more than the limit of {MAX_OUTPUT_BYTES:,} bytes.")
            output, errors, status = (
                self._text(written[False]),
                self._text(written[True]),
                processes.exit_status(process),
            )
        except processes.CannotStartError as error:
            output, errors, status = None, str(error), 1
        if status and self.must_succeed:
            raise RowError(f"the command ended with status {status}: {shortened(errors or output or '', 1000)}")
        return output, errors, status

    def _text(self, written: bytearray) -> str:
        text = written.decode(self.codec, "replace").lstrip("\r\n")
        return self.delimiter.join(re.split(r"\r\n|[\r\n]", re.sub(r"(\r\n|[\r\n])\Z", "", text, count=1)))


def _resources(step: Step) -> list[Resource]:
    return [Resource(Access.START, "command", step.options.text("processfield") or "", from_field=True)]


@step_type(
    "ExecProcess",
    "Execute a Process",
    error_code="ExecProcess001",
    limits="Windows. An exit value field without an error field.",
    traits=Trait.HAS_EFFECTS | Trait.ONLY_ADDS_FIELDS,
    resources=_resources,
)
def execute_process(step: Step) -> Stream:
    options, rows = step.options, step.input
    names = [step.resolve(options.text(f"{kind}fieldname")) for kind in ("result", "error", "exitvalue")]
    if not names[0]:
        raise step.error("it has no field for the result. Name one.")
    if os.name == "nt" or (names[2] and not names[1]):
        raise step.unsupported("it is not supported on Windows, nor with an exit value field but no error field")
    listed = options.all("argumentFields/argumentField") if options.flag("argumentsInFields") else ()
    fields = [options.text("processfield"), *(each.text("argumentFieldName") for each in listed)]
    command = _Command(
        options.flag("argumentsInFields"),
        options.flag("failwhennotsuccess"),
        step.resolve(options.text("outputlinedelimiter")) or "",
        codec_for(step.environment.get("file.encoding")),
    )
    arguments, kinds = [as_string(rows[name]) for name in fields], (STRING, STRING, INTEGER)
    rows, columns = for_each_row(
        rows, Write, command, arguments, kinds, _resources(step), blame=options.text("resultfieldname")
    )
    for name, kind, column in zip(names, kinds, columns, strict=True):
        if name:
            size = {"length": 100} if kind is STRING else {"length": 10, "precision": 0}
            rows = rows.append(step.new_field(name, kind, **size), column)
    return rows
