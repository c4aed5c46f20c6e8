from kettle_bridge.udfs.spark.forms.registry import Scope, require
from kettle_bridge.values.zones import zone_named


def instant_of(scope: Scope, wall_clock: str, timezone: str) -> str:
    zone = zone_named(timezone)
    require(zone.rules is None, "zone")
    return f"{wall_clock} - ({zone.standard_offset})"
