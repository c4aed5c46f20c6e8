"""The steps that Spoon lists under Data Warehouse."""
