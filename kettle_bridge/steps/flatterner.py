"""Older files spell the Flattener's type this way."""

from dataclasses import replace

from kettle_bridge.steps.flattener import flattener
from kettle_bridge.steps.registry import register

register(replace(flattener, id="Flatterner", title="Row Flattener, in older files"))
