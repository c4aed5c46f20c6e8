"""The steps of Spoon's Output category."""
