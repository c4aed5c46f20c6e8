"""Examples. They install as `kettle_bridge.examples`, so that `kettle-bridge example` can copy the warehouse."""
