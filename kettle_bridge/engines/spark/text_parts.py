"""Text File Output as a folder of parts, which the executors write.

Each attempt of a task writes a hidden file of its own. The driver renames those that Spark accepted.
"""

import uuid
from contextlib import suppress
from dataclasses import dataclass

from kettle_bridge.connectors.files.locations import FileError, Location
from kettle_bridge.connectors.files.output import now
from kettle_bridge.connectors.files.staged_file import PARTIAL_SUFFIX
from kettle_bridge.connectors.files.text_writer import TextFileWriter
from kettle_bridge.engines.spark.physical_plan import Sink
from kettle_bridge.engines.spark.python_stage import map_in_arrow
from kettle_bridge.engines.spark.rows import Rows
from kettle_bridge.engines.spark.text_part_writer import PartWriter
from kettle_bridge.errors import Origin
from kettle_bridge.plan.operators import Operator, Write
from kettle_bridge.plan.session import Participant, Session

TEXT_PARTS_SETTING = "spark.kettle.textParts"
_PART = "part-"


@dataclass(frozen=True, eq=False, repr=False)
class PartsSink(Sink):
    writer: TextFileWriter

    def stage(self, rows: Rows, session: Session) -> None:
        output = self.writer.output
        folder = output.location(now())
        try:
            parts = session.shared((_Parts, folder), lambda: _Parts(self.origin, folder, output.makes_folder))
            if parts.origin != self.origin:
                raise FileError(f"step '{parts.origin.step}' writes '{folder}' too.")
        except FileError as error:
            raise self.origin.error(str(error)) from None
        lines = rows.sort_globally().frame.select(rows.name(self.columns[0]))
        task = PartWriter(self.origin, self.writer.layout, parts.staging)
        written = map_in_arrow(rows.context, lines, task, "name string, lines bigint").collect()
        parts.names = {name: f"{_PART}{at:05}{output.extension}" for at, (name, _) in enumerate(written)}
        session.lines_of(self.origin).output += sum(count for _, count in written)
        for name in parts.names.values() if output.result_comment is not None else ():
            session.add_result_file(self.origin, folder.child(name).uri, output.result_comment)


def parts_sink(write: Write, feeder: Operator) -> PartsSink:
    writer = write.program
    assert isinstance(writer, TextFileWriter)
    if writer.name_variables is not None or writer.split_every or writer.output.appends or writer.output.compression:
        raise write.origin.unsupported(
            "a file that is appended to, compressed, split or named by a field cannot be written in parts. "
            f"Unset {TEXT_PARTS_SETTING}",
            "text parts",
        )
    return PartsSink(write.origin, feeder, write.arguments, writer)


class _Parts(Participant):
    commit_order = 10

    def __init__(self, origin: Origin, folder: Location, makes_parent: bool) -> None:
        self.origin, self.folder = origin, folder
        self.names: dict[str, str] = {}  # the final name of each accepted file
        parent, facts = folder.parent, folder.facts()
        if parent is None or facts.is_file or (facts.exists and not all(map(_is_part, folder.children()))):
            raise FileError(f"cannot put parts in place of '{folder}': it is a file, or holds other files. Remove it.")
        if not (makes_parent or parent.exists() or parent.scheme.startswith("s3")):
            raise parent.missing("folder")
        self.staging = parent.child(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
        self._system, self._path = self.staging.file_system()
        with folder.reporting("write"):
            self._system.create_dir(self._path)

    def prepare(self) -> None:
        if lost := [name for name in self.names if not self.staging.child(name).exists()]:
            raise self.origin.error(
                f"the driver does not see {len(lost)} parts of '{self.folder}'. Write to a file system that all share."
            )

    def commit(self) -> None:
        _, target = self.folder.file_system()
        try:
            with self.folder.reporting("write"):
                self._system.create_dir(target)
                old = {each.name for each in self.folder.children()}
                for name in old:
                    self._system.delete_file(f"{target}/{name}")
                for name, final in self.names.items():
                    self._system.move(f"{self._path}/{name}", f"{target}/{final}")
        except FileError as error:
            raise self.origin.error(str(error)) from None

    def close(self) -> None:
        with suppress(OSError):
            self._system.delete_dir(self._path)


def _is_part(location: Location) -> bool:
    return location.name.startswith(_PART) and location.facts().is_file
