"""The public entry points: `Transformation`, `KettleBridge`, `execute` and the comparison of engines."""
