"""Points a step that reads files at the one given with `--input`, so that it runs with all its own rules."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from kettle_bridge.documents.transformation import transformation_from
from kettle_bridge.errors import Origin, RowError, UnsupportedError
from kettle_bridge.planner.inputs import declared_fields
from kettle_bridge.planner.request import Request
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.given_file import GivenFile
from kettle_bridge.steps.registry import find_step_type


def given_file(request: Request, name: str) -> GivenFile | None:
    document = request.document
    kind = find_step_type(document.steps[name].type)
    if kind is None or kind.given_file is None:
        return None
    return kind.given_file(Step(Origin(document.file, name), document, document.steps[name], request.settings, {}))


def reading_itself(request: Request, name: str, path: Path) -> Request | None:
    """The request in which the step reads this file, and is no input step; None unless the file is of its kind."""
    try:
        given = given_file(request, name)
        if not given or not given.is_own_kind(path, declared_fields(request.document, name, request.settings)):
            return None
    except (UnsupportedError, RowError):
        return None
    # Escaped, so that nothing in the name is taken for a variable.
    location = str(path.absolute()).replace("%", "%25").replace("$", "%24")
    source = _with_options(request, name, {**given.options, given.name_tag: location})
    document = replace(transformation_from(source, request.document.path), directory=request.document.directory)
    return replace(request, document=document, input_steps=tuple(each for each in request.input_steps if each != name))


def _with_options(request: Request, name: str, options: Mapping[str, str]) -> bytes:
    """Each option replaces all tags at its path. The hops into the step go, as they do for any input step."""
    from lxml import etree

    root = etree.fromstring(request.document.source, etree.XMLParser(resolve_entities=False, remove_comments=True))
    step = next(each for each in _children(root, "step") if _text(each, "name") == name)
    for path, value in options.items():
        above, _, tag = path.rpartition("/")
        parent = next(iter(_children(step, above)), None) if above else step
        parent = etree.SubElement(step, above) if parent is None else parent
        for old in _children(parent, tag):
            parent.remove(old)
        etree.SubElement(parent, tag).text = value
    for order in _children(root, "order"):
        order[:] = [hop for hop in order if _text(hop, "to").lower() != name.lower()]
    return bytes(etree.tostring(root, encoding="UTF-8", xml_declaration=True))


def _children(parent: Any, tag: str) -> list[Any]:
    return [child for child in parent.iterchildren("*") if child.tag.lower() == tag.lower()]


def _text(parent: Any, tag: str) -> str:
    return next((child.text or "" for child in _children(parent, tag)), "")
