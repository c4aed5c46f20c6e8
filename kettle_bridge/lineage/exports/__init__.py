"""The views of the graph that are written to files."""
