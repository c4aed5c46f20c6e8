import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.kernel import Partial, kernel
from kettle_bridge.plan.functions import xml_rows

_ENTITIES = (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ('"', "&quot;"))


@kernel(xml_rows.xml_element)
def xml_element(*texts: pa.Array, root: str, places: tuple[xml_rows.Place, ...], last_character: str) -> Partial | None:
    """For elements of the root, and attributes of the root with a name each."""
    pairs = list(zip(places, texts, strict=True))
    attributes = {place.name: text for place, text in pairs if place.is_attribute}
    elements = [(place.name, _escaped(text, 3)) for place, text in pairs if not place.is_attribute]
    if len(attributes) + len(elements) < len(places) or any(place.parent or place.name == root for place in places):
        return None
    if any(name.startswith("xmlns:") for name in attributes):
        return None
    start = [_joined(f' {name}="', _escaped(attributes[name], 4), '"').fill_null("") for name in sorted(attributes)]
    children = [_tag(name, name, text).fill_null("") for name, text in elements]
    content = _joined(*children) if children else pa.repeat("", len(texts[0]))
    # Other characters are written as numbers.
    plain = r" -~" + (rf"\xa0-\x{{{min(ord(last_character), 0xFFFF):x}}}" if last_character >= "\xa0" else "")
    is_unusual = pc.match_substring_regex(_joined(*(text.fill_null("") for text in texts)), f"[^{plain}]")
    return Partial(_tag(root, _joined(root, *start), content), is_unusual)


def _tag(name: str, start: pa.Array | str, content: pa.Array) -> pa.Array:
    is_empty = pc.equal(pc.binary_length(content), 0)
    return _joined("<", start, pc.if_else(is_empty, "/>", ">"), content, pc.if_else(is_empty, "", f"</{name}>"))


def _escaped(text: pa.Array, entities: int) -> pa.Array:
    for character, entity in _ENTITIES[:entities]:
        text = pc.replace_substring(text, character, entity)
    return text


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")
