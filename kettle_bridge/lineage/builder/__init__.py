"""Builds the graph: goes through files, steps and job entries, and calls the analyzer of each."""
