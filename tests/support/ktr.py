"""Writes small transformations for tests.

A step's options are nested dicts: a list repeats its tag, a bool is Y or N, and None is an empty tag.

    chain(step("StringCut", fields={"field": [{"in_stream_name": "s", "cut_from": 0, "cut_to": 2}]}))
"""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from xml.sax.saxutils import escape


@dataclass
class Ktr:
    steps: list
    hops: list  # (from, to) or (from, to, enabled)
    error_hops: list = field(default_factory=list)  # the options of each <error>
    parameters: dict = field(default_factory=dict)
    connections: list = field(default_factory=list)  # the options of each <connection>

    def xml(self):
        hops = [{"from": hop[0], "to": hop[1], "enabled": hop[2] if len(hop) > 2 else True} for hop in self.hops]
        parameters = [{"name": name, "default_value": value} for name, value in self.parameters.items()]
        document = {
            "info": {"name": "test", "parameters": {"parameter": parameters}, "size_rowset": 10000},
            "connection": self.connections,
            "order": {"hop": hops},
            "step": self.steps,
            "step_error_handling": {"error": self.error_hops},
        }
        return '<?xml version="1.0" encoding="UTF-8"?>\n' + _xml("transformation", document)

    def write(self, path):
        path.write_text(self.xml(), encoding="utf-8")
        return path


def step(type, name=None, /, **options):
    return {"name": name or type, "type": type, "distribute": True, "copies": 1, **options, "GUI": {"draw": True}}


def injector(name="INPUT", /, **types):
    """Without `types` it declares no fields, so the table's own schema is used."""
    return step("Injector", name, fields={"field": [{"name": key, "type": kind} for key, kind in types.items()]})


def chain(*steps, input=None, **options):
    """INPUT, the steps one after another, then OUTPUT."""
    steps = [input or injector(), *steps, step("Dummy", "OUTPUT")]
    return Ktr(steps, list(pairwise(each["name"] for each in steps)), **options)


def with_error_hop(ktr, source, target="REJECTED", **options):
    """Add a Dummy that gets the rows which `source` rejects."""
    names = {"nr_valuename": "errors", "fields_valuename": "error_fields", "codes_valuename": "error_codes"}
    handling = {"source_step": source, "target_step": target, "is_enabled": True, **names, **options}
    steps, hops = [*ktr.steps, step("Dummy", target)], [*ktr.hops, (source, target)]
    return replace(ktr, steps=steps, hops=hops, error_hops=[*ktr.error_hops, handling])


def _xml(tag, value):
    if isinstance(value, list):
        return "".join(_xml(tag, each) for each in value)
    if isinstance(value, dict):
        return f"<{tag}>{''.join(_xml(*item) for item in value.items())}</{tag}>\n"
    text = "" if value is None else "NY"[value] if isinstance(value, bool) else str(value)
    return f"<{tag}>{escape(text, {chr(13): '&#13;'})}</{tag}>"
