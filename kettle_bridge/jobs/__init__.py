"""Runs a `.kjb` as Kitchen does: the runner, and one file for each entry type."""
