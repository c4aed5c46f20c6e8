from kettle_bridge.steps.common.calls import call_resources
from kettle_bridge.steps.mapping.mapping import simple_mapping_rows
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait

simple_mapping = step_type(
    "SimpleMapping",
    "Simple Mapping",
    resources=call_resources,
    traits=Trait.HAS_EFFECTS | Trait.CALLS_FILE | Trait.OPENS_FOR_FIELDS,
)(simple_mapping_rows)
