"""The steps of Spoon's Joins category."""
