"""Most text needs no escape in JSON or XML, and no change between encodings."""

import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.ascii_text import for_ascii_rows
from kettle_bridge.engines.arrow.kernel import Partial, kernel
from kettle_bridge.plan.functions import serializing as functions
from kettle_bridge.plan.functions import text as text_functions

_ASCII = bytes(range(128))


@kernel(functions.json_string)
def json_string(text: pa.Array) -> Partial:
    special = pc.match_substring_regex(text, r'["\\/\x00-\x1f\x7f-\x9f\x{2000}-\x{20ff}]')
    return Partial(pc.binary_join_element_wise('"', text, '"', ""), special)


@kernel(functions.xml_text)
def xml_text(text: pa.Array, *, codec: str, in_attribute: bool) -> Partial:
    beyond = r"\x{fffe}\x{ffff}" if codec.startswith("utf") else r"\x7f-\x{10ffff}"
    return Partial(text, pc.match_substring_regex(text, rf'[&<>"\x00-\x1f{beyond}]'))


@kernel(text_functions.recode)
def recode(text: pa.Array, *, written_as: str, read_as: str) -> pa.Array | Partial | None:
    keeps_ascii = _ASCII.decode().encode(written_as, "replace").decode(read_as, "replace") == _ASCII.decode()
    return for_ascii_rows(text, text) if keeps_ascii and "16" not in written_as + read_as else None
