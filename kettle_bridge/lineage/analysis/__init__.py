"""Builds the graph: walks files, steps and entries, and gives each analyzer what it works with."""
