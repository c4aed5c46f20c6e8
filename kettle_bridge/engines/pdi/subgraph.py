"""Cuts a `.ktr` down to the steps that run, as XML for PDI to load."""

from collections.abc import Collection
from typing import Any

from kettle_bridge.documents.transformation import TransformationDocument

_KEPT_BY_A_BLANK = ("name", "type", "distribute", "custom_distribution", "copies", "partitioning", "gui")
# Get System Info reads these from the log table.
_NEEDS_LOG_TABLE = ("start date range", "end date range", "batch ID")


def cut(
    document: TransformationDocument,
    running: Collection[str],
    blank: Collection[str] = (),
    inputs: Collection[str] = (),
) -> bytes:
    """Steps that do not run, and the `blank` ones, become Dummy steps. Only hops out of running steps stay.

    A Dummy keeps its step's name, so a filter still finds its targets and a side branch still takes its share.
    """
    root = _parse(document.source)
    hops = [
        hop
        for hop in document.hops
        if hop.enabled
        and hop.source in running
        and not (hop.source in {*blank, *inputs} and hop.target == document.error_target(hop.source))
    ]
    for step, name in zip(_children(root, "step"), document.steps, strict=True):
        if name in blank or name not in running:
            step[:] = [child for child in step if child.tag.lower() in _KEPT_BY_A_BLANK]
            _put(step, "type", "Dummy")
        if name in inputs:
            _remove(step, "partitioning")
            _put(step, "copies", "1")
        _put(_put(step, "GUI"), "draw", "Y" if name in running else "N")
    order = _put(root, "order")
    for hop in hops:
        element = _add(order, "hop")
        for tag, text in (("from", hop.source), ("to", hop.target), ("enabled", "Y")):
            _add(element, tag, text)
    _drop_the_unused(root)
    return _serialised(root)


def normalised(source: bytes) -> bytes:
    """The same document in UTF-8, with only the escapes that XML needs."""
    return _serialised(_parse(source))


def _drop_the_unused(root: Any) -> None:
    """No database is touched, and no database plugin is needed, for what does not run."""
    words = "\n".join(text for step in _children(root, "step") for text in step.itertext())
    for info in _children(root, "info"):
        # In the other modes PDI waits for a caller to drive the steps, and the rows are the same.
        _remove(info, "trans_type")
        if any(setting in words for setting in _NEEDS_LOG_TABLE):
            return
        for tag in ("log", "maxdate", "dependencies"):
            _remove(info, tag)
    for connection in _children(root, "connection"):
        if not any(name.text and name.text.lower() in words.lower() for name in _children(connection, "name")):
            root.remove(connection)


def _parse(source: bytes) -> Any:
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    return etree.fromstring(source, parser)


def _serialised(root: Any) -> bytes:
    from lxml import etree

    return etree.tostring(root, encoding="UTF-8", xml_declaration=True)


def _children(parent: Any, tag: str) -> list[Any]:
    return [child for child in parent if child.tag.lower() == tag.lower()]


def _remove(parent: Any, tag: str) -> None:
    for child in _children(parent, tag):
        parent.remove(child)


def _add(parent: Any, tag: str, text: str | None = None) -> Any:
    child = parent.makeelement(tag)
    child.text = text
    parent.append(child)
    return child


def _put(parent: Any, tag: str, text: str | None = None) -> Any:
    _remove(parent, tag)
    return _add(parent, tag, text)
