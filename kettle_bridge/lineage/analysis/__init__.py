"""The objects that an analyzer works with: the project, a step or entry, its fields and its datasources."""
