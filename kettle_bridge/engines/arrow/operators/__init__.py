"""One runner per operator. Those that span rows are in the module named after their operator: `Sort` in `sort.py`."""
