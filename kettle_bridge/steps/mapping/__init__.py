"""The steps of Spoon's Mapping category."""
