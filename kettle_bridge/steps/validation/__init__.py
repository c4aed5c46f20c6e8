"""The steps of Spoon's Validation category."""
