"""Vectorised forms of functions. Each module is named after its module in `plan.functions`."""
