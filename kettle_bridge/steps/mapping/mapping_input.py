from functools import partial

from kettle_bridge.steps.input.injector import declared_fields
from kettle_bridge.steps.registry import StepType, register
from kettle_bridge.steps.traits import Trait

_TRAITS = Trait.FED_BY_CALLER | Trait.FETCHES_ROWS | Trait.MAPPING_INPUT
register(StepType("MappingInput", "Mapping Input", None, partial(declared_fields, no_length=-1), traits=_TRAITS))
