"""The connections that a JavaScript step may reach with `fireToDB`."""

import re

from kettle_bridge.documents.database import Connection
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.steps.context import Step

_WRITING = re.compile(
    r"""(?i)["']\s*(insert\s+into|update\s+\S+\s+set|delete\s+from|(truncate|create|drop|alter)\s+table)\b"""
)


def script_resources(step: Step) -> list[Resource]:
    return [Resource(Access.READ, "sql", "fireToDB", name, from_field=True) for name in _likely_names(step)]


def script_connections(step: Step) -> dict[str, Connection]:
    """By name in lower case. A script can compute a name, so all that can be reached are there."""
    from kettle_bridge.steps.common.databases import connection_of

    if _WRITING.search(_text(step)):
        raise step.unsupported(
            "a statement that writes is not supported in fireToDB; use Execute Row SQL", "fireToDB that writes"
        )
    connections = {}
    for name in _all_names(step):
        try:
            connections[name.lower()] = connection_of(step, name)
        except KettleBridgeError:
            if name in _likely_names(step):
                raise
    return connections


def _text(step: Step) -> str:
    return "\n".join(each.text("jsScript_script") or "" for each in step.options.all("jsScripts/jsScript"))


def _all_names(step: Step) -> list[str]:
    own = [each.text("name") or "" for each in step.document.root.all("connection")]
    quoted = re.findall(r"""fireToDB\(\s*["']([^"']+)["']\s*,""", _text(step))
    return list(dict.fromkeys([*own, *step.settings.connections, *quoted]))


def _likely_names(step: Step) -> list[str]:
    """Those that the script spells out, or else all."""
    text = _text(step).lower()
    if "firetodb" not in text:
        return []
    names = _all_names(step)
    return [name for name in names if re.search(f"[\"']{re.escape(name.lower())}[\"']", text)] or names
