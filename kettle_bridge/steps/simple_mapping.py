from kettle_bridge.steps.mapping import LIMITS, simple_mapping_rows
from kettle_bridge.steps.registry import step_type

simple_mapping = step_type("SimpleMapping", "Simple Mapping", limits=LIMITS)(simple_mapping_rows)
