"""The steps of Spoon's Transform category."""
