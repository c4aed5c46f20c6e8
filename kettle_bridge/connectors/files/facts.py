"""What a file system says about a file or folder."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FileFacts:
    kind: str  # in PDI's words: file, folder or imaginary
    size: int = 0  # in bytes; -1 if it is not known
    modified: int = 0  # in milliseconds since 1970
    hidden: bool = False
    readable: bool = True
    writable: bool = True
    on_clock: int | None = None  # `modified` as a zip file has it, with no time zone

    @property
    def exists(self) -> bool:
        return self.kind != "imaginary"

    @property
    def is_file(self) -> bool:
        return self.kind == "file"

    @property
    def is_folder(self) -> bool:
        return self.kind == "folder"


MISSING = FileFacts("imaginary", readable=False)
