"""The embedded engine: runs a plan on Arrow arrays, a batch at a time."""
