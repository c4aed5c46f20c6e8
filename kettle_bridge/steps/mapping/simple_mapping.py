from kettle_bridge.steps.mapping.mapping import LIMITS, simple_mapping_rows
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait

simple_mapping = step_type(
    "SimpleMapping",
    "Simple Mapping",
    limits=LIMITS,
    traits=Trait.HAS_EFFECTS | Trait.CALLS_FILE | Trait.OPENS_FOR_FIELDS,
)(simple_mapping_rows)
