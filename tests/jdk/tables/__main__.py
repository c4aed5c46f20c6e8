from pathlib import Path

from kettle_bridge import jdk
from tests.jdk.tables import tables, text_of

for name, table in tables().items():
    Path(jdk.__file__).with_name(name).write_text(text_of(table), encoding="utf-8")
