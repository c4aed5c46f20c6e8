"""The steps of Spoon's Statistics category."""
