"""The steps of Spoon's Job category."""
