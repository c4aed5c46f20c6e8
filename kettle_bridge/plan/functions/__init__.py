"""Functions of the plan, each with Kettle's meaning for one row."""
