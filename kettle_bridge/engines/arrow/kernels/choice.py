import pyarrow.compute as pc

from kettle_bridge.engines.arrow.kernel import kernel
from kettle_bridge.plan.functions import choice

kernel(choice.pick)(pc.choose)
