"""The files, tables, URLs and programs that a step or job entry touches."""

from dataclasses import dataclass, field
from enum import Enum


class Access(Enum):
    READ = "read"
    WRITE = "write"
    CALL = "call"  # another file, a procedure or a web service
    START = "start"  # a process


@dataclass(frozen=True)
class Resource:
    access: Access
    kind: str  # file, folder, table, sql, sequence, procedure, url, mail, command, transformation or job
    name: str  # with its variables replaced; where a field gives it, that field's name
    connection: str | None = None  # the name of the database connection
    from_field: bool = False
    # For a file whose name changes from run to run: the name with {date}, {time} or {number} in place of each `*`.
    template: str | None = field(default=None, compare=False)

    def __str__(self) -> str:
        name = f"named by field '{self.name}'" if self.from_field else self.name
        return f"{self.kind} {name}" + (f" on connection '{self.connection}'" if self.connection else "")
