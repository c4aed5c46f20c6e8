"""The steps of Spoon's Utility category."""
