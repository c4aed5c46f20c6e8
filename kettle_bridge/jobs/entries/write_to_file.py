from kettle_bridge.errors import RowError
from kettle_bridge.jobs.common.files import named_by, ready_folder, written
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access
from kettle_bridge.values.conversion import to_binary
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import STRING


def _encoded(entry: Entry) -> bytes:
    holder = FieldHolder("content", STRING, encoding=entry.text("encoding") or entry.default_charset)
    return to_binary(entry.text("content"), holder) or b""


@entry_type("WRITE_TO_FILE", "Write to File", resources=named_by(Access.WRITE, "file", "filename"), check=_encoded)
def write_to_file(entry: Entry) -> None:
    file = entry.location(entry.text("filename"))
    ready_folder(file.parent, entry.options.flag("createParentFolder"))
    with written(entry, file, entry.options.flag("appendFile")) as stream:
        stream.write(_encoded(entry))
    # Kitchen has opened the file by then.
    if entry.options.text("content") is None:
        raise RowError("it has no text to write. Enter some, or use Create File.")
    entry.succeed()
