"""Takes passwords out of the finished graph, so that no view of it can show one."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from kettle_bridge.documents.secrets import is_secret_name
from kettle_bridge.errors.masking import MASK, redact
from kettle_bridge.lineage.graph import Graph

_VALUE = r"""(?:'[^']*'|"[^"]*"|[^\s;&,)'"]+)"""
_QUOTED = r"""(?:'[^']*'|"[^"]*")"""
_NAME = r"(?:passw(?:or)?d|passphrase|pwd|secret|token|credentials?|(?:api|access|private)[_-]?key)"
# Only lineage shows whole SQL, which has more ways to write a password. The first group is what stays.
_IN_SQL = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"({_NAME}\s{{0,9}}=\s{{0,9}})(?!\$\{{){_VALUE}",
        rf"(\b(?:{_NAME}|bearer)[\s:(]{{1,9}}){_QUOTED}",
        rf"(\bidentified\s{{1,9}}by\s{{1,9}}){_VALUE}",
    )
]
# The properties whose values are this library's own words.
_OWN_WORDS = frozenset({"kind", "lineage", "analyzer", "kettleType", "pluginId", "datasourceType", "engine", "status"})


class Redactor:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = frozenset(secrets)
        self.text = cache(self._text)

    def _text(self, text: str) -> str:
        text = redact(text, self._secrets)
        for pattern in _IN_SQL:
            text = pattern.sub(rf"\1{MASK}", text)
        return text

    def data(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: each if key in _OWN_WORDS else self.data(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.data(each) for each in value]
        return self.text(value) if isinstance(value, str) else value

    def clean(self, graph: Graph) -> None:
        for node in graph.nodes:
            node.name, node.properties = self.text(node.name), self.data(node.properties)
        for edge in graph.edges:
            if edge.operation:
                # What goes into a field called `password` is one.
                shown = re.sub(r"(?s)\[.*", "", edge.operation) if is_secret_name(edge.target.name) else edge.operation
                edge.properties["operation"] = self.text(shown)
